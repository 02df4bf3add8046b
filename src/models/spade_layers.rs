//! Pieces that SPADE's generator, encoder and discriminator share.

use crate::autograd::{Shape, Statistics, Tensor};
use crate::nn::{Init, Scope};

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

/// Instance normalisation with no learned scale or shift.
pub(crate) fn standardized(x: Tensor<'_>) -> Tensor<'_> {
    let channels = x.shape().paired_channels();
    let neutral = x.tape().constant(Shape::vectors(1, channels), &vec![0.0; channels]);
    x.normalize(Statistics::Instance, neutral)
}

/// How SPADE fills a filter that has no spectral norm: Xavier's normal form, with a gain of 0.02.
pub(crate) fn xavier(filter: Shape) -> Init {
    let fans = filter.rows.capacity() * filter.height * (filter.width + filter.channels);
    Init::Normal { deviation: 0.02 * (2.0 / fans as f32).sqrt() }
}

/// `net`, whose layer will find a filter of this shape that starts from `init`.
pub(crate) fn filled<'t>(net: Scope<'t>, filter: Shape, init: Init) -> Scope<'t> {
    net.parameter("weight", filter, init);
    net
}

/// For spectral norm on the host.
#[cfg(feature = "train")]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>() as f32
}
