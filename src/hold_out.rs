use serde::{Deserialize, Serialize};

/// Which images were held out of training, in data that has no validation split.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldOut {
    /// The share that was asked for.
    pub val_share: f32,
    /// The seed by which the images' names are ranked.
    pub split_seed: u64,
    /// The highest ranks that were held out, in order. No image up to the last was trained on, and
    /// data that has none of them is another set.
    pub(crate) last_ranks: Vec<u64>,
}

impl HoldOut {
    /// Whether every image that this holds out was held out by `other` too.
    pub fn is_within(&self, other: &Self) -> bool {
        let is_fewer = match other.last_ranks.last() {
            Some(last) => self.last_ranks.last() <= Some(last),
            None => self.val_share <= other.val_share,
        };
        self.split_seed == other.split_seed && is_fewer
    }
}
