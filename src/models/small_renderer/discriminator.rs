//! The small renderer's discriminator, which judges each patch as an example of its own class.

use serde::{Deserialize, Serialize};

use super::inputs::PictureInputs;
use crate::autograd::{Convolution, Tensor};
use crate::error::{Result, ensure};
use crate::family::{ensure_gain, ensure_widths};
use crate::models::shared::adversarial::Judgement;
use crate::nn::Scope;

/// The shape of the discriminator that trains a renderer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PatchDiscriminator {
    /// The channels of each halving, down to 8x8. The last repeats as needed.
    pub widths: Vec<usize>,
    /// How many of the coarsest maps give scores.
    pub scored_maps: usize,
    /// The largest singular value of each layer. At 1 the signal fades, and the judge is lenient.
    pub gain: f32,
    /// The width of small further discriminators on VGG's maps, which know texture from the start.
    /// Zero leaves them out.
    pub vgg_heads: Option<usize>,
    /// The width of others, on standardised maps down to VGG's last. They know whole objects too,
    /// and catch up with a trained renderer within some tens of steps. Zero leaves them out.
    pub deep_heads: Option<usize>,
}

/// How many of VGG's maps serve anything but the [deep heads](PatchDiscriminator::deep_heads).
pub(crate) const SHALLOW_MAPS: usize = 3;

/// Sets how fast a deep head's linear score learns, whatever the width of its map.
const LINEAR_GAIN: f32 = 8.0;

impl PatchDiscriminator {
    /// The widths of the shallow and the deep heads. TOML has no way to unset a key, so 0 is none.
    pub(crate) fn heads(&self) -> [Option<usize>; 2] {
        [self.vgg_heads, self.deep_heads].map(|heads| heads.filter(|&width| width > 0))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        ensure_gain(self.gain)?;
        ensure_widths("discriminator.widths", &self.widths)?;
        let names = ["discriminator.vgg_heads", "discriminator.deep_heads"];
        for (name, width) in names.into_iter().zip(self.heads()) {
            width.map_or(Ok(()), |width| ensure_widths(name, &[width]))?;
        }
        ensure(self.scored_maps > 0, "discriminator.scored_maps", "at least 1")
    }

    /// Judges pictures by their pixels, and by their `perceived` maps if it has heads for them.
    pub(crate) fn judge<'t>(
        &self,
        net: &Scope<'t>,
        pictures: Tensor<'t>,
        perceived: &[Tensor<'t>],
        inputs: &PictureInputs<'t>,
    ) -> Judgement<'t> {
        let layer = |net: &Scope<'t>, x, width, convolution| {
            net.spectral(self.gain).conv(x, width, convolution).leaky_relu()
        };
        let mut judgement = Judgement::default();
        let (mut x, halvings) = (pictures, inputs.tokens.len() - 1);
        for depth in 0..halvings {
            let net = net.at(depth);
            x = layer(&net, x, self.widths[depth.min(self.widths.len() - 1)], Convolution::HALVING);
            judgement.features.push(x);
            if depth + self.scored_maps >= halvings {
                judgement.scores.extend(score(&net, x, inputs));
            }
        }
        let [vgg_heads, deep_heads] = self.heads();
        if let Some(width) = vgg_heads {
            for (index, &map) in perceived.iter().take(SHALLOW_MAPS).enumerate() {
                let net = net.at(format_args!("head{index}"));
                let x = layer(&net.at(0), map, width, Convolution::HALVING);
                judgement.scores.extend(score(
                    &net,
                    layer(&net.at(1), x, width, Convolution::same(3)),
                    inputs,
                ));
            }
        }
        if let Some(width) = deep_heads {
            for (index, map) in perceived.iter().map(|map| map.layer_norm()).enumerate() {
                let net = net.at(format_args!("deep{index}"));
                let x = layer(&net.at(0), map, width, Convolution::POINTWISE);
                let x = layer(&net.at(1), x, width, Convolution::same(3));
                // A linear score finds the difference between the mean maps at once.
                let scale = LINEAR_GAIN / (map.shape().channels as f32).sqrt();
                let linear = net.at("linear").with_gain(0.0).linear(map, 1) * scale;
                judgement.scores.extend(score(&net, x, inputs).map(|score| score + linear));
            }
        }
        judgement
    }
}

/// A score for each position of a map, unless the map is coarser than the coarsest tokens.
fn score<'t>(net: &Scope<'t>, map: Tensor<'t>, inputs: &PictureInputs<'t>) -> Option<Tensor<'t>> {
    let tokens = inputs.tokens.iter().find(|tokens| tokens.shape().width == map.shape().width)?;
    // A rare class leans on the score that all classes share.
    let own = net.at("own").dense(map, inputs.token_kinds).pick(*tokens);
    Some(net.at("common").linear(map, 1) + own)
}
