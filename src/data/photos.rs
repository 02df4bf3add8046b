//! Photos: checked against their labels, decoded on demand, and kept while there is room.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use image::imageops::FilterType;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageReader, RgbImage};
use serde::{Deserialize, Serialize};

use super::error::InFile;
use super::segment::check_shape;
use super::{Error, Need, Result, procedural};

/// The most memory that decoded photos take.
const CACHE_BYTES: usize = 1 << 30;
const JPEG_START: u8 = 0xd8;
const JPEG_END: u8 = 0xd9;
/// How a whole JPEG and a whole PNG usually end.
const ENDINGS: [&[u8]; 2] = [&[0xff, JPEG_END], b"IEND\xae\x42\x60\x82"];
/// An edit anywhere in a compressed file changes its length or this much of its end.
const END_BYTES: u64 = 4096;

/// Where an image's photo comes from.
#[derive(Clone, Serialize, Deserialize)]
pub enum Photo {
    File(PathBuf),
    /// The procedural scene with this seed.
    Painted(u64),
}

impl Photo {
    /// Checks that the photo is whole and fits labels of `shape`, and gives a checksum of its end.
    /// Unless pictures are needed, this usually reads no more than the file's two ends.
    pub fn check(&self, shape: [usize; 2], need: Need) -> Result<u32> {
        let Self::File(path) = self else {
            return Ok(0);
        };
        let header = imagesize::size(path).map_err(|_| Error::file(path, "not a JPEG or PNG"))?;
        let stored = [header.width, header.height];
        check_shape(stored).in_file(path)?;
        if !same_proportions(stored, shape) {
            orientation_to_fit(&mut open(path)?, shape).in_file(path)?;
        }
        let (length, end) = read_end(path).in_file(path)?;
        if need == Need::Pictures || !ENDINGS.iter().any(|ending| end.ends_with(ending)) {
            decode(path, open(path)?)?;
        }
        Ok(crc32fast::hash(&[&length.to_le_bytes()[..], &end].concat()))
    }

    /// The photo, turned to fit labels of `shape` and squashed to a square.
    pub fn load(&self, shape: [usize; 2], size: usize) -> Result<RgbImage> {
        match self {
            Self::Painted(seed) => Ok(procedural::photo(*seed, size)),
            Self::File(path) => {
                let mut decoder = open(path)?;
                let orientation = orientation_to_fit(&mut decoder, shape).in_file(path)?;
                let mut photo = decode(path, decoder)?;
                photo.apply_orientation(orientation);
                Ok(photo.resize_exact(size as u32, size as u32, FilterType::CatmullRom).into_rgb8())
            }
        }
    }
}

/// The photo in a file, as viewers show it.
pub fn read_photo(path: &Path) -> Result<RgbImage> {
    let mut decoder = open(path)?;
    let orientation = decoder.orientation().in_file(path)?;
    let mut photo = decode(path, decoder)?;
    photo.apply_orientation(orientation);
    Ok(photo.into_rgb8())
}

/// The format is told from the content, since many a `.jpg` is a PNG.
fn open(path: &Path) -> Result<impl ImageDecoder + use<>> {
    let bytes = fs::read(path).in_file(path)?;
    // The decoder would paint the missing part grey.
    if bytes.starts_with(&[0xff, JPEG_START]) && !reaches_jpeg_end(&bytes) {
        return Err(Error::file(path, "the file is cut short"));
    }
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().in_file(path)?;
    reader.into_decoder().in_file(path)
}

fn decode(path: &Path, decoder: impl ImageDecoder) -> Result<DynamicImage> {
    let blame = |error| Error::file(path, format!("the file is damaged or cut short ({error})"));
    check_shape(<[u32; 2]>::from(decoder.dimensions()).map(|side| side as usize)).in_file(path)?;
    DynamicImage::from_decoder(decoder).map_err(blame)
}

/// Follows the markers, since a thumbnail has an end of its own, and phones append videos.
fn reaches_jpeg_end(mut bytes: &[u8]) -> bool {
    while let Some(marker) = bytes.iter().position(|&byte| byte == 0xff) {
        bytes = &bytes[marker + 1..];
        match *bytes {
            [JPEG_END, ..] => return true,
            // An escaped byte, padding, or a marker without a length.
            [0 | 1 | 0xd0..=JPEG_START | 0xff, ..] => {}
            [_, high, low, ..] => {
                let length = usize::from(u16::from_be_bytes([high, low]));
                bytes = bytes.get(1 + length..).unwrap_or_default();
            }
            _ => break,
        }
    }
    false
}

/// A file's length, and its last bytes.
fn read_end(path: &Path) -> io::Result<(u64, Vec<u8>)> {
    let (mut file, mut end) = (File::open(path)?, Vec::with_capacity(END_BYTES as usize));
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(END_BYTES)))?;
    file.read_to_end(&mut end).map(|_| (length, end))
}

/// Labels are drawn on the photo as viewers show it, after its EXIF rotation. Some tools ignore
/// EXIF, and then only the photo as stored has the labels' proportions.
fn orientation_to_fit(
    decoder: &mut impl ImageDecoder,
    shape: [usize; 2],
) -> Result<Orientation, String> {
    use Orientation::*;
    let (width, height) = decoder.dimensions();
    let [width, height] = [width as usize, height as usize];
    let exif = decoder.orientation().unwrap_or(NoTransforms);
    let turned = matches!(exif, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
    let shown = if turned { [height, width] } else { [width, height] };
    if same_proportions(shown, shape) {
        Ok(exif)
    } else if same_proportions([width, height], shape) {
        Ok(NoTransforms)
    } else {
        let ([width, height], [across, down]) = (shown, shape);
        Err(format!("the photo is {width}x{height} but its labels are {across}x{down}"))
    }
}

/// Whether the smaller is the larger scaled down, to within a pixel.
fn same_proportions(a: [usize; 2], b: [usize; 2]) -> bool {
    let longest = a[0].max(a[1]).max(b[0]).max(b[1]);
    (a[0] * b[1]).abs_diff(a[1] * b[0]) < longest
}

/// Keeps the first photos that are decoded. Training draws uniformly, so replacing them with
/// later ones would gain nothing.
pub struct PhotoCache {
    slots: Vec<OnceLock<RgbImage>>,
    free_bytes: AtomicUsize,
}

impl PhotoCache {
    pub fn new(count: usize) -> Self {
        Self { slots: vec![OnceLock::new(); count], free_bytes: CACHE_BYTES.into() }
    }

    pub fn get(
        &self,
        index: usize,
        load: impl FnOnce() -> Result<RgbImage>,
    ) -> Result<Cow<'_, RgbImage>> {
        if let Some(photo) = self.slots[index].get() {
            return Ok(Cow::Borrowed(photo));
        }
        let photo = load()?;
        let reserve = |free: usize| free.checked_sub(photo.len());
        Ok(match self.free_bytes.try_update(Ordering::Relaxed, Ordering::Relaxed, reserve) {
            Ok(_) => Cow::Borrowed(self.slots[index].get_or_init(|| photo)),
            Err(_) => Cow::Owned(photo),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_stops_growing_when_it_is_full() {
        let cache = PhotoCache { free_bytes: 20.into(), ..PhotoCache::new(2) };
        let mut loads = Vec::new();
        for index in [0, 1, 0, 1] {
            let load = || {
                loads.push(index);
                Ok(RgbImage::new(2, 2))
            };
            cache.get(index, load).unwrap();
        }
        assert_eq!(loads, [0, 1, 1]);
    }

    #[test]
    fn proportions_allow_for_rounding_only() {
        assert!(same_proportions([640, 427], [256, 171]));
        assert!(!same_proportions([640, 480], [640, 478]));
        assert!(!same_proportions([640, 480], [480, 640]));
    }
}
