//! The small renderer's discriminator, which judges each patch as an example of its own class.

use serde::{Deserialize, Serialize};

use super::PictureInputs;
use super::model::{ensure_gain, ensure_widths};
use crate::autograd::{Convolution, Tensor};
use crate::error::{Result, ensure};
use crate::nn::Scope;

/// The shape of the discriminator that trains a renderer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PatchDiscriminator {
    /// The channels of each halving, down to 8x8. The last repeats as needed.
    pub widths: Vec<usize>,
    /// How many of the coarsest maps give scores.
    pub scored_maps: usize,
    /// The largest singular value of each layer. At 1 the signal fades, and the judge is lenient.
    pub gain: f32,
}

pub(crate) struct Judgement<'t> {
    pub features: Vec<Tensor<'t>>,
    pub scores: Vec<Tensor<'t>>,
}

impl PatchDiscriminator {
    pub(crate) fn validate(&self) -> Result<()> {
        ensure_gain(self.gain)?;
        ensure_widths("discriminator.widths", &self.widths)?;
        ensure(self.scored_maps > 0, "discriminator.scored_maps", "at least 1")
    }

    pub(crate) fn judge<'t>(
        &self,
        net: &Scope<'t>,
        pictures: Tensor<'t>,
        inputs: &PictureInputs<'t>,
    ) -> Judgement<'t> {
        let mut judgement = Judgement { features: Vec::new(), scores: Vec::new() };
        let mut x = pictures;
        for (depth, (level, &tokens)) in inputs.tokens.iter().enumerate().rev().skip(1).enumerate()
        {
            let net = net.at(depth);
            let width = self.widths[depth.min(self.widths.len() - 1)];
            x = net.spectral(self.gain).conv(x, width, Convolution::HALVING).leaky_relu();
            judgement.features.push(x);
            if level < self.scored_maps {
                // A rare class leans on the score that all classes share.
                let own = net.at("own").dense(x, inputs.token_kinds).pick(tokens);
                judgement.scores.push(net.at("common").linear(x, 1) + own);
            }
        }
        judgement
    }
}
