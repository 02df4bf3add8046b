/// Names one draw of randomness. Keys derive from one another, so a draw depends on what it is for
/// and never on what else was drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoiseKey(u64);

impl NoiseKey {
    /// The root key of a seed.
    pub fn new(seed: u64) -> Self {
        Self(0).child(seed)
    }

    /// The key for part `index` of whatever this key is for, such as one graph or one sample.
    pub fn child(self, index: u64) -> Self {
        // The output function of SplitMix64 (Steele, Lea and Flood, 2014).
        let state = self.0.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(state ^ (state >> 31))
    }

    pub(crate) fn words(self) -> [u32; 2] {
        [self.0 as u32, (self.0 >> 32) as u32]
    }

    pub(crate) fn rng(self) -> rand::rngs::ChaCha8Rng {
        rand::SeedableRng::seed_from_u64(self.0)
    }
}
