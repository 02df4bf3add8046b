//! The small renderer: a style vector grows into a picture, steered at every stage by SPADE.

use serde::{Deserialize, Serialize};

use super::inputs::PictureInputs;
use crate::autograd::{Convolution, Tensor};
use crate::error::{Result, ensure};
use crate::family::{Architecture, Bundle, ensure_size, ensure_widths};
use crate::models::shared::BUNDLED_RENDERERS;
use crate::nn::Scope;

/// The shape of a renderer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RendererArchitecture {
    /// The picture's side: a power of two from 32 to 256.
    pub size: usize,
    /// The values in the style vector.
    pub style: usize,
    /// The channels of SPADE's hidden map.
    pub embedding: usize,
    /// The channels of each stage, from the 8x8 one on. The last repeats as needed.
    pub widths: Vec<usize>,
    /// The SPADE layers and convolutions in each stage.
    pub layers_per_stage: usize,
    /// The style vector's deviation when painting, from 0 to 1. Training always draws it at 1, which
    /// is the default. Below that the extreme styles, which training seldom saw, are rarer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub style_spread: Option<f32>,
}

impl Architecture for RendererArchitecture {
    const KIND: &str = "renderer";
    const BUNDLED: Bundle = BUNDLED_RENDERERS;

    fn size(&self) -> usize {
        self.size
    }

    fn set_size(&mut self, size: usize) {
        self.size = size;
    }

    fn validate(&self) -> Result<()> {
        ensure_size(self.size)?;
        ensure_widths("style", &[self.style])?;
        ensure_widths("embedding", &[self.embedding])?;
        ensure_widths("widths", &self.widths)?;
        let is_share = |spread| (0.0..=1.0).contains(&spread);
        ensure(self.style_spread.is_none_or(is_share), "style_spread", "from 0 to 1")?;
        ensure((1..=4).contains(&self.layers_per_stage), "layers_per_stage", "from 1 to 4")
    }

    fn declare_weights(&self, net: &Scope, classes: usize) {
        self.pictures(net, &PictureInputs::new(net.tape(), 1, classes, self));
    }
}

/// A quad of noise costs no more than one channel of it.
const NOISE_CHANNELS: usize = 4;

impl RendererArchitecture {
    /// The side of each stage.
    pub(super) fn sides(&self) -> impl Iterator<Item = usize> + use<> {
        (3..=self.size.ilog2()).map(|exponent| 1 << exponent)
    }

    /// The network to train from a model of the `initial` one: that, with this one's style spread.
    #[cfg(feature = "train")]
    pub(crate) fn continuing(&self, initial: &Self) -> Self {
        Self { style_spread: self.style_spread.or(initial.style_spread), ..initial.clone() }
    }

    /// Pictures for users, with red, green and blue from -1 to 1.
    pub(crate) fn pictures<'t>(&self, net: &Scope<'t>, inputs: &PictureInputs<'t>) -> Tensor<'t> {
        self.grow(net, inputs, self.style_spread.unwrap_or(1.0)).tanh()
    }

    /// Pictures for training, in every style, before `tanh` bounds them.
    #[cfg(feature = "train")]
    pub(crate) fn logits<'t>(&self, net: &Scope<'t>, inputs: &PictureInputs<'t>) -> Tensor<'t> {
        self.grow(net, inputs, 1.0)
    }

    fn grow<'t>(&self, net: &Scope<'t>, inputs: &PictureInputs<'t>, spread: f32) -> Tensor<'t> {
        let style = inputs.keys.noise(0, 1, 1, self.style) * spread;
        let mut x =
            net.at("stem").dense(style, 4 * 4 * self.widths[0]).reshape(4, 4, self.widths[0]);
        let mut colors: Option<Tensor> = None;

        for (stage, (side, &tokens)) in self.sides().zip(&inputs.tokens).enumerate() {
            let net = net.at(format_args!("stage{stage}"));
            let width = self.widths[stage.min(self.widths.len() - 1)];
            // The ReLU goes on the table, which is far smaller than the map.
            let hidden =
                net.at("token").table(inputs.token_kinds, self.embedding).relu().gather(tokens);
            let grain = inputs.keys.noise(1 + stage, side, side, NOISE_CHANNELS);
            let grain = net.at("grain").with_gain(0.1).linear(grain, x.shape().channels);
            x = x.upsample_nearest(2) + grain;
            for layer in 0..self.layers_per_stage {
                let net = net.at(layer);
                let modulated = net.at("spade").spade(x, hidden, Some(style)).leaky_relu();
                x = net.at("conv").conv(modulated, width, Convolution::same(3));
            }
            let coarser = colors.map(Tensor::upsample_bilinear);
            let own = net.at("color").dense(x, 3);
            colors = Some(coarser.map_or(own, |coarser| own + coarser));
        }
        colors.unwrap_or(x)
    }
}
