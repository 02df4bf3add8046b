//! Layers that several families have.

use crate::autograd::{Convolution, Groups, Indices, Shape, Statistics, Tensor};
use crate::nn::{Init, Scope};

/// Adds to each object the mean message from its pairs, in each of its two roles.
///
/// The paper convolves each concatenated pair twice. The first convolution is a sum of one for each
/// member, and the second commutes with the mean, so both run once for each object.
pub(crate) fn pair_layer<'t>(
    net: &Scope<'t>,
    q: Tensor<'t>,
    window: Convolution,
    scenes: Groups<'t>,
    partners: Indices<'t>,
) -> Tensor<'t> {
    let width = q.shape().channels;
    let halves = net.at("pair").conv(q, width.next_multiple_of(8), window);
    let hidden = halves.pair_mean(scenes, partners);
    q + net.at("message").conv_without_bias(hidden, width, window)
}

/// One-channel logits as planes, after so many bilinear doublings.
pub(crate) fn smoothed(logits: Tensor<'_>, doublings: usize) -> Tensor<'_> {
    (0..doublings).fold(logits, |x, _| x.upsample_bilinear()).to_planes()
}

/// Instance normalisation with no learned scale or shift.
pub(crate) fn standardized(x: Tensor<'_>) -> Tensor<'_> {
    let channels = x.shape().paired_channels();
    let neutral = x.tape().constant(Shape::vectors(1, channels), &vec![0.0; channels]);
    x.normalize(Statistics::Instance, neutral)
}

/// `net`, whose layer will find a filter of this shape that starts from `init`.
pub(crate) fn filled<'t>(net: Scope<'t>, filter: Shape, init: Init) -> Scope<'t> {
    net.parameter("weight", filter, init);
    net
}

/// How SPADE fills a filter that has no spectral norm: Xavier's normal form, with a gain of 0.02.
pub(crate) fn xavier(filter: Shape) -> Init {
    let fans = filter.rows.capacity() * filter.height * (filter.width + filter.channels);
    Init::Normal { deviation: 0.02 * (2.0 / fans as f32).sqrt() }
}
