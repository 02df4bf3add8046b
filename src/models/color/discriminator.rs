//! COLoR's discriminator, which sees the two layouts and classes of an edge.

use serde::{Deserialize, Serialize};

use super::coordinates::coordinates;
use crate::autograd::{Convolution, Indices, Tensor};
use crate::error::Result;
use crate::family::{ensure_gain, ensure_widths};
use crate::nn::Scope;
use crate::scene::Relation;

/// The shape of the discriminator that trains a layout network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PairDiscriminator {
    /// The channels of each halving, down to 4x4. The last repeats as needed.
    pub widths: Vec<usize>,
    /// The width of the dense layer after them.
    pub hidden: usize,
    /// Whether the first layer sees x and y channels.
    pub coordinates: bool,
    /// Files of 0.6.0 name it. See [`migrate`](Self::migrate).
    #[serde(default, skip_serializing)]
    pub(super) classes_at_every_layer: bool,
    /// The largest singular value of each layer. At 1 the signal fades, and the judge is lenient.
    pub gain: f32,
}

/// Which layouts to judge together, and what they are layouts of.
#[derive(Clone, Copy)]
pub(crate) struct Pairs<'t> {
    pub object_classes: Indices<'t>,
    pub classes: usize,
    /// Each edge's subject and object.
    pub ends: Indices<'t>,
}

/// The discriminator's logits for each edge.
pub(crate) struct Judgement<'t> {
    pub real: Tensor<'t>,
    pub relation: Tensor<'t>,
}

impl PairDiscriminator {
    pub(crate) fn validate(&self) -> Result<()> {
        ensure_gain(self.gain)?;
        ensure_widths("discriminator.widths", &self.widths)?;
        ensure_widths("discriminator.hidden", &[self.hidden])
    }

    /// In 0.6.0, layers that were told the classes kept their biases in the layers that told them.
    pub(super) fn migrate(name: String) -> String {
        match name.strip_suffix(".class.bias") {
            Some(layer) if name.starts_with("discriminator/") => format!("{layer}.bias"),
            _ => name,
        }
    }

    /// Judges two sets of layouts for the same pairs, which share all that does not depend on them.
    pub(crate) fn judge<'t>(
        &self,
        net: &Scope<'t>,
        layouts: [Tensor<'t>; 2],
        pairs: Pairs<'t>,
    ) -> [Judgement<'t>; 2] {
        let layer = |net: Scope<'t>, xs: [Tensor<'t>; 2], width, convolution, sees_place: bool| {
            // The offset carries the layer's bias.
            let offset =
                sees_place.then(|| net.at("place").conv(coordinates(xs[0]), width, convolution));
            xs.map(|x| match offset {
                Some(offset) => {
                    net.spectral(self.gain).conv_without_bias(x, width, convolution) + offset
                }
                None => net.spectral(self.gain).conv(x, width, convolution),
            })
            .map(Tensor::leaky_relu)
        };

        let codes = net.at("code").embedding(pairs.object_classes, pairs.classes, 3);
        let mut xs = layouts.map(|layouts| layouts.paint(codes, pairs.ends));
        for depth in 0..xs[0].shape().width.ilog2().saturating_sub(2) as usize {
            let width = self.widths[depth.min(self.widths.len() - 1)];
            xs = layer(
                net.at(depth),
                xs,
                width,
                Convolution::HALVING,
                self.coordinates && depth == 0,
            );
        }
        let hidden = layer(
            net.at("hidden"),
            xs.map(Tensor::flatten),
            self.hidden,
            Convolution::POINTWISE,
            false,
        );
        hidden.map(|hidden| Judgement {
            real: net.at("real").dense(hidden, 1),
            relation: net.at("relation").dense(hidden, Relation::ALL.len()),
        })
    }
}
