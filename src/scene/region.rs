use std::ops::Range;

/// Where an object's pixels are. All values are in pixels, from the top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    /// The first column.
    pub left: usize,
    /// The first row.
    pub top: usize,
    /// One past the last column.
    pub right: usize,
    /// One past the last row.
    pub bottom: usize,
    /// The mean x and y of the pixels' centres.
    pub centroid: [f64; 2],
    /// The number of pixels.
    pub area: usize,
}

impl Region {
    /// Whether a pixel lies in its box.
    #[inline]
    pub(crate) fn boxes_in(&self, [x, y]: [usize; 2]) -> bool {
        (self.left..self.right).contains(&x) && (self.top..self.bottom).contains(&y)
    }

    /// The width of the box.
    pub fn width(&self) -> usize {
        self.right - self.left
    }

    /// The height of the box.
    pub fn height(&self) -> usize {
        self.bottom - self.top
    }

    /// The box's two edges along an axis, which is 0 for x and 1 for y.
    pub(super) fn span(&self, axis: usize) -> [f64; 2] {
        [[self.left, self.right], [self.top, self.bottom]][axis].map(|edge| edge as f64)
    }

    /// Whether each of those edges is on the border of a layout of that `side`.
    pub(super) fn touches(&self, axis: usize, side: usize) -> [bool; 2] {
        let [low, high] = self.span(axis);
        [low == 0.0, high == side as f64]
    }

    /// Whether this box extends past `other`'s on all four sides.
    pub fn surrounds(&self, other: &Self) -> bool {
        self.left < other.left
            && self.top < other.top
            && self.right > other.right
            && self.bottom > other.bottom
    }
}

/// Gathers horizontal runs of pixels into a [`Region`].
#[derive(Clone)]
pub(crate) struct RegionBuilder {
    low: [usize; 2],
    high: [usize; 2],
    /// Twice the sum of the pixels' centres, which is an integer, so ties stay exact.
    doubled_sum: [u64; 2],
    area: usize,
}

impl Default for RegionBuilder {
    fn default() -> Self {
        Self { low: [usize::MAX; 2], high: [0; 2], doubled_sum: [0; 2], area: 0 }
    }
}

impl RegionBuilder {
    pub fn add(&mut self, columns: Range<usize>, row: usize) {
        let length = columns.len();
        self.low = [self.low[0].min(columns.start), self.low[1].min(row)];
        self.high = [self.high[0].max(columns.end), self.high[1].max(row + 1)];
        self.doubled_sum[0] += ((columns.start + columns.end) * length) as u64;
        self.doubled_sum[1] += ((2 * row + 1) * length) as u64;
        self.area += length;
    }

    pub fn finish(&self) -> Option<Region> {
        let ([left, top], [right, bottom], area) = (self.low, self.high, self.area);
        let centroid = self.doubled_sum.map(|sum| sum as f64 / (2 * area) as f64);
        (area > 0).then_some(Region { left, top, right, bottom, centroid, area })
    }
}

/// The runs of equal values in `row`, each with its columns.
pub(crate) fn runs<T: Copy + PartialEq>(row: &[T]) -> impl Iterator<Item = (T, Range<usize>)> {
    let mut end = 0;
    row.chunk_by(T::eq).map(move |run| {
        end += run.len();
        (run[0], end - run.len()..end)
    })
}
