//! Losses on colour, for faults that discriminators are slow to mend.

use crate::autograd::Verdict::Fake;
use crate::autograd::{Indices, Shape, Tensor};
use crate::data::Dataset;
use crate::scene::Layout;

/// Past this, `tanh` is within two levels of black or white, and passes back next to no gradient.
const LARGEST_EXPOSURE: f32 = 2.5;

/// The mean amount by which `logits` overshoot black or white.
pub(super) fn burn_loss(logits: Tensor) -> Tensor {
    let limit = logits.tape().constant(Shape::vectors(1, 3), &[-LARGEST_EXPOSURE; 3]);
    let overshoot = |sign: f32| (logits * sign + limit).relu().linear_loss(Fake);
    overshoot(1.0) + overshoot(-1.0)
}

/// The blocks along a picture's side whose mean colours [`drift_loss`] holds. Texture is free within.
const HELD_BLOCKS: usize = 8;

/// The mean squared difference between the coarse colours of `pictures` and what they were `before`.
pub(super) fn drift_loss<'t>(pictures: Tensor<'t>, before: Tensor<'t>) -> Tensor<'t> {
    let block = pictures.shape().width / HELD_BLOCKS;
    pictures.average_pool(block).squared_loss(before.average_pool(block))
}

/// For each pixel of the layout's rarest class of things, how many such pixels there are. The others
/// are 0, and so are all if no thing's class is rare enough to be oversampled `below`.
pub(super) fn rare_thing_areas(layout: &Layout, data: &Dataset, below: f32) -> Vec<u32> {
    let shortfall = |class: &usize| data.shortfall(*class, below);
    let classes = || layout.owners.iter().map(|&owner| layout.class_of(owner));
    let regions = layout.regions();
    let visible = layout.classes.iter().zip(&regions).filter(|(_, region)| region.is_some());
    let rarest = visible
        .map(|(&class, _)| class)
        .filter(|class| data.vocabulary().classes()[*class].thing && shortfall(class) > 1.0)
        .max_by(|a, b| shortfall(a).total_cmp(&shortfall(b)));
    let is_rare = |class: &Option<usize>| rarest.is_some() && *class == rarest;
    let area = classes().filter(is_rare).count() as u32;
    classes().map(|class| if is_rare(&class) { area } else { 0 }).collect()
}

/// The distance between the mean colours that `fake` and `real` have where
/// [`areas`](rare_thing_areas) are not 0. A thing counts the same however small it is.
pub(super) fn rare_thing_loss<'t>(
    fake: Tensor<'t>,
    real: Tensor<'t>,
    areas: Indices<'t>,
) -> Tensor<'t> {
    let pixels = fake.shape().row_pixels();
    let weight = |area| if area == 0 { 0.0 } else { pixels as f32 / area as f32 };
    let table: Vec<f32> = (0..=pixels).flat_map(|area| [weight(area); 3]).collect();
    let weights = fake.tape().constant(Shape::vectors(pixels + 1, 3), &table).gather(areas);
    (fake * weights).global_average().l1_loss((real * weights).global_average())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::{Precision, Tape};
    use crate::data::Options;
    use crate::gpu::Gpu;

    #[test]
    fn burning_is_the_mean_overshoot_on_either_side() {
        let tape = Tape::new();
        let logits = tape.constant(Shape::new(1, 1, 2, 3), &[0.0, 2.5, -2.0, 4.5, -3.5, 1.0]);
        let loss = burn_loss(logits).port();
        let mut program = tape.compile(&Gpu::new().unwrap(), Precision::Full).unwrap();
        program.run().unwrap();
        assert!((program.read(loss).unwrap()[0] - (2.0 + 1.0) / 6.0).abs() < 1e-6);
    }

    #[test]
    fn drift_sees_coarse_colors_and_not_texture() {
        let tape = Tape::new();
        let picture = |level: &dyn Fn(usize) -> f32| {
            let values = Vec::from_iter((0..16 * 16).flat_map(|pixel| [level(pixel); 3]));
            tape.constant(Shape::new(1, 16, 16, 3), &values)
        };
        let stripes = picture(&|pixel| if pixel % 2 == 0 { 0.9 } else { -0.1 });
        let losses = [0.4, 0.1].map(|level| drift_loss(stripes, picture(&|_| level)).port());
        let mut program = tape.compile(&Gpu::new().unwrap(), Precision::Full).unwrap();
        program.run().unwrap();
        let [same, darker] = losses.map(|loss| program.read(loss).unwrap()[0]);
        assert!(same < 1e-10 && (darker - 0.09).abs() < 1e-6, "{same} {darker}");
    }

    #[test]
    fn a_rare_thing_counts_by_its_mean_color_whatever_its_size() {
        let tape = Tape::new();
        let grey = |levels: [f32; 12]| {
            tape.constant(Shape::new(3, 2, 2, 3), levels.map(|level| [level; 3]).as_flattened())
        };
        let fake = grey([0.5, 1.0, 1.0, 1.0, 0.9, -0.3, 0.3, 1.0, 1.0, 1.0, 1.0, 1.0]);
        let areas = tape.indices(3, 2, 2);
        let loss = rare_thing_loss(fake, grey([0.1; 12]), areas).port();
        let areas = areas.port();
        let mut program = tape.compile(&Gpu::new().unwrap(), Precision::Full).unwrap();
        program.write_indices(areas, &[1, 0, 0, 0, 3, 3, 3, 0, 0, 0, 0, 0]).unwrap();
        program.run().unwrap();
        assert!((program.read(loss).unwrap()[0] - (0.4 + 0.2 + 0.0) / 3.0).abs() < 1e-6);
    }

    #[test]
    fn only_the_rarest_visible_class_of_things_has_an_area() {
        let data = Dataset::procedural("val", 32, &Options::default()).unwrap();
        let classes = data.vocabulary().classes();
        let mut things: Vec<_> = (0..classes.len()).filter(|&class| classes[class].thing).collect();
        things.sort_by(|&a, &b| data.shortfall(b, 1.0).total_cmp(&data.shortfall(a, 1.0)));
        let objects = [data.vocabulary().find("sky").unwrap(), things[1], things[0], things[0]];
        let areas = |rows, below| rare_thing_areas(&Layout::drawn(&objects, rows), &data, below);
        assert_eq!(areas("12 34", 100.0), [0, 0, 2, 2]);
        assert_eq!(areas("12 10", 100.0), [0, 1, 0, 0]);
        assert_eq!(areas("11 10", 100.0), [0; 4]);
        assert_eq!(areas("12 34", 0.0), [0; 4]);
    }
}
