//! Kernels that make one image from another: `pool`, `resample` and `sample`.

use super::{Convolution, Job, Shape};
use crate::gpu::Launch;

/// What pooling makes of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    /// Its largest value inside the image.
    Max,
    /// Its mean, where padding counts as zeros.
    Mean,
    /// The mean of its part inside the image.
    MeanInside,
}

/// Each takes x first, and reads the sizes off the shapes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    /// Sums of windows times `scale`, or over their pixels inside the image if there is none.
    Pool {
        window: Convolution,
        scale: Option<f32>,
    },
    /// Its transpose.
    Spread {
        window: Convolution,
        scale: Option<f32>,
    },
    Maximum(Convolution),
    /// It takes upstream too.
    MaximumGradient(Convolution),
    Resize,
    Bilinear,
    BilinearGradient,
    Reflect,
    ReflectGradient,
    /// It takes boxes too, and to crop it takes the image of each.
    Sample,
    SampleGradient,
}

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let (x, output) = (job.input(0), job.output.shape);
        let pool = |entry, window: Convolution, scale: Option<f32>| {
            job.launch("pool", entry, &["x", "upstream"])
                .constant("KERNEL", window.kernel)
                .constant("STRIDE", window.stride)
                .constant("PADDING", window.padding)
                .constant("MAXIMUM", matches!(self, Self::Maximum(_) | Self::MaximumGradient(_)))
                .constant("INSIDE", scale.is_none())
                .parameter("scale", scale.unwrap_or(1.0))
        };
        let resample = |entry| job.launch("resample", entry, &["x"]);
        let sample = |entry, sources: Shape| {
            job.launch("sample", entry, &["x", "boxes", "sources"])
                .constant("CROPS", job.inputs.len() == 3)
                .parameter("box_count", job.input(1).rows)
                .parameter("source_count", sources.rows)
        };
        let launch = match self {
            Self::Pool { window, scale } => pool("pool", window, scale),
            Self::Spread { window, scale } => pool("spread", window, scale),
            Self::Maximum(window) => pool("pool", window, Some(1.0)),
            Self::MaximumGradient(window) => pool("maximum_gradient", window, Some(1.0)),
            Self::Resize => resample("resize"),
            Self::Bilinear => resample("bilinear"),
            Self::BilinearGradient => resample("bilinear_gradient"),
            Self::Reflect => resample("reflect_margin"),
            Self::ReflectGradient => resample("reflect_margin_gradient"),
            Self::Sample => sample("forward", x),
            Self::SampleGradient => sample("gradient", output),
        };
        let walked = if matches!(self, Self::MaximumGradient(_)) { job.input(1) } else { output };
        job.push(walk(launch, walked, x));
    }
}

/// An invocation for each quad of `walked`, in the terms of `shaders/include/places.wgsl`.
fn walk(launch: Launch, walked: Shape, x: Shape) -> Launch {
    launch
        .parameter("quads", walked.pixel_quads())
        .parameter("width", walked.width)
        .parameter("height", walked.height)
        .parameter("x_width", x.width)
        .parameter("x_height", x.height)
        .for_each(walked.quads())
}
