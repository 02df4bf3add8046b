//! Layouts as a renderer's inputs, and its results as pictures.
//!
//! At each of the renderer's resolutions a pixel has a token: twice its class, plus one if it lies
//! on an edge between objects. Void is the class after the last.

use image::RgbImage;
use rayon::prelude::*;

use super::{NoiseKey, RendererArchitecture};
use crate::autograd::{IndexPort, Indices, Tape, TexelPort};
use crate::error::Result;
use crate::gpu::Program;
use crate::scene::Layout;

pub(crate) struct PictureInputs<'t> {
    pub keys: Indices<'t>,
    /// From the coarsest resolution to the finest.
    pub tokens: Vec<Indices<'t>>,
    pub token_kinds: usize,
}

impl<'t> PictureInputs<'t> {
    pub fn new(
        tape: &'t Tape,
        pictures: usize,
        classes: usize,
        architecture: &RendererArchitecture,
    ) -> Self {
        Self {
            keys: tape.indices(pictures, 1, 2),
            tokens: architecture.sides().map(|side| tape.indices(pictures, side, side)).collect(),
            token_kinds: 2 * (classes + 1),
        }
    }

    /// In the order of [`picture_arrays`].
    pub fn ports(&self) -> Vec<IndexPort> {
        [&self.keys].into_iter().chain(&self.tokens).map(|indices| indices.port()).collect()
    }
}

/// The values of [`PictureInputs`].
pub(crate) fn picture_arrays(
    layouts: &[(&Layout, NoiseKey)],
    classes: usize,
    architecture: &RendererArchitecture,
) -> Vec<Vec<u32>> {
    let keys = layouts.iter().flat_map(|(_, key)| key.words()).collect();
    let maps = architecture.sides().map(|side| {
        let mut map = Vec::with_capacity(layouts.len() * side * side);
        layouts
            .iter()
            .for_each(|(layout, _)| push_tokens(&layout.resized(side), classes, &mut map));
        map
    });
    [keys].into_iter().chain(maps).collect()
}

pub(super) fn push_tokens(layout: &Layout, void: usize, tokens: &mut Vec<u32>) {
    let inner: [u32; 256] =
        std::array::from_fn(|owner| 2 * layout.class_of(owner as u8).unwrap_or(void) as u32);
    let start = tokens.len();
    tokens.extend(layout.owners.iter().map(|&owner| inner[usize::from(owner)]));
    mark_edges(&layout.owners, layout.size, &mut tokens[start..]);
}

/// Sets the low bit of each token that has another owner beside, above or below it.
pub(super) fn mark_edges<T: PartialEq>(owners: &[T], width: usize, tokens: &mut [u32]) {
    // Each direction is its own pass, which the compiler vectorises.
    let mark_pairs = |owners: &[T], tokens: &mut [u32], apart: usize| {
        for first in [0, apart] {
            let pairs = owners.iter().zip(&owners[apart..]);
            let tokens = tokens[first..].iter_mut();
            tokens.zip(pairs).for_each(|(token, (a, b))| *token |= u32::from(a != b));
        }
    };
    mark_pairs(owners, tokens, width);
    for (owners, tokens) in owners.chunks(width).zip(tokens.chunks_mut(width)) {
        mark_pairs(owners, tokens, 1);
    }
}

/// A photo's pixels, as [`colors`](Indices::colors) reads them.
pub(crate) fn color_words(photo: &RgbImage) -> impl Iterator<Item = u32> {
    photo.pixels().map(|pixel| u32::from_le_bytes([pixel[0], pixel[1], pixel[2], 0]))
}

/// Waits for a program's pictures.
pub(super) fn read_pictures(program: &Program, colors: TexelPort) -> Result<Vec<RgbImage>> {
    let side = colors.shape().height;
    let picture = |texels: &[u8]| {
        let mut picture = RgbImage::new(side as u32, side as u32);
        let pixels = picture.as_chunks_mut().0.iter_mut().zip(texels.as_chunks().0);
        pixels.for_each(|(pixel, &[red, green, blue, _])| *pixel = [red, green, blue]);
        picture
    };
    Ok(program.read_texels(colors)?.par_chunks(4 * side * side).map(picture).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_mark_both_sides_of_an_edge_and_not_the_frame() {
        let mut tokens = Vec::new();
        push_tokens(&Layout::drawn(&[3, 3], "1112 1112 1112 1110"), 5, &mut tokens);
        assert_eq!(tokens, [6, 6, 7, 7, 6, 6, 7, 7, 6, 6, 7, 7, 6, 6, 7, 11]);
    }
}
