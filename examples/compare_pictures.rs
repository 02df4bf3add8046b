//! Compares two folders of pictures, and prints the scores and the features as JSON.
//!
//! ```sh
//! cargo run --release --example compare_pictures -- FIRST SECOND [INCEPTION [BACKBONE [HEADS]]]
//! ```
//!
//! LPIPS pairs the pictures in the order of their names. Weights that are not named are downloaded.

use anyhow::{Result, bail};
use image::RgbImage;
use sceneloom::eval::{Extractor, Features, Inception, Lpips, Pretrained};
use sceneloom::gpu::Gpu;

fn read_folder(folder: &str) -> Result<Vec<RgbImage>> {
    let files = walkdir::WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name();
    files.into_iter().map(|file| Ok(image::open(file?.path())?.into_rgb8())).collect()
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [first, second, files @ ..] = &arguments[..] else {
        bail!("usage: compare_pictures FIRST SECOND [INCEPTION [BACKBONE [HEADS]]]");
    };
    let (gpu, sets) = (Gpu::new()?, [read_folder(first)?, read_folder(second)?]);
    let file = |place: usize| files.get(place).map(Pretrained::file);
    let weights =
        |place, name| file(place).map_or_else(|| Pretrained::download(name, &|_, _, _| ()), Ok);

    let mut inception = Inception::open(&gpu, &weights(0, Pretrained::INCEPTION)?)?;
    let vectors = [inception.vectors(&sets[0])?, inception.vectors(&sets[1])?];
    let features = |set: usize| Features::new(&vectors[set], inception.width());
    let mut lpips = Lpips::open(&gpu, &weights(1, Pretrained::VGG_16)?, file(2).as_ref())?;
    let report = serde_json::json!({
        "feature_weights": inception.name(),
        "fid": features(0)?.fid(&features(1)?)?,
        "kid": features(0)?.kid(&features(1)?)?,
        "lpips": lpips.distances(&sets[0], &sets[1])?,
        "lpips_weights": lpips.name(),
        "vectors": vectors,
    });
    println!("{report}");
    Ok(())
}
