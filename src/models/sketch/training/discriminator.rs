//! The inker's discriminator, which judges patches of a whole layout.

use serde::{Deserialize, Serialize};

use crate::autograd::{Convolution, Groups, Indices, Tensor};
use crate::error::{Result, ensure};
use crate::family::{ensure_gain, ensure_widths};
use crate::nn::Scope;

/// The shape of the discriminator that trains a sketching model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SceneDiscriminator {
    /// The channels of each halving, at most four. Each gives a map of scores.
    pub widths: Vec<usize>,
    /// The largest singular value of each layer. At 1 the signal fades, and the judge is lenient.
    pub gain: f32,
}

const CLASS_WIDTH: usize = 8;

impl SceneDiscriminator {
    pub(crate) fn validate(&self) -> Result<()> {
        ensure_gain(self.gain)?;
        ensure_widths("discriminator.widths", &self.widths)?;
        ensure(self.widths.len() <= 4, "discriminator.widths", "at most four")
    }

    /// The maps of scores for `count` scenes, from their objects' planes.
    pub(crate) fn judge<'t>(
        &self,
        net: &Scope<'t>,
        planes: Tensor<'t>,
        (object_classes, classes): (Indices<'t>, usize),
        (scenes, count): (Groups<'t>, usize),
    ) -> Vec<Tensor<'t>> {
        let colors = net.at("class").embedding(object_classes, classes, CLASS_WIDTH);
        let mut x = planes.compose(colors, scenes, count);
        let layer = |(depth, &width)| {
            let net = net.at(depth);
            x = net.spectral(self.gain).conv(x, width, Convolution::HALVING).leaky_relu();
            net.at("score").conv(x, 1, Convolution::same(3))
        };
        self.widths.iter().enumerate().map(layer).collect()
    }
}
