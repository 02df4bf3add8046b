//! The discriminator of pix2pixHD (Wang and others, 2018), which SPADE and Grid2Im train against:
//! one PatchGAN on the picture, and one on each of its halvings.

use serde::{Deserialize, Serialize};

use super::adversarial::Judgement;
use super::layers::{filled, standardized};
use crate::autograd::{Convolution, Pooling, Shape, Tensor};
use crate::error::{Result, ensure};
use crate::family::ensure_widths;
use crate::nn::{Init, Scope};

/// The shape of a multi-scale patch discriminator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MultiScaleDiscriminator {
    /// The channels of the first layer. They double in each further one, up to eight times as many.
    pub width: usize,
    /// The layers of stride 2. One of stride 1 follows them, and then the scores.
    pub halvings: usize,
    /// How many sizes of the picture are judged.
    pub scales: usize,
    /// Whether the layers between the first and the last have spectral norm.
    pub spectral: bool,
}

const fn window(stride: usize) -> Convolution {
    Convolution { kernel: 4, stride, padding: 2 }
}

fn halved(x: Tensor<'_>) -> Tensor<'_> {
    x.pool(Pooling::MeanInside, Convolution { kernel: 3, stride: 2, padding: 1 })
}

impl MultiScaleDiscriminator {
    pub(crate) fn validate(&self) -> Result<()> {
        ensure_widths("width", &[self.width])?;
        ensure((1..=6).contains(&self.halvings), "halvings", "from 1 to 6")?;
        ensure((1..=4).contains(&self.scales), "scales", "from 1 to 4")
    }

    /// Judges each batch of `pictures`, with the channels of `condition` beside its own. `init`
    /// fills the filters that have no spectral norm.
    pub(crate) fn judge<'t, const N: usize>(
        &self,
        net: &Scope<'t>,
        init: fn(Shape) -> Init,
        mut condition: Option<Tensor<'t>>,
        mut pictures: [Tensor<'t>; N],
    ) -> [Judgement<'t>; N] {
        let mut judgements = [(); N].map(|()| Judgement::default());
        for scale in 0..self.scales {
            let net = net.at(scale);
            let channels = |x: Tensor| x.shape().channels;
            let joined = condition.map_or(0, channels) + channels(pictures[0]);
            let first = |name, x| {
                let filter = |inputs| Shape::new(4, 4, inputs, self.width);
                filled(net.at(name), filter(channels(x)), init(filter(joined)))
            };
            // The condition's share of the first layer serves all pictures, and passes no gradient.
            let given = condition
                .map(|x| first("condition", x).conv_without_bias(x, self.width, window(2)));
            for (judgement, x) in judgements.iter_mut().zip(pictures) {
                let own = first("picture", x).conv(x, self.width, window(2));
                let x = given.map_or(own, |given| own + given).leaky_relu();
                self.judge_patches(&net, init, x, judgement);
            }
            (condition, pictures) = (condition.map(halved), pictures.map(halved));
        }
        judgements
    }

    /// One PatchGAN, from its first map on.
    fn judge_patches<'t>(
        &self,
        net: &Scope<'t>,
        init: fn(Shape) -> Init,
        mut x: Tensor<'t>,
        judgement: &mut Judgement<'t>,
    ) {
        let plain = |net, x: Tensor, width| {
            let filter = Shape::new(4, 4, x.shape().channels, width);
            filled(net, filter, init(filter))
        };
        judgement.features.push(x);
        for depth in 1..=self.halvings {
            let (net, width) = (net.at(depth), self.width << depth.min(3));
            let net = if self.spectral { net.spectral(1.0) } else { plain(net, x, width) };
            let stride = if depth < self.halvings { 2 } else { 1 };
            x = standardized(net.conv_without_bias(x, width, window(stride))).leaky_relu();
            judgement.features.push(x);
        }
        judgement.scores.push(plain(net.at("score"), x, 1).conv(x, 1, window(1)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::Tape;
    use crate::models::shared::layers::xavier;
    use crate::nn::{Mode, Weights};

    #[test]
    fn spades_has_the_published_sides_and_parameters() -> Result<()> {
        let (tape, weights) = (Tape::new(), Weights::random(0));
        let [labels, picture] = [184, 3].map(|width| tape.input(Shape::new(1, 256, 256, width)));
        let net = weights.scope(&tape, Mode::Training);
        let published =
            MultiScaleDiscriminator { width: 64, halvings: 3, scales: 2, spectral: true };
        let [Judgement { features, scores }] =
            published.judge(&net, xavier, Some(labels), [picture]);
        tape.check()?;

        let sides: Vec<_> = features.iter().chain(&scores).map(|map| map.shape().width).collect();
        assert_eq!(sides, [129, 65, 33, 34, 65, 33, 17, 18, 35, 19]);
        let learned = weights.arrays()?.into_iter().filter(|(name, _)| !name.ends_with(".u"));
        assert_eq!(learned.map(|(_, array)| array.values.len()).sum::<usize>(), 5_904_514);
        Ok(())
    }
}
