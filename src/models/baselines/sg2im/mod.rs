//! SG2Im's picture network: the cascaded refinement network of Chen and Koltun (2017).

pub(crate) mod import;
mod settings;

use super::BaselineArchitecture;
use crate::autograd::{Convolution, Indices, Tensor};
use crate::models::shared::graph_network::HE_GAIN;
use crate::nn::Scope;

impl BaselineArchitecture {
    pub(super) fn cascaded_refinement<'t>(
        &self,
        net: &Scope<'t>,
        mut layouts: Tensor<'t>,
        keys: Indices<'t>,
    ) -> Tensor<'t> {
        if self.noise > 0 {
            layouts = layouts.join(keys.noise(0, self.size, self.size, self.noise));
        }
        let mut pyramid = vec![layouts];
        for finer in 0..self.widths.len() - 1 {
            pyramid.push(pyramid[finer].average_pool(2));
        }

        let net = net.with_gain(HE_GAIN);
        let mut features: Option<Tensor> = None;
        for (stage, (&layouts, &width)) in pyramid.iter().rev().zip(&self.widths).enumerate() {
            let joined = features.map_or(layouts, |x| layouts.join(x.upsample_nearest(2)));
            features = Some((0..2).fold(joined, |x, layer| {
                let net = net.at(stage).at(layer);
                let x = net.at("conv").conv(x, width, Convolution::same(3));
                net.at("norm").batch_norm(x).leaky_relu()
            }));
        }
        let x = features.unwrap_or(layouts);
        let x = net.at("hidden").conv(x, x.shape().channels, Convolution::same(3)).leaky_relu();
        net.at("color").with_gain(1.0).dense(x, 3)
    }
}
