//! Layouts as renderers read them.
//!
//! A pixel's token is twice its class, plus one if it lies on an edge between objects. Void is the
//! class after the last.

use crate::scene::Layout;

pub(crate) fn push_tokens(layout: &Layout, void: usize, tokens: &mut Vec<u32>) {
    let inner: [u32; 256] =
        std::array::from_fn(|owner| 2 * layout.class_of(owner as u8).unwrap_or(void) as u32);
    let start = tokens.len();
    tokens.extend(layout.owners.iter().map(|&owner| inner[usize::from(owner)]));
    mark_edges(&layout.owners, layout.size, &mut tokens[start..]);
}

/// Sets the low bit of each token that has another owner beside, above or below it.
pub(crate) fn mark_edges<T: PartialEq>(owners: &[T], width: usize, tokens: &mut [u32]) {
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
