//! Running a checkpoint's model on held-out data, as a user would.

use image::RgbImage;

use crate::data::{Dataset, Picture};
use crate::error::Result;
use crate::eval::{evaluate_layouts, patch_distance, scene};
use crate::family::{LayoutModel, LayoutSampler, NoiseKey, Painter, Renderer};
use crate::figure::{Tile, sheet};
use crate::gpu::Gpu;

pub(crate) const REVIEWED_SCENES: usize = 256;
pub(crate) const PREVIEWED_SCENES: usize = 12;
pub(crate) const PREVIEW_SIDE: usize = 128;
const PREVIEWED_PICTURES: usize = 12;

/// Scores the first scenes, and draws some of them twice.
pub(crate) fn review_layouts(
    gpu: &Gpu,
    model: LayoutModel,
    data: &Dataset,
) -> Result<(RgbImage, Vec<(String, f64)>)> {
    let scores = evaluate_layouts(gpu, model.clone(), data, None, REVIEWED_SCENES)?.model;
    let (vocabulary, side) =
        (model.vocabulary.clone(), model.architecture.size().max(PREVIEW_SIDE));
    let mut sampler = LayoutSampler::new(gpu, model)?;
    let count = PREVIEWED_SCENES.min(data.len());
    let tiles = (0..count).map(|nth| {
        let (graph, truth) = scene(data, nth * data.len() / count, side, &vocabulary)?;
        let drawn = sampler.sample(&[0, 1].map(|seed| (&graph, NoiseKey::new(seed))))?;
        let drawn = drawn.iter().map(|soft| soft.enlarged(side).harden(&graph.objects));
        let images = [truth].into_iter().chain(drawn).map(|layout| layout.color_image(&vocabulary));
        Ok(Tile { images: images.collect(), caption: graph.describe(&vocabulary) })
    });
    Ok((sheet(&tiles.collect::<Result<Vec<_>>>()?, 3), scores.named()))
}

/// Paints some of the data's true layouts, twice if the renderer has noise.
pub(crate) fn review_renderer(
    gpu: &Gpu,
    renderer: Renderer,
    data: &Dataset,
) -> Result<(RgbImage, Vec<(String, f64)>)> {
    let has_noise = renderer.architecture.has_noise();
    let mut painter = Painter::new(gpu, renderer)?;
    let (seeds, caption) =
        if has_noise { (2, "photo, layout, and two seeds") } else { (1, "photo, layout, picture") };
    let count = PREVIEWED_PICTURES.min(data.picture_count());
    let mut distance = 0.0;
    let tiles = (0..count).map(|nth| {
        let Picture { layout, photo } =
            data.picture(nth * data.picture_count() / count, painter.size())?;
        let layout = layout.fill_void();
        let mut images = vec![photo, layout.color_image(data.vocabulary())];
        for seed in 0..seeds {
            let key = NoiseKey::new(nth as u64).child(seed);
            let picture = painter.paint(&layout, data.vocabulary(), key)?;
            distance += patch_distance(&images[0], &picture) / (count as f64 * seeds as f64);
            images.push(picture);
        }
        Ok(Tile { images, caption: caption.into() })
    });
    let preview = sheet(&tiles.collect::<Result<Vec<_>>>()?, 2);
    Ok((preview, Vec::from_iter((count > 0).then(|| ("patch_distance".into(), distance)))))
}
