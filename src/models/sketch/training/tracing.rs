//! Training a tracer: given a true layout's earlier pixels and a distorted draft, which owner is next?

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::data::{Augment, Dataset};
use crate::models::sketch::tracer::{Draft, PixelContext, TracerInputs};
use crate::models::sketch::{SketchRecipe, Tracer};
use crate::nn::{Batch, Inputs, Scope};
use crate::scene::{Layout, Region, Tap};
use crate::train::{Settings, Term};

/// The tracer's scenes for each one that is inked.
const SCENES: usize = 3;
/// The pixels that are tried in each. Most have only one candidate.
const TRIES: usize = 512;
/// The most that are asked about, on average.
const CONTEXTS: usize = 160;
/// Drafts are bent at random, with a knot every so many pixels,
const KNOT_SPACING: usize = 8;
/// by this many pixels. So the tracer learns not to follow the inker's wobbles.
const BEND: f32 = 3.0;

pub(super) fn record<'t>(
    tracer: &Tracer,
    net: &Scope<'t>,
    batch: usize,
    classes: usize,
) -> (Inputs, Term<'t>) {
    let inputs = TracerInputs::new(net.tape(), batch * SCENES * CONTEXTS);
    let answers = net.tape().indices(inputs.roles.shape().rows, 1, 1);
    let loss = tracer.logits(net, &inputs, classes).cross_entropy(answers);
    (
        Inputs::new([("features", inputs.features), ("roles", inputs.roles), ("answers", answers)]),
        ("trace", 1.0, loss),
    )
}

pub(super) fn arrays(
    settings: &Settings<SketchRecipe>,
    data: &Dataset,
    rng: &mut impl Rng,
) -> Batch {
    let (size, scenes) = (settings.recipe.generator.size, settings.schedule.batch * SCENES);
    // A crop is enlarged, which puts steps in its borders.
    let augment = Augment { min_crop: 1.0, fill_void: true, ..settings.augment };
    let [mut features, mut roles, mut answers] = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..scenes {
        let truth = data.sample_layout(rng, size, &augment);
        let regions = truth.regions();
        let draft = Draft::new(&bent(&truth, &regions, rng), regions);
        for _ in 0..TRIES {
            let pixel = [(); 2].map(|()| rng.random_range(0..size));
            let is_true = |&owner: &u8| owner == truth.owner(pixel[0], pixel[1]);
            if answers.len() < scenes * CONTEXTS
                && let Some(context) = PixelContext::at(&draft, &truth, pixel)
                && let Some(answer) = context.candidates.iter().position(is_true)
            {
                features.extend(context.features.map(f32::to_bits));
                roles.extend(context.roles(&truth));
                answers.push(answer as u32);
            }
        }
    }
    Batch::new([("features", features), ("roles", roles), ("answers", answers)])
}

/// The layout with wavy borders, and no object outside its region's box.
fn bent(layout: &Layout, regions: &[Option<Region>], rng: &mut impl Rng) -> Layout {
    let (size, knots) = (layout.size, layout.size / KNOT_SPACING);
    let shifts: Vec<[f32; 2]> = (0..knots * knots)
        .map(|_| [(); 2].map(|()| BEND * rng.sample::<f32, _>(StandardNormal)))
        .collect();
    let (taps, mut bent) = (Tap::spanning(knots, size), layout.clone());
    for (y, (row, down)) in bent.owners.chunks_mut(size).zip(&taps).enumerate() {
        let line: Vec<_> = (0..knots)
            .map(|x| [0, 1].map(|axis| down.mix(|y| shifts[y * knots + x][axis])))
            .collect();
        for (x, (owner, across)) in row.iter_mut().zip(&taps).enumerate() {
            let source = |axis: usize, at: usize| {
                ((at as f32 + 0.5 + across.mix(|x| line[x][axis])) as usize).min(size - 1)
            };
            let other = layout.owner(source(0, x), source(1, y));
            let fits = || regions[usize::from(other) - 1].is_some_and(|own| own.boxes_in([x, y]));
            if other != *owner && other != 0 && fits() {
                *owner = other;
            }
        }
    }
    bent
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::family::NoiseKey;

    #[test]
    fn bending_moves_borders_a_few_pixels_and_within_the_boxes() {
        let layout = Layout::drawn(&[0, 1, 2], "1113 1122 1222 2222").resized(128);
        let (regions, mut rng) = (layout.regions(), NoiseKey::new(0).rng());
        let bent = bent(&layout, &regions, &mut rng);
        let moved = bent.owners.iter().zip(&layout.owners).filter(|(a, b)| a != b).count();
        // The staircase that is free to move is 128 pixels long.
        assert!((64..512).contains(&moved), "{moved}");
        for (at, &owner) in bent.owners.iter().enumerate() {
            assert!(regions[usize::from(owner) - 1].unwrap().boxes_in([at % 128, at / 128]));
        }
    }
}
