use super::{Convolution, Pass, Window};
use crate::gpu::{Extent, Launch};
use crate::kernels::Shape;

/// One pass of a convolution, as windows that slide over a source image.
#[derive(Clone, Copy)]
pub(super) struct Problem {
    pub window: Window,
    pub pass: Pass,
    pub source: Shape,
    pub target: Shape,
    /// How a pointwise convolution's pixels are grouped into images, which is ours to choose.
    block: Option<[usize; 2]>,
}

impl Problem {
    pub fn new(window: Window, pass: Pass, source: Shape, target: Shape) -> Self {
        let block = (window == Convolution::POINTWISE.into()).then_some([1, 1]);
        Self { window, pass, source, target, block }
    }

    /// Regroups a pointwise convolution's pixels into images of this size. The last may be partial.
    pub fn in_blocks(self, height: usize, width: usize) -> Self {
        Self { block: self.block.map(|_| [height, width]), ..self }
    }

    fn phases(&self) -> usize {
        if self.pass == Pass::Transposed { self.window.stride } else { 1 }
    }

    /// The source pixels between windows.
    pub fn step(&self) -> usize {
        self.window.stride / self.phases()
    }

    /// A window's pixels, down and across.
    pub fn taps(&self) -> [usize; 2] {
        self.window.kernel.map(|side| side.div_ceil(self.phases()))
    }

    pub fn window_quads(&self) -> usize {
        self.taps()[0] * self.taps()[1] * self.source.pixel_quads()
    }

    pub fn column_quads(&self) -> usize {
        self.phases() * self.phases() * self.target.pixel_quads()
    }

    fn sides(&self, image: Shape) -> [usize; 2] {
        self.block.unwrap_or([image.height, image.width])
    }

    /// The window positions of one image, down and across.
    pub fn grid(&self) -> [usize; 2] {
        let (sides, phases) = (self.sides(self.target), self.phases());
        [0, 1].map(|axis| (sides[axis] + self.window.padding[axis] % phases).div_ceil(phases))
    }

    /// The live vertical runs of `run` positions, as some items and how many of them make a run.
    pub fn runs(&self, run: usize) -> (Extent, usize) {
        let [height, width] = self.grid();
        match self.block {
            Some(_) => (self.target.pixels(), run),
            None => (self.target.rows * (height.div_ceil(run) * width), 1),
        }
    }

    pub fn positions(&self) -> Extent {
        self.runs(1).0
    }

    /// The arithmetic of its matrix product, with the padding.
    pub fn flops(&self) -> f64 {
        32.0 * self.positions().capacity() as f64
            * (self.window_quads() * self.column_quads()) as f64
    }

    pub fn describe(&self, launch: Launch) -> Launch {
        let [source, target, grid] =
            [self.sides(self.source), self.sides(self.target), self.grid()];
        launch
            .constant("TRANSPOSED", self.pass == Pass::Transposed)
            .constant("WEIGHT_GRADIENT", self.pass == Pass::WeightGradient)
            .constant("KERNEL_HEIGHT", self.window.kernel[0])
            .constant("KERNEL_WIDTH", self.window.kernel[1])
            .constant("STRIDE", self.window.stride)
            .constant("PADDING_DOWN", self.window.padding[0])
            .constant("PADDING_ACROSS", self.window.padding[1])
            .constant("TAPS_DOWN", self.taps()[0])
            .constant("TAPS_ACROSS", self.taps()[1])
            .constant("SOURCE_HEIGHT", source[0])
            .constant("SOURCE_WIDTH", source[1])
            .constant("SOURCE_CHANNELS", self.source.channels)
            .constant("TARGET_HEIGHT", target[0])
            .constant("TARGET_WIDTH", target[1])
            .constant("TARGET_CHANNELS", self.target.channels)
            .constant("GRID_HEIGHT", grid[0])
            .constant("GRID_WIDTH", grid[1])
            .parameter("source_quads", self.source.pixel_quads())
            .parameter("source_pixels", self.source.pixels())
            .parameter("target_pixels", self.target.pixels())
    }
}
