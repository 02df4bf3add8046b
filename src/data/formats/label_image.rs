//! PNG files whose pixels are numbers, not light.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use png::{BitDepth, ColorType};

use crate::data::error::InFile;
use crate::data::segment::check_shape;
use crate::data::{Error, Result};

/// The value of a pixel whose alpha is 0.
pub const TRANSPARENT: u32 = u32::MAX;

/// What a [`LabelImage`]'s values are.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    /// Grey levels as stored, whatever the bit depth.
    Grey,
    /// Palette indices.
    Palette,
    /// R + 256 G + 65536 B, which is also a panoptic segment's id.
    Color,
}

pub struct LabelImage {
    pub shape: [usize; 2],
    pub encoding: Encoding,
    /// Row by row.
    pub values: Vec<u32>,
}

impl LabelImage {
    pub fn read(path: &Path) -> Result<Self> {
        let broken = |error| Error::file(path, format!("not a readable PNG: {error}"));
        let mut decoder = png::Decoder::new(BufReader::new(File::open(path).in_file(path)?));
        let (width, height) = decoder.read_header_info().map_err(broken)?.size();
        let shape = [width as usize, height as usize];
        check_shape(shape).in_file(path)?;

        let mut reader = decoder.read_info().map_err(broken)?;
        let mut bytes = vec![0; reader.output_buffer_size().unwrap_or_default()];
        let frame = reader.next_frame(&mut bytes).map_err(broken)?;
        let mut values = Vec::with_capacity(shape[0] * shape[1]);
        for row in bytes.chunks(frame.line_size) {
            unpack_row(row, shape[0], frame.color_type, frame.bit_depth, &mut values);
        }
        let encoding = match frame.color_type {
            ColorType::Grayscale | ColorType::GrayscaleAlpha => Encoding::Grey,
            ColorType::Indexed => Encoding::Palette,
            ColorType::Rgb | ColorType::Rgba => Encoding::Color,
        };
        Ok(Self { shape, encoding, values })
    }

    /// As [`read`](Self::read), for an image that must have the shape of `other`.
    pub fn read_matching(path: &Path, shape: [usize; 2], other: &str) -> Result<Self> {
        let image = Self::read(path)?;
        if image.shape != shape {
            let ([width, height], [across, down]) = (image.shape, shape);
            return Err(Error::file(
                path,
                format!("it is {width}x{height} but {other} is {across}x{down}"),
            ));
        }
        Ok(image)
    }
}

pub fn pack_color([red, green, blue]: [u8; 3]) -> u32 {
    u32::from_le_bytes([red, green, blue, 0])
}

pub fn unpack_color(value: u32) -> [u8; 3] {
    let [rgb @ .., _] = value.to_le_bytes();
    rgb
}

fn unpack_row(row: &[u8], width: usize, color: ColorType, depth: BitDepth, values: &mut Vec<u32>) {
    let bits = depth as usize;
    if bits <= 8 && color.samples() == 1 {
        let sample = |x: usize| u32::from(row[x * bits / 8] << (x * bits % 8) >> (8 - bits));
        return values.extend((0..width).map(sample));
    }
    let bytes = bits / 8;
    let has_alpha = matches!(color, ColorType::GrayscaleAlpha | ColorType::Rgba);
    values.extend(row.chunks(bytes * color.samples()).map(|pixel| {
        let sample = |k: usize| {
            pixel[k * bytes..][..bytes].iter().fold(0, |sum, &b| sum << 8 | u32::from(b))
        };
        match color.samples() {
            count if has_alpha && sample(count - 1) == 0 => TRANSPARENT,
            1 | 2 => sample(0),
            _ => pack_color([pixel[0], pixel[bytes], pixel[2 * bytes]]),
        }
    }));
}
