//! Layouts as a renderer's inputs.
//!
//! At each of the renderer's resolutions a pixel has a token: twice its class, plus one if it lies
//! on an edge between objects. Void is the class after the last.

use super::{NoiseKey, RendererArchitecture};
use crate::autograd::{IndexPort, Indices, Tape};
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

fn push_tokens(layout: &Layout, void: usize, tokens: &mut Vec<u32>) {
    let inner: Vec<u32> =
        (0..=u8::MAX).map(|owner| 2 * layout.class_of(owner).unwrap_or(void) as u32).collect();
    let rows: Vec<&[u8]> = layout.owners.chunks(layout.size).collect();
    let last = layout.size - 1;
    for (y, row) in rows.iter().enumerate() {
        let (above, below) = (rows[y.saturating_sub(1)], rows[last.min(y + 1)]);
        tokens.extend(row.iter().enumerate().map(|(x, &owner)| {
            let neighbours = [above[x], below[x], row[x.saturating_sub(1)], row[last.min(x + 1)]];
            inner[usize::from(owner)] + u32::from(neighbours != [owner; 4])
        }));
    }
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
