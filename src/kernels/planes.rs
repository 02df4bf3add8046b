//! Kernels on planes: one-channel images stored as [rows, 1, height, width], without padding.
//! The shaders are `planes`, `softmax`, `paint`, `soft_box` and `top_mean`.

use super::{Job, Reduction};
use crate::gpu::Launch;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    /// One-channel images.
    Pack,
    /// Planes.
    Unpack,
    /// Logits, groups.
    Softmax,
    /// Softmax, groups, upstream.
    SoftmaxGradient,
    /// Planes, codes, indices.
    Paint,
    /// Planes, codes, indices, upstream, for both gradients.
    PaintPlanesGradient,
    PaintCodesGradient,
    /// Planes.
    SoftBox,
    /// Planes, upstream.
    SoftBoxGradient,
    /// Planes.
    TopMean {
        count: usize,
    },
    /// Planes, upstream.
    TopMeanGradient {
        count: usize,
    },
}

/// `soft_box` has an invocation for each row and column.
pub(crate) const LARGEST_SIDE: usize = Launch::GROUP;

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        match self {
            Self::Pack => job.push_per_quad(job.launch("planes", "pack", &["x"])),
            Self::Unpack => job.push_per_quad(job.launch("planes", "unpack", &["x"])),
            Self::Softmax => job.push_per_quad(softmax(job, "forward")),
            Self::SoftmaxGradient => job.push_per_quad(softmax(job, "gradient")),
            Self::Paint => job.push_per_quad(paint(job, "paint", "forward")),
            Self::PaintPlanesGradient => job.push_per_quad(paint(job, "paint", "planes_gradient")),
            Self::PaintCodesGradient => {
                let images = job.input(3);
                let reduction =
                    Reduction::new(images.rows, images.row_pixels(), images.pixel_quads());
                job.push_reduction(paint(job, "paint_codes", "reduce"), reduction);
            }
            Self::SoftBox => job.push(soft_box(job, "forward")),
            Self::SoftBoxGradient => job.push(soft_box(job, "gradient")),
            Self::TopMean { count } => job.push(top_mean(job, "forward", count)),
            Self::TopMeanGradient { count } => job.push(top_mean(job, "gradient", count)),
        }
    }
}

fn softmax(job: &Job, entry: &'static str) -> Launch {
    job.launch("softmax", entry, &["x", "groups", "upstream"])
        .parameter("rows", job.input(0).rows)
        .parameter("row_quads", job.input(0).row_quads())
}

fn paint(job: &Job, shader: &'static str, entry: &'static str) -> Launch {
    let (planes, indices) = (job.input(0), job.input(2));
    job.launch(shader, entry, &["planes", "codes", "indices", "upstream"])
        .parameter("plane_count", planes.rows)
        .parameter("pixels", 4 * planes.row_quads())
        .parameter("layers", indices.row_pixels())
        .parameter("choices", indices.pixels())
}

fn soft_box(job: &Job, entry: &'static str) -> Launch {
    let planes = job.input(0);
    job.launch("soft_box", entry, &["x", "upstream"])
        .parameter("planes", planes.rows)
        .parameter("height", planes.width)
        .parameter("width", planes.channels)
        .grid(planes.rows, 1, 1)
}

fn top_mean(job: &Job, entry: &'static str, count: usize) -> Launch {
    let planes = job.input(0);
    job.launch("top_mean", entry, &["x", "upstream"])
        .parameter("rows", planes.rows)
        .parameter("row_quads", planes.row_quads())
        .parameter("count", count)
        .grid(planes.rows, 1, 1)
}
