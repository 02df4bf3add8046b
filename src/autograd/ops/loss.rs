//! Losses. Each is a scalar, and counts live rows only.

use crate::autograd::{Groups, Indices, Shape, Tensor};
use crate::gpu::Extent;
use crate::kernels::Kernel;
use crate::kernels::loss::{Cost, Loss};

/// What a discriminator's logits should say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// They should be high.
    Real,
    /// They should be low.
    Fake,
}

impl Verdict {
    fn sign(self) -> f32 {
        if self == Self::Real { 1.0 } else { -1.0 }
    }
}

impl<'t> Tensor<'t> {
    fn loss(self, cost: Cost, second: Option<Self>, divisor: Extent) -> Self {
        let fits = u32::try_from(divisor.capacity()).is_ok();
        self.require(fits, "loss", || "a divisor that fits 32 bits".into());
        let inputs: Vec<Self> = [self].into_iter().chain(second).collect();
        self.tape.kernel(Kernel::Loss(Loss { cost, divisor }), &inputs, Shape::scalar())
    }

    /// The mean absolute difference.
    pub fn l1_loss(self, other: Self) -> Self {
        self.l1_loss_per(other, self.shape().values())
    }

    /// The sum of absolute differences, over `divisor`.
    pub fn l1_loss_per(self, other: Self, divisor: Extent) -> Self {
        self.require_alike(other, "l1_loss");
        self.loss(Cost::L1, Some(other), divisor)
    }

    /// The mean squared difference.
    pub fn squared_loss(self, other: Self) -> Self {
        self.require_alike(other, "squared_loss");
        self.loss(Cost::L2, Some(other), self.shape().values())
    }

    /// The mean of (x - 1)^2 for `Real`, or of x^2 for `Fake`.
    pub fn least_squares_loss(self, verdict: Verdict) -> Self {
        let level = f32::from(verdict == Verdict::Real);
        self.loss(Cost::Square { level }, None, self.shape().values())
    }

    /// The Kullback-Leibler divergence, from the standard normal distribution, of normal ones with
    /// these means and `log_variance`. It is summed within each row, and averaged over the rows.
    pub fn gaussian_divergence(self, log_variance: Self) -> Self {
        self.require_alike(log_variance, "gaussian_divergence");
        let divisor = self.shape().rows * 2;
        self.loss(Cost::Square { level: 0.0 }, None, divisor)
            + log_variance.loss(Cost::Spread, None, divisor)
    }

    /// The mean of max(0, 1 - x) for `Real`, or of max(0, 1 + x) for `Fake`.
    pub fn hinge_loss(self, verdict: Verdict) -> Self {
        self.loss(Cost::Hinge { sign: verdict.sign() }, None, self.shape().values())
    }

    /// The mean binary cross-entropy of these logits.
    pub fn logistic_loss(self, verdict: Verdict) -> Self {
        self.loss(Cost::Logistic { sign: verdict.sign() }, None, self.shape().values())
    }

    /// The mean of -x for `Real`, or of x for `Fake`.
    pub fn linear_loss(self, verdict: Verdict) -> Self {
        self.loss(Cost::Linear { sign: verdict.sign() }, None, self.shape().values())
    }

    /// The mean cross-entropy of each pixel's logits against its label.
    pub fn cross_entropy(self, labels: Indices<'t>) -> Self {
        let labels = self.per_pixel(labels, "cross_entropy");
        self.loss(Cost::CrossEntropy, Some(labels), self.shape().pixels())
    }

    /// With S the sum of a group's planes: max(0, 1 - S) + `overlap_weight` max(0, S - 1), as a mean
    /// over pixels and over the `group_count` groups.
    pub fn coverage_loss(
        self,
        groups: Groups<'t>,
        group_count: Extent,
        overlap_weight: f32,
    ) -> Self {
        let pixels = self.plane_pixels("coverage_loss");
        let groups = self.per_row(groups.0, 2, "coverage_loss");
        self.loss(Cost::Coverage { overlap_weight }, Some(groups), group_count * pixels)
    }

    /// For rows of two [soft boxes](Self::soft_box), the mean amount by which the first misses
    /// standing in its relation to the second, with `margin` to spare. The relations are left of,
    /// right of, above, below, inside and surrounding, numbered from 0.
    pub fn relation_loss(self, relations: Indices<'t>, margin: f32) -> Self {
        let shape = self.shape();
        let pairs = shape.row_pixels() == 2 && shape.channels == 8;
        self.require(pairs, "relation_loss", || "two soft boxes in each row".into());
        let relations = self.per_row(relations, 1, "relation_loss");
        self.loss(Cost::Relations { margin }, Some(relations), shape.rows)
    }
}
