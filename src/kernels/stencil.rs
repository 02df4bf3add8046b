//! Coarse masks, drawn inside their boxes.

use super::Job;

/// Both take vectors of four margins and a square mask.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    Guides,
    Logits,
}

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let entry = match self {
            Self::Guides => "guides",
            Self::Logits => "logits",
        };
        let launch = (job.launch("stencil", entry, &["x"]))
            .constant("CELLS", (job.input(0).channels - 4).isqrt())
            .parameter("side", job.output.shape.width);
        job.push(launch.for_each(job.output.shape.pixels()));
    }
}
