//! What every reader gives for an image: its segments, sampled on a square grid.

use std::ops::Range;

use super::{
    Error, MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE, MAX_SIZE, Result, SkippedImage, SkippedObject,
};
use crate::scene::{RegionBuilder, nearest_samples};

/// One labelled object.
pub struct Segment {
    /// An index into the vocabulary.
    pub class: usize,
    /// The area of its box, as a share of the image.
    pub box_share: f64,
    /// The pixels of the [`Grid`] that it covers. Segments may overlap.
    pub pixels: Vec<u32>,
}

/// The labels of one image.
pub struct Labels {
    /// The width and height of the image that was labelled.
    pub shape: [usize; 2],
    pub segments: Vec<Segment>,
    /// The share of unlabelled pixels, in formats that are meant to label all of them.
    pub void_share: Option<f64>,
    /// The format's own reason to make no scene of this image.
    pub unfit: Option<SkippedImage>,
    /// One entry for each annotation that gave no segment.
    pub skipped: Vec<SkippedObject>,
}

impl Labels {
    pub fn new(shape: [usize; 2]) -> Self {
        Self { shape, segments: Vec::new(), void_share: None, unfit: None, skipped: Vec::new() }
    }

    pub fn add(&mut self, annotation: Result<Segment, SkippedObject>) {
        match annotation {
            Ok(segment) => self.segments.push(segment),
            Err(reason) => self.skipped.push(reason),
        }
    }
}

/// Gathers a segment from the rows of a map.
#[derive(Default)]
pub struct Tracing {
    region: RegionBuilder,
    pixels: Vec<u32>,
}

impl Tracing {
    pub fn add(&mut self, grid: &Grid, columns: Range<usize>, row: usize) {
        self.region.add(columns.clone(), row);
        grid.cover(columns, row..row + 1, &mut self.pixels);
    }

    pub fn into_segment(self, class: usize, shape: [usize; 2]) -> Segment {
        Segment { class, box_share: box_share(&self.region, shape), pixels: self.pixels }
    }
}

/// The share of an image of `shape` in the box around `region`.
pub fn box_share(region: &RegionBuilder, [width, height]: [usize; 2]) -> f64 {
    region.finish().map_or(0, |region| region.width() * region.height()) as f64
        / (width * height) as f64
}

/// Refuses a side that layouts cannot be kept at.
pub fn check_size(size: usize) -> Result<()> {
    if (1..=MAX_SIZE).contains(&size) {
        return Ok(());
    }
    Err(Error::Option(format!("--size is {size}, and must be from 1 to {MAX_SIZE}")))
}

/// Refuses an image that is empty or past the limits, before anything is allocated for it.
pub fn check_shape([width, height]: [usize; 2]) -> Result<(), String> {
    let sides = 1..=MAX_IMAGE_SIDE;
    if sides.contains(&width) && sides.contains(&height) && width * height <= MAX_IMAGE_PIXELS {
        return Ok(());
    }
    Err(format!(
        "the image is {width}x{height}, and the limits are 1 to {MAX_IMAGE_SIDE} pixels a side \
         and {MAX_IMAGE_PIXELS} in all"
    ))
}

/// A square of pixels stretched over an image. Each takes its value from the image's pixel under
/// its centre, so masks are reduced run by run and never exist at full size.
pub struct Grid {
    size: u32,
    /// For each column and row of the image, and one more, how many of the grid's lie before it.
    before: [Vec<u32>; 2],
}

impl Grid {
    pub fn new(shape: [usize; 2], size: usize) -> Self {
        let before = shape.map(|side| {
            let samples = nearest_samples(0..side, size);
            (0..=side).map(|at| samples.partition_point(|&sample| sample < at) as u32).collect()
        });
        Self { size: size as u32, before }
    }

    /// Appends the grid's pixels that fall in a rectangle of the image.
    pub fn cover(&self, columns: Range<usize>, rows: Range<usize>, pixels: &mut Vec<u32>) {
        let [across, down] = &self.before;
        let columns = across[columns.start]..across[columns.end];
        if !columns.is_empty() {
            for y in down[rows.start]..down[rows.end] {
                pixels.extend(columns.clone().map(|x| y * self.size + x));
            }
        }
    }
}
