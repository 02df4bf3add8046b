//! Losses and their gradients.

use super::{Job, Reduction};
use crate::gpu::Extent;

/// A sum of costs over `divisor`. Its gradient takes the same inputs, then the upstream scalar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loss {
    pub cost: Cost,
    pub divisor: Extent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cost {
    /// x, y, for both.
    L1,
    L2,
    /// x.
    Square {
        level: f32,
    },
    /// Logarithms of variances.
    Spread,
    /// Logits, for each of these three.
    Hinge {
        sign: f32,
    },
    Logistic {
        sign: f32,
    },
    Linear {
        sign: f32,
    },
    /// Logits, labels.
    CrossEntropy,
    /// Planes, groups.
    Coverage {
        overlap_weight: f32,
    },
    /// Pairs of soft boxes, relations.
    Relations {
        margin: f32,
    },
}

impl Cost {
    /// Whether it is a distance, which treats its two inputs alike.
    pub fn compares(self) -> bool {
        matches!(self, Self::L1 | Self::L2)
    }
}

impl Loss {
    pub(super) fn launch(self, job: &mut Job, gradient: bool) {
        let x = job.input(0);
        let entry = if gradient { "gradient" } else { "reduce" };
        let start = |shader, second| {
            (job.launch(shader, entry, &["x", second]))
                .parameter("quads", x.pixel_quads())
                .parameter("channels", x.channels)
        };
        let pointwise = |sign: f32, level: f32| {
            start("loss_pointwise", "y")
                .constant("COMPARES", self.cost.compares())
                .constant("L2", self.cost == Cost::L2)
                .constant("SQUARE", matches!(self.cost, Cost::Square { .. }))
                .constant("SPREAD", self.cost == Cost::Spread)
                .constant("HINGE", matches!(self.cost, Cost::Hinge { .. }))
                .constant("LOGISTIC", matches!(self.cost, Cost::Logistic { .. }))
                .parameter("sign", sign)
                .parameter("level", level)
        };
        let (launch, items) = match self.cost {
            Cost::L1 | Cost::L2 | Cost::Spread => (pointwise(1.0, 0.0), x.quads()),
            Cost::Square { level } => (pointwise(1.0, level), x.quads()),
            Cost::Hinge { sign } | Cost::Logistic { sign } | Cost::Linear { sign } => {
                (pointwise(sign, 0.0), x.quads())
            }
            Cost::CrossEntropy => (start("loss_cross_entropy", "labels"), x.pixels()),
            Cost::Coverage { overlap_weight } => (
                start("loss_coverage", "groups")
                    .parameter("plane_count", x.rows)
                    .parameter("row_quads", x.row_quads())
                    .parameter("overlap_weight", overlap_weight),
                x.quads(),
            ),
            Cost::Relations { margin } => {
                (start("loss_relations", "relations").parameter("margin", margin), x.rows)
            }
        };
        let launch = launch.constant("GRADIENT", gradient).parameter("divisor", self.divisor);
        match job.inputs.last().filter(|_| gradient) {
            Some(upstream) => job.push_per_quad(launch.bind("upstream", upstream.slot)),
            None => {
                job.push_reduction(launch.parameter("items", items), Reduction::new(1, items, 1))
            }
        }
    }
}
