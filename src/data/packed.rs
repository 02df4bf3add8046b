//! Layouts at rest: run-length coded, so that all of COCO fits in memory and in the cache.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::scene::Layout;

#[derive(Serialize, Deserialize)]
pub struct PackedLayout {
    size: usize,
    classes: Vec<usize>,
    /// Pairs of an owner and a length.
    #[serde(with = "serde_bytes")]
    runs: Vec<u8>,
    /// The same with void filled, made when it is first needed.
    #[serde(skip)]
    filled_runs: OnceLock<Vec<u8>>,
}

impl PackedLayout {
    pub fn new(layout: Layout) -> Self {
        let Layout { size, classes, owners } = layout;
        Self { size, classes, runs: encode(&owners), filled_runs: OnceLock::new() }
    }

    pub fn classes(&self) -> &[usize] {
        &self.classes
    }

    /// A checksum that goes on from `start`.
    pub fn digest(&self, start: u32) -> u32 {
        let mut sum = crc32fast::Hasher::new_with_initial(start);
        self.classes.iter().for_each(|&class| sum.update(&(class as u32).to_le_bytes()));
        sum.update(&self.runs);
        sum.finalize()
    }

    pub fn unpack(&self) -> Layout {
        self.decode(&self.runs)
    }

    pub fn unpack_filled(&self) -> Layout {
        self.decode(self.filled_runs.get_or_init(|| encode(&self.unpack().fill_void().owners)))
    }

    fn decode(&self, runs: &[u8]) -> Layout {
        let mut owners = Vec::with_capacity(self.size * self.size);
        for &[owner, length] in runs.as_chunks().0 {
            owners.resize(owners.len() + usize::from(length), owner);
        }
        Layout { size: self.size, classes: self.classes.clone(), owners }
    }
}

fn encode(owners: &[u8]) -> Vec<u8> {
    let pieces = owners.chunk_by(u8::eq).flat_map(|run| run.chunks(u8::MAX.into()));
    let mut runs: Vec<_> = pieces.flat_map(|piece| [piece[0], piece.len() as u8]).collect();
    runs.shrink_to_fit();
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_longer_than_a_byte_survive() {
        let owners = [vec![0; 600], vec![2], vec![1; 423]].concat();
        let layout = Layout { size: 32, classes: vec![7, 9], owners };
        let packed = PackedLayout::new(layout.clone());
        assert_eq!(packed.runs.len(), 12);
        assert_eq!(packed.unpack(), layout);
        assert_eq!(packed.unpack_filled(), layout.fill_void());
    }
}
