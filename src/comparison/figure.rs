//! Every row's layouts and pictures of the same scenes.

use image::RgbImage;
use image::imageops::{FilterType, resize};

use super::{ROWS, Table};
use crate::error::Result;
use crate::eval::scene;
use crate::family::{NoiseKey, Sample};
use crate::figure::{Tile, sheet};

const SCENES: usize = 5;
const SIDE: u32 = 96;

/// A figure of evenly spaced scenes: their photos, and then a line for each of the [`ROWS`].
pub fn side_by_side(table: &Table) -> Result<RgbImage> {
    let (data, vocabulary) = (table.data, table.data.vocabulary());
    let pictured: Vec<_> =
        (0..data.len()).filter_map(|index| Some((index, data.picture_of_scene(index)?))).collect();
    let count = SCENES.min(pictured.len());
    let (mut graphs, mut truth) = (Vec::new(), Vec::new());
    for (index, picture) in (0..count).map(|nth| pictured[nth * pictured.len() / count]) {
        let (graph, layout) = scene(data, index, table.size, vocabulary)?;
        graphs.push((graph, NoiseKey::new(index as u64).child(0)));
        truth.push(Sample { layout, picture: Some(data.picture(picture, table.size)?.photo) });
    }
    let requests: Vec<_> = graphs.iter().map(|(graph, key)| (graph, *key)).collect();

    let line = |caption: String, samples: &[Sample]| {
        let both = |x: &Sample| [Some(x.layout.color_image(vocabulary)), x.picture.clone()];
        let images = samples.iter().flat_map(both).flatten().map(|image| {
            let filter =
                if image.width() < SIDE { FilterType::Nearest } else { FilterType::Triangle };
            resize(&image, SIDE, SIDE, filter)
        });
        Tile { images: images.collect(), caption }
    };
    let texts = graphs.iter().zip(1..).map(|(x, n)| format!("\n{n}: {}", x.0.describe(vocabulary)));
    let mut lines = vec![line(format!("Photos{}", texts.collect::<String>()), &truth)];
    for row in &ROWS {
        let samples = match table.generator(row)? {
            Some((_, mut generator)) => generator.generate(&requests)?,
            None => {
                let mut painter = table.painter()?;
                let painted = truth.iter().zip(&requests).map(|(real, &(_, key))| {
                    let layout = real.layout.fill_void();
                    Ok(Sample { picture: Some(painter.paint(&layout, vocabulary, key)?), layout })
                });
                painted.collect::<Result<_>>()?
            }
        };
        lines.push(line(row.title.into(), &samples));
    }
    Ok(sheet(&lines, 1))
}
