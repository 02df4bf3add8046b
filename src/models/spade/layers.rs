//! Pieces that SPADE's generator and encoder share.

use crate::autograd::Shape;
use crate::models::shared::layers::{filled, xavier};
use crate::nn::Scope;

/// The two forms of one network's weights.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// As files hold them, with spectral norm already applied.
    Folded,
    /// As training keeps them.
    #[cfg(feature = "train")]
    Training,
}

impl Form {
    /// `net`, for a layer that trains with spectral norm.
    pub fn spectral(self, net: Scope<'_>) -> Scope<'_> {
        if matches!(self, Self::Folded) { net } else { net.spectral(1.0) }
    }

    /// `net`, for a layer that trains without it, and has a filter of this shape.
    pub fn plain(self, net: Scope<'_>, filter: Shape) -> Scope<'_> {
        if matches!(self, Self::Folded) { net } else { filled(net, filter, xavier(filter)) }
    }
}

/// For spectral norm on the host.
#[cfg(feature = "train")]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>() as f32
}
