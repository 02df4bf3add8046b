//! Grid2Im's appearance vectors, and its picture network: the global generator of pix2pixHD (Wang
//! and others, 2018).

use super::BaselineArchitecture;
use super::discriminators::{STRIDED, trunk};
use super::inputs::SceneInputs;
use crate::autograd::{Convolution, Shape, Tensor};
use crate::models::shared::layers::standardized;
use crate::nn::{Init, Scope};

/// How far an archetype moves towards the mean of each batch that has its class.
const ARCHETYPE_RATE: f32 = 0.1;

impl BaselineArchitecture {
    /// What the object in each crop looks like.
    pub(super) fn appearances<'t>(&self, net: &Scope<'t>, crops: Tensor<'t>) -> Tensor<'t> {
        let net = net.at("appearance");
        let x = trunk(&net, crops, &self.appearance_widths).global_average();
        let x = net.at("summary").dense(x, self.mask_width);
        let x = net.at("hidden").dense(x, 2 * self.appearance).relu();
        net.at("vector").dense(x, self.appearance).relu()
    }

    /// The mean appearance of each class.
    pub(super) fn archetypes<'t>(&self, net: &Scope<'t>, inputs: &SceneInputs<'t>) -> Tensor<'t> {
        net.state("archetypes", Shape::vectors(inputs.class_count + 1, self.appearance), Init::Zero)
    }

    /// Keeps the archetypes as a running mean, as batch norm does its moments.
    pub(super) fn track_archetypes<'t>(
        &self,
        net: &Scope<'t>,
        inputs: &SceneInputs<'t>,
        appearances: Tensor<'t>,
    ) {
        let stored = self.archetypes(net, inputs);
        let old = stored.apart_from(stored);
        let offsets = appearances + old.gather(inputs.classes) * -1.0;
        stored
            .assign(offsets.scatter_mean(inputs.classes, old.shape().rows) * ARCHETYPE_RATE + old);
    }

    pub(super) fn global_generator<'t>(&self, net: &Scope<'t>, layouts: Tensor<'t>) -> Tensor<'t> {
        let first = reflected(&net.at("first"), layouts, self.widths[0], self.outer_kernel);
        let mut x = standardized(first).relu();
        for (stage, &width) in self.widths.iter().enumerate().skip(1) {
            x = standardized(net.at("down").at(stage).conv_without_bias(x, width, STRIDED)).relu();
        }
        for block in 0..self.residual_blocks {
            let net = net.at("block").at(block);
            let layer = |index, x: Tensor<'t>| {
                standardized(reflected(&net.at(index), x, x.shape().channels, 3))
            };
            x = x + layer(1, layer(0, x).relu());
        }
        for (stage, &width) in self.widths.iter().enumerate().rev().skip(1) {
            let doubled = net.at("up").at(stage).conv_transposed_padded(x, width, STRIDED, 1);
            x = standardized(doubled).relu();
        }
        let (x, unpadded) = mirrored(x, self.outer_kernel);
        net.at("color").conv(x, 3, unpadded).tanh()
    }
}

/// A convolution that keeps the size by reflection. The norm that follows would cancel a bias.
fn reflected<'t>(net: &Scope<'t>, x: Tensor<'t>, width: usize, kernel: usize) -> Tensor<'t> {
    let (x, unpadded) = mirrored(x, kernel);
    net.conv_without_bias(x, width, unpadded)
}

/// Images with a reflected margin, and the convolution that uses it up.
fn mirrored(x: Tensor<'_>, kernel: usize) -> (Tensor<'_>, Convolution) {
    (x.pad_reflect(kernel / 2), Convolution { padding: 0, ..Convolution::same(kernel) })
}
