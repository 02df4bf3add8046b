//! Pictures' features on disk, since the same photos are the reference for every model.
//!
//! A file holds one vector and its checksum. Its name is a hash of the pixels, so it cannot go
//! stale, and an interrupted run loses nothing.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use image::RgbImage;

use super::Extractor;
use crate::error::Result;

/// The pictures' vectors, of which only those not yet in `cache` are computed.
pub(super) fn cached_vectors(
    extractor: &mut dyn Extractor,
    pictures: &[RgbImage],
    cache: &Path,
) -> Result<Vec<f32>> {
    let (folder, width) =
        (cache.join(format!("{:016x}", extractor.fingerprint())), extractor.width());
    let paths: Vec<PathBuf> = pictures.iter().map(|picture| folder.join(name(picture))).collect();
    let mut vectors: Vec<_> = paths.iter().map(|path| load(path, width)).collect();

    let missing: Vec<usize> = (0..pictures.len()).filter(|&i| vectors[i].is_none()).collect();
    let unseen: Vec<RgbImage> = missing.iter().map(|&i| pictures[i].clone()).collect();
    for (index, vector) in missing.into_iter().zip(extractor.vectors(&unseen)?.chunks(width.max(1)))
    {
        // A cache that cannot be written only costs time.
        let _ = fs::create_dir_all(&folder).and_then(|()| fs::write(&paths[index], sealed(vector)));
        vectors[index] = Some(vector.into());
    }
    Ok(vectors.into_iter().flatten().flatten().collect())
}

fn name(picture: &RgbImage) -> String {
    let mut hasher = DefaultHasher::new();
    (picture.dimensions(), picture.as_raw()).hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn sealed(vector: &[f32]) -> Vec<u8> {
    let bytes = bytemuck::cast_slice(vector);
    [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat()
}

fn load(path: &Path, width: usize) -> Option<Vec<f32>> {
    let bytes = fs::read(path).ok()?;
    let vector = bytemuck::pod_collect_to_vec(bytes.get(..4 * width)?);
    (sealed(&vector) == bytes).then_some(vector)
}
