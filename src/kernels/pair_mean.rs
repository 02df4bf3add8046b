//! The pair layer's gather, add, ReLU and mean.

use super::Job;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    /// x, groups, partners.
    Forward,
    /// x, groups, partners, upstream.
    Gradient,
}

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let x = job.input(0);
        job.push_per_quad(
            job.launch("pair_mean", "main", &["x", "groups", "partners", "upstream"])
                .constant("GRADIENT", matches!(self, Self::Gradient))
                .parameter("rows", x.rows)
                .parameter("row_quads", x.row_quads())
                .parameter("half_quads", x.pixel_quads() / 2),
        );
    }
}
