//! Operations on planes.

use crate::autograd::{Groups, Indices, Shape, Tensor};
use crate::gpu::Extent;
use crate::kernels::planes::{self, LARGEST_SIDE};
use crate::kernels::{Kernel, compose};

impl<'t> Tensor<'t> {
    /// Turns one-channel images into planes, whose shape is [rows, 1, height, width]. Having no
    /// padding, they take a quarter of the memory. The width must be a multiple of 4.
    pub fn to_planes(self) -> Self {
        let Shape { rows, height, width, channels } = self.shape();
        self.require(channels == 1 && width.is_multiple_of(4), "to_planes", || {
            "one channel, and a width in a multiple of 4".into()
        });
        self.on_planes(planes::Kernel::Pack, &[], Shape::new(rows, 1, height, width))
    }

    /// The reverse of [`to_planes`](Self::to_planes).
    pub fn to_images(self) -> Self {
        self.plane_pixels("to_images");
        let Shape { rows, width, channels, .. } = self.shape();
        self.on_planes(planes::Kernel::Unpack, &[], Shape::new(rows, width, channels, 1))
    }

    /// Checks that this tensor is planes, and gives the pixels of one.
    pub(super) fn plane_pixels(self, operation: &'static str) -> usize {
        let shape = self.shape();
        let is_planes = shape.height == 1 && shape.channels.is_multiple_of(4);
        self.require(is_planes, operation, || "planes".into());
        shape.width.saturating_mul(shape.channels)
    }

    fn on_planes(self, kernel: planes::Kernel, others: &[Self], shape: Shape) -> Self {
        self.tape.kernel(Kernel::Planes(kernel), &[&[self], others].concat(), shape)
    }

    /// The softmax across the rows of each group, separately for every value.
    pub fn softmax_across(self, groups: Groups<'t>) -> Self {
        let groups = self.per_row(groups.0, 2, "softmax_across");
        self.on_planes(planes::Kernel::Softmax, &[groups], self.shape())
    }

    /// Makes an image for each row of `choices`, with four channels for each plane that the row
    /// names: the plane times each value of its three-value code, then the plane itself.
    pub fn paint(self, codes: Self, choices: Indices<'t>) -> Self {
        self.plane_pixels("paint");
        let (planes, layers) = (self.shape(), choices.shape().row_pixels());
        self.require(codes.shape() == Shape::vectors(planes.rows, 3), "paint", || {
            format!("a code of 3 values for each plane, not {}", codes.shape())
        });
        let shape = Shape::new(
            choices.shape().rows,
            planes.width,
            planes.channels,
            layers.saturating_mul(4),
        );
        self.on_planes(planes::Kernel::Paint, &[codes, choices.0], shape)
    }

    /// An image for each of the first `scenes` groups: the sum, over its rows, of the row's plane
    /// times its vector.
    pub fn compose(self, vectors: Self, groups: Groups<'t>, scenes: impl Into<Extent>) -> Self {
        self.plane_pixels("compose");
        let (planes, channels, scenes) = (self.shape(), vectors.shape().channels, scenes.into());
        self.require(vectors.shape() == Shape::vectors(planes.rows, channels), "compose", || {
            format!("a vector for each plane, not {}", vectors.shape())
        });
        // The surveys hold row numbers as `f32`.
        self.require(planes.rows.capacity() <= 1 << 24, "compose", || "at most 2^24 rows".into());
        let groups = self.per_row(groups.0, 2, "compose");
        let [by_scene, by_object] = [scenes, planes.rows].map(|rows| {
            let survey = Kernel::Compose(compose::Kernel::Survey);
            self.tape.kernel(survey, &[groups], Shape::vectors(rows, 4))
        });
        let shape = Shape::new(scenes, planes.width, planes.channels, channels);
        let kernel = Kernel::Compose(compose::Kernel::Forward);
        self.tape.kernel(kernel, &[self, vectors, by_scene, by_object], shape)
    }

    /// Eight differentiable numbers for each plane, as shares of its sides: the centroid's x and y,
    /// the area, a zero, and the empty margins to the left, top, right and bottom.
    pub fn soft_box(self) -> Self {
        self.plane_pixels("soft_box");
        let shape = self.shape();
        self.require(shape.width.max(shape.channels) <= LARGEST_SIDE, "soft_box", || {
            format!("sides of at most {LARGEST_SIDE}")
        });
        self.on_planes(planes::Kernel::SoftBox, &[], Shape::vectors(shape.rows, 8))
    }

    /// The mean of the `count` largest values of each plane.
    pub fn top_mean(self, count: usize) -> Self {
        let pixels = self.plane_pixels("top_mean");
        self.require((1..=pixels).contains(&count), "top_mean", || {
            format!("a count from 1 to {pixels}")
        });
        self.on_planes(planes::Kernel::TopMean { count }, &[], Shape::vectors(self.shape().rows, 1))
    }
}
