//! From segments, which may overlap, to a layout.

use std::cmp::Reverse;

use super::segment::{Labels, Segment};
use crate::scene::{Layout, Vocabulary};

/// A layout of every segment that shows, or of the largest if there are too many to number.
pub fn paint_all(labels: &Labels, vocabulary: &Vocabulary, size: usize) -> Layout {
    let mut segments: Vec<_> = labels.segments.iter().filter(|s| !s.pixels.is_empty()).collect();
    if segments.len() > Layout::MAX_OBJECTS {
        segments.sort_by_key(|segment| Reverse(segment.pixels.len()));
        segments.truncate(Layout::MAX_OBJECTS);
    }
    paint(&segments, vocabulary, size)
}

/// Paints stuff first and then things, each from large to small, so that small ones stay visible.
pub fn paint(segments: &[&Segment], vocabulary: &Vocabulary, size: usize) -> Layout {
    let mut order: Vec<_> = (1..=u8::MAX).zip(segments).collect();
    order.sort_by_key(|(_, s)| (vocabulary.classes()[s.class].thing, Reverse(s.pixels.len())));
    let mut owners = vec![0; size * size];
    for (owner, segment) in order {
        segment.pixels.iter().for_each(|&pixel| owners[pixel as usize] = owner);
    }
    Layout { size, classes: segments.iter().map(|segment| segment.class).collect(), owners }
}
