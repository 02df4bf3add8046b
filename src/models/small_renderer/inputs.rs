//! Layouts as the network's inputs: a map of tokens at each of its resolutions.

use super::RendererArchitecture;
use crate::autograd::{Indices, Tape};
use crate::family::NoiseKey;
use crate::models::shared::tokens::push_tokens;
use crate::nn::{Batch, Inputs};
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

    pub fn ports(&self) -> Inputs {
        Inputs::new([("keys", self.keys)]).and(Inputs::numbered("tokens", self.tokens.clone()))
    }
}

/// The values of [`PictureInputs`].
pub(crate) fn picture_arrays(
    layouts: &[(&Layout, NoiseKey)],
    classes: usize,
    architecture: &RendererArchitecture,
) -> Batch {
    let keys: Vec<_> = layouts.iter().flat_map(|(_, key)| key.words()).collect();
    let maps = architecture.sides().map(|side| {
        let mut map = Vec::with_capacity(layouts.len() * side * side);
        layouts
            .iter()
            .for_each(|(layout, _)| push_tokens(&layout.resized(side), classes, &mut map));
        map
    });
    Batch::new([("keys", keys)]).and(Batch::numbered("tokens", maps))
}
