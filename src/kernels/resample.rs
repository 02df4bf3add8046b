//! Changes of resolution.

use super::Job;

/// Each takes x, and reads the factor off the shapes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    Repeat { scale: f32 },
    Pool { scale: f32 },
    Bilinear,
    BilinearGradient,
}

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let (input, output) = (job.input(0), job.output.shape);
        let (entry, scale) = match self {
            Self::Repeat { scale } => ("repeat", scale),
            Self::Pool { scale } => ("pool", scale),
            Self::Bilinear => ("bilinear", 1.0),
            Self::BilinearGradient => ("bilinear_gradient", 1.0),
        };
        job.push_per_quad(
            job.launch("resample", entry, &["x"])
                .parameter("quads", output.pixel_quads())
                .parameter("height", output.height)
                .parameter("width", output.width)
                .parameter("factor", input.width.max(output.width) / input.width.min(output.width))
                .parameter("scale", scale),
        );
    }
}
