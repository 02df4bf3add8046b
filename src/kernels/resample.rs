//! Changes of resolution.

use super::Job;

/// Each takes x, and reads the factor off the shapes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    Repeat {
        scale: f32,
    },
    Pool {
        scale: f32,
    },
    Bilinear,
    BilinearGradient,
    Maximum,
    /// It takes upstream too.
    MaximumGradient,
}

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let (input, output) = (job.input(0), job.output.shape);
        let (entry, scale, walked) = match self {
            Self::Repeat { scale } => ("repeat", scale, output),
            Self::Pool { scale } => ("pool", scale, output),
            Self::Bilinear => ("bilinear", 1.0, output),
            Self::BilinearGradient => ("bilinear_gradient", 1.0, output),
            Self::Maximum => ("maximum", 1.0, output),
            Self::MaximumGradient => ("maximum_gradient", 1.0, job.input(1)),
        };
        job.push(
            job.launch("resample", entry, &["x", "upstream"])
                .parameter("quads", walked.pixel_quads())
                .parameter("height", walked.height)
                .parameter("width", walked.width)
                .constant("FACTOR", input.width.max(output.width) / input.width.min(output.width))
                .parameter("scale", scale)
                .for_each(walked.quads()),
        );
    }
}
