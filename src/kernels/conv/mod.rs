//! Convolutions, transposed convolutions and dense layers, with all their gradients.
//!
//! `shaders/include/conv_geometry.wgsl` explains how one description covers them all.

mod matrix;
mod problem;
mod product;
mod register;
mod workgroup;

use serde::Serialize;

use self::problem::Problem;
use super::{Epilogue, Job, Precision, Reduction, Shape, Target};
use crate::gpu::Launch;

/// A square convolution with zero padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convolution {
    /// The filter's side.
    pub kernel: usize,
    /// The step between windows.
    pub stride: usize,
    /// The zeros around the larger image.
    pub padding: usize,
}

impl Convolution {
    /// 1x1: a dense layer on every pixel.
    pub const POINTWISE: Self = Self::same(1);
    /// 4x4 with stride 2, which halves each side, or doubles it when transposed.
    pub const HALVING: Self = Self { kernel: 4, stride: 2, padding: 1 };

    /// The convolution with an odd `kernel` that keeps an image's size.
    pub const fn same(kernel: usize) -> Self {
        Self { kernel, stride: 1, padding: kernel / 2 }
    }

    /// The side that the forward pass makes of a side of `large`, if the filter fits.
    pub fn small_side(self, large: usize) -> Option<usize> {
        let padded = self.padding.checked_mul(2)?.checked_add(large)?;
        Some(padded.checked_sub(self.kernel)?.checked_div(self.stride)? + 1)
    }

    /// The side that the transposed pass makes of a side of `small`, if anything is left of it.
    pub fn large_side(self, small: usize) -> Option<usize> {
        let padded = small.checked_sub(1)?.checked_mul(self.stride)?.checked_add(self.kernel)?;
        padded.checked_sub(self.padding.checked_mul(2)?).filter(|&side| side > 0 && self.stride > 0)
    }
}

/// A convolution whose filter may have unequal sides. Pairs are down, then across.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    pub kernel: [usize; 2],
    pub stride: usize,
    pub padding: [usize; 2],
}

impl From<Convolution> for Window {
    fn from(Convolution { kernel, stride, padding }: Convolution) -> Self {
        Self { kernel: [kernel; 2], stride, padding: [padding; 2] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    /// Large image, filter.
    Forward,
    /// Small image, filter.
    Transposed,
    /// Large image, small image.
    WeightGradient,
}

/// The three kinds of convolution kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Family {
    /// Register tiles: for software drivers and thin layers.
    Register,
    /// Workgroup-memory tiles: for every GPU.
    Workgroup,
    /// Cooperative matrices: for tensor cores.
    Matrix,
}

impl Family {
    /// Every family.
    pub const ALL: [Self; 3] = [Self::Register, Self::Workgroup, Self::Matrix];

    /// How many tile shapes the family has.
    pub fn tiles(self) -> usize {
        match self {
            Self::Register => register::TILES.len(),
            Self::Workgroup => workgroup::TILES.len(),
            Self::Matrix => matrix::PATCH_TILES.len() + matrix::PRODUCT_TILES.len(),
        }
    }

    fn choose(problem: &Problem, target: &Target) -> Self {
        let thin = problem.column_quads() <= 4
            && problem.source.pixel_quads() * problem.column_quads() <= 16;
        let matrices = target.precision == Precision::Mixed && target.device.matrices.is_some();
        let is_brief = problem.pass != Pass::WeightGradient && problem.flops() <= BRIEF_FLOPS;
        if target.device.software
            || (target.device.slow_compiler && is_brief)
            || (thin && !(matrices && problem.taps() != [1, 1]))
        {
            Self::Register
        } else if matrices {
            Self::Matrix
        } else {
            Self::Workgroup
        }
    }
}

/// Any kernel soon does this much, and FXC compiles a small register tile several times as fast as
/// a workgroup's.
const BRIEF_FLOPS: f64 = 5e8;

/// The size of the fewest equal pieces, none over `most`, that cover `total`.
fn even_piece(total: usize, most: usize) -> usize {
    total.div_ceil(total.div_ceil(most))
}

/// A launch, and into how many parts it splits each sum.
struct Choice {
    launch: Launch,
    splits: usize,
}

pub(super) fn launch(window: Window, pass: Pass, job: &mut Job) {
    let output = job.output.shape;
    let target_image = if pass == Pass::WeightGradient { job.input(1) } else { output };
    let problem = Problem::new(window, pass, job.input(0), target_image);
    let start = |shader| job.launch(shader, "main", &["source", "factor"]);
    let family = job.target.family.unwrap_or_else(|| Family::choose(&problem, job.target));
    let Choice { launch, splits } = match (family, job.target.device.matrices) {
        (Family::Register, _) => register::choose(problem, job.target, start),
        (Family::Matrix, Some(matrices)) => matrix::choose(problem, job.target, matrices, start),
        (Family::Workgroup | Family::Matrix, _) => workgroup::choose(problem, job.target, start),
    };
    let mut launch =
        launch.divisible().parameter("splits", splits).parameter("output_quads", output.quads());
    let Window { kernel: [height, width], stride, .. } = window;
    let kernel = if height == width { height.to_string() } else { format!("{height}x{width}") };
    launch.label = format!("{pass:?} k{kernel} s{stride} {}, {target_image}", job.input(0));
    if splits == 1 {
        return job.push(launch);
    }

    let partials = job.scratch(Shape { rows: (output.rows.capacity() * splits).into(), ..output });
    let mut sum = job.launch("sum", "reduce", &[]).bind("x", partials.slot);
    sum.label.clone_from(&launch.label);
    job.push(Epilogue::default().attach(launch, partials));
    job.push_reduction(sum, Reduction::new(1, splits, output.quads()));
}
