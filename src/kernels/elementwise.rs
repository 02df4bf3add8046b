//! Arithmetic, plain sums, and the loop that measures the device's peak rate.

use super::{Broadcast, Job, Reduction};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    /// x.
    Scale(f32),
    /// x, y.
    Product,
    /// x.
    Exp,
    /// x, or indices that hold its bits. No gradient passes through it.
    Copy,
    /// x, summed to the shape that was broadcast to it.
    Sum(Broadcast),
    /// x.
    FmaCeiling { rounds: usize },
}

/// Independent chains of quads: enough to hide an `fma`'s latency, few enough for 16 registers.
const CHAINS: usize = 3;
const STEPS: usize = 16;
/// The arithmetic in one round of [`Kernel::FmaCeiling`], for each value.
pub(crate) const FLOPS_PER_ROUND: usize = 2 * CHAINS * STEPS;

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let x = job.input(0);
        let each = |entry, scale: f32| {
            job.launch("elementwise", entry, &["x", "y"]).parameter("scale", scale)
        };
        match self {
            Self::Scale(scale) => job.push_per_quad(each("main", scale)),
            Self::Copy => job.push_per_quad(each("main", 1.0)),
            Self::Product => job.push_per_quad(each("product", 1.0)),
            Self::Exp => job.push_per_quad(each("exponential", 1.0)),
            Self::Sum(broadcast) => {
                let reduction = match broadcast {
                    Broadcast::None => Reduction::new(1, 1, x.quads()),
                    Broadcast::Channels => Reduction::new(1, x.pixels(), x.pixel_quads()),
                    Broadcast::PerImage => Reduction::new(x.rows, x.row_pixels(), x.pixel_quads()),
                    Broadcast::PerPixel => Reduction::new(1, x.rows, x.row_quads()),
                };
                job.push_reduction(job.launch("sum", "reduce", &["x"]), reduction);
            }
            Self::FmaCeiling { rounds } => job.push_per_quad(
                job.launch("fma_ceiling", "main", &["x"])
                    .constant("CHAINS", CHAINS)
                    .constant("STEPS", STEPS)
                    .parameter("rounds", rounds),
            ),
        }
    }
}
