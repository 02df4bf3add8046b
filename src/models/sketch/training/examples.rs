//! Scenes, with the sketches that a model should make of them.

use std::array::from_fn;

use rand::{Rng, RngExt};

use crate::data::{Augment, Dataset};
use crate::models::sketch::{CELLS, Hints, Sketch, SketchRecipe, cell_overlaps};
use crate::scene::{Graph, Layout, Region, runs};
use crate::train::Settings;

/// The share of examples that are not cropped, as the model's own scenes are not.
const WHOLE_SHARE: f64 = 0.3;
/// The share that lose their tiny things. Otherwise a graph without any would seldom be a street.
const TIDIED_SHARE: f64 = 0.5;
/// The margin of a box that touches the border. So far from the others, it survives a little error.
const TOUCHING: f32 = -0.1;

/// A view of a scene in which every object can be seen.
pub(super) struct Example {
    pub layout: Layout,
    pub graph: Graph,
    pub sketches: Vec<Sketch>,
    /// All but the time.
    pub hints: Vec<Hints>,
}

impl Example {
    pub fn random(settings: &Settings<SketchRecipe>, data: &Dataset, rng: &mut impl Rng) -> Self {
        let Settings { recipe, data: options, .. } = settings;
        let min_crop = if rng.random_bool(WHOLE_SHARE) { 1.0 } else { settings.augment.min_crop };
        let augment = Augment { min_crop, ..settings.augment };
        let (mut layout, shown) = data.sample_view(rng, recipe.generator.size, &augment);

        let is_thing = |class: usize| data.vocabulary().classes()[class].thing;
        let least_box = options.min_object_share * (layout.size as f32 / shown).powi(2);
        let is_tiny = |class, region: &Region| {
            is_thing(class) && (region.width() * region.height()) as f32 <= least_box
        };
        let visible: Vec<_> = layout.regions().iter().map(Option::is_some).collect();
        layout.retain(&visible);
        let objects = layout.classes.iter().zip(layout.regions().into_iter().flatten());
        let large: Vec<_> = objects.map(|(&class, region)| !is_tiny(class, &region)).collect();
        if rng.random_bool(TIDIED_SHARE) && large.contains(&true) {
            layout.retain(&large);
        }
        // A sketching model gives every pixel an owner.
        layout = layout.fill_void();
        if layout.classes.len() < options.max_objects
            && rng.random::<f32>() < recipe.sketches.split_share
        {
            split_stuff(&mut layout, options.min_object_share, is_thing);
        }

        let regions: Vec<_> = layout.regions().into_iter().flatten().collect();
        let hints = layout.classes.iter().zip(&regions).map(|(&class, region)| Hints {
            is_tiny: is_tiny(class, region),
            cropped: 1.0 - shown,
            objects: regions.len(),
            time: 0.0,
        });
        Self {
            graph: recipe.edges.graph(&layout, rng),
            sketches: (1..)
                .zip(&regions)
                .map(|(owner, region)| sketch(&layout, owner, region))
                .collect(),
            hints: hints.collect(),
            layout,
        }
    }
}

/// Makes an object of the largest piece of stuff that is not its object's largest, if it has at
/// least half of `least_share` of the pixels.
fn split_stuff(layout: &mut Layout, least_share: f32, is_thing: impl Fn(usize) -> bool) {
    let mut pieces = layout.pieces();
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    let (least, mut seen) = (least_share * layout.owners.len() as f32 / 2.0, [false; 256]);
    for piece in pieces.iter().take_while(|piece| piece.len() as f32 >= least) {
        let owner = layout.owners[piece[0] as usize];
        if std::mem::replace(&mut seen[usize::from(owner)], true)
            && let Some(class) = layout.class_of(owner).filter(|&class| !is_thing(class))
        {
            layout.classes.push(class);
            return piece
                .iter()
                .for_each(|&at| layout.owners[at as usize] = layout.classes.len() as u8);
        }
    }
}

/// The sketch of the object that owns `region`.
fn sketch(layout: &Layout, owner: u8, region: &Region) -> Sketch {
    let Region { left, top, right, bottom, .. } = *region;
    let (side, [width, height]) = (layout.size, [region.width(), region.height()]);
    let mut mask = [[0.0; CELLS]; CELLS];
    let cell_area = (width * height) as f32 / (CELLS * CELLS) as f32;
    for y in top..bottom {
        let down = cell_overlaps(top as f32..bottom as f32, y as f32..(y + 1) as f32);
        for (_, run) in runs(&layout.owners[y * side..][..side]).filter(|run| run.0 == owner) {
            let across = cell_overlaps(left as f32..right as f32, run.start as f32..run.end as f32);
            let weight = run.len() as f32 / cell_area;
            mask = from_fn(|v| from_fn(|u| mask[v][u] + weight * down[v] * across[u]));
        }
    }
    let margin = |pixels: usize| if pixels == 0 { TOUCHING } else { pixels as f32 / side as f32 };
    Sketch {
        centroid: region.centroid.map(|along| along as f32 / side as f32),
        size: (region.area as f32).sqrt() / side as f32,
        roughness: (layout.perimeter(owner, region) as f32 / (2 * (width + height)) as f32).ln(),
        margins: [left, top, side - right, side - bottom].map(margin),
        mask,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Options;
    use crate::family::NoiseKey;

    #[test]
    fn the_sketch_of_a_u_shape() {
        let layout = Layout::drawn(&[0, 1], "2222 1212 1112 2222");
        let found = sketch(&layout, 1, &layout.regions()[0].unwrap());
        assert_eq!(found.margins, [TOUCHING, 0.25, 0.25, 0.25]);
        assert_eq!(found.centroid, [1.5 / 4.0, 2.1 / 4.0]);
        assert_eq!((found.size, found.roughness), (5_f32.sqrt() / 4.0, 1.2_f32.ln()));
        let (notched, full) = ([1.0, 1.0, 0.0, 0.0, 1.0, 1.0], [1.0; 6]);
        let expected = [[notched; 3], [full; 3]].concat().concat();
        assert!(found.mask.concat().iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5));
    }

    #[test]
    fn only_stuff_is_split() {
        let pieces = Layout::drawn(&[7, 8], "1121 1121 2222 2222");
        let [mut stuff, mut things] = [pieces.clone(), pieces.clone()];
        split_stuff(&mut stuff, 0.02, |_| false);
        split_stuff(&mut things, 0.02, |_| true);
        assert_eq!((stuff, things), (Layout::drawn(&[7, 8, 7], "1123 1123 2222 2222"), pieces));
    }

    #[test]
    fn an_example_has_a_sketch_for_each_object_and_a_graph_that_holds() {
        let mut settings = Settings::<SketchRecipe>::open("outdoor").unwrap();
        settings.data = Options { max_objects: 5, ..settings.data };
        (settings.recipe.generator.size, settings.recipe.sketches.split_share) = (32, 1.0);
        let data = Dataset::procedural("val", 32, &settings.data).unwrap();
        let (mut rng, mut tiny) = (NoiseKey::new(0).rng(), 0);
        for _ in 0..300 {
            let Example { layout, graph, sketches, hints } =
                Example::random(&settings, &data, &mut rng);
            assert!((1..=5).contains(&sketches.len()) && !layout.owners.contains(&0));
            assert_eq!([graph.objects.len(), hints.len()], [sketches.len(); 2]);
            assert!(!layout.holds(&graph).contains(&false));
            tiny += hints.iter().filter(|hints| hints.is_tiny).count();
        }
        assert!(tiny > 0);
    }
}
