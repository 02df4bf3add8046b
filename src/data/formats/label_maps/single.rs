//! One label map by itself, for a renderer to paint.
//!
//! Its values or colours are those of the renderer's classes, under the same rules as in a folder
//! of label maps. Of the options, the id offset and the void value apply.

use std::path::Path;

use super::legend::{Legend, VOID};
use super::{read_instances, read_labels};
use crate::data::categories::{Categories, Category};
use crate::data::error::InFile;
use crate::data::formats::label_image::LabelImage;
use crate::data::paint::paint_all;
use crate::data::segment::check_size;
use crate::data::{Options, Result};
use crate::scene::{Layout, Vocabulary, nearest_samples};

/// Reads a label map of `vocabulary`'s classes, and its instance map if there is one, as a layout
/// of all its objects.
pub fn read_layout(
    labels: &Path,
    instances: Option<&Path>,
    vocabulary: &Vocabulary,
    size: usize,
    options: &Options,
) -> Result<Layout> {
    check_size(size)?;
    let (legend, indices) = legend(labels, vocabulary, options)?;
    let segments = read_labels(labels, instances, &legend, size)?;
    let mut layout = paint_all(&segments, &legend.categories.vocabulary, size);
    layout.classes.iter_mut().for_each(|class| *class = indices[*class]);
    Ok(layout)
}

/// A square label map's pixels, row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LabelPixels {
    /// Indices into the vocabulary. Void is the one after its last.
    pub classes: Vec<u16>,
    /// The instance map's values, or without one the classes again.
    pub instances: Vec<u32>,
}

/// As [`read_layout`], but the maps are only resized: nothing is grouped into objects or repaired.
/// That is how full-size SPADE sees them in training.
pub fn read_label_pixels(
    labels: &Path,
    instances: Option<&Path>,
    vocabulary: &Vocabulary,
    size: usize,
    options: &Options,
) -> Result<LabelPixels> {
    check_size(size)?;
    let (legend, indices) = legend(labels, vocabulary, options)?;
    let image = LabelImage::read(labels)?;
    let (classes, instances) =
        (legend.classify(&image).in_file(labels)?, read_instances(instances, &image)?);

    let [columns, rows] = image.shape.map(|side| nearest_samples(0..side, size));
    let samples = rows.iter().flat_map(|y| columns.iter().map(move |x| y * image.shape[0] + x));
    let pixels = samples.map(|at| {
        let class = match classes[at] {
            VOID => vocabulary.len(),
            class => indices[usize::from(class)],
        };
        (class as u16, instances.as_ref().map_or(class as u32, |instances| instances[at]))
    });
    let (classes, instances) = pixels.unzip();
    Ok(LabelPixels { classes, instances })
}

/// The map's legend, and the index in `vocabulary` of each of the legend's classes.
fn legend(
    labels: &Path,
    vocabulary: &Vocabulary,
    options: &Options,
) -> Result<(Legend, Vec<usize>)> {
    let list = vocabulary.classes().iter().map(Category::from).collect();
    let categories = Categories::new(list, false, options).in_file(labels)?;
    let indices = categories.vocabulary.classes().iter().map(|class| vocabulary.find(&class.name));
    let indices = indices.collect::<Result<_, _>>()?;
    Ok((Legend::new(categories, &[labels], options)?, indices))
}
