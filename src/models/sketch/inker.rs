//! The network that turns sketches into layouts.

use super::{InkerInputs, Sketch, SketchArchitecture};
use crate::autograd::{Convolution, Indices, Tensor};
use crate::models::shared::layers::pair_layer;
use crate::nn::Scope;

/// The side of the first block.
const FIRST_SIDE: usize = 16;
/// From this side on, blocks are pointwise: shapes are settled, and each tap is dear.
const FINE_SIDE: usize = 64;
/// It lets logits grow as fast as training needs them to.
const LOGIT_GAIN: f32 = 3.0;

impl SketchArchitecture {
    /// One-channel images of the objects' logits, before the smooth doublings. Each block adds its
    /// own corrections to the logits of the sketches themselves.
    pub(crate) fn ink<'t>(
        &self,
        net: &Scope<'t>,
        inputs: &InkerInputs<'t>,
        classes: usize,
    ) -> Tensor<'t> {
        let (net, objects) = (net.at("inker"), inputs.objects);
        let codes = objects.codes.floats();
        let stencils = Sketch::decoded(codes, Sketch::STENCIL);
        let known = net.at("input").dense(codes, self.embedding)
            + net.at("class").embedding(objects.classes, classes, self.embedding);
        let styles = net.at("style").dense(known.relu(), self.embedding).relu();

        let block = |index: usize, coarser: Option<Tensor<'t>>| {
            let (net, side) = (net.at(index), FIRST_SIDE << index);
            let window = Convolution::same(if side < FINE_SIDE { 3 } else { 1 });
            let width = self.widths[index.min(self.widths.len() - 1)];
            let guided =
                net.at("guides").conv_without_bias(stencils.stencil_guides(side), width, window)
                    + net.at("noise").linear(self.grain(inputs.keys, side), width)
                    + net.at("style").dense(styles, width);
            let q = coarser.map_or(guided, |x| {
                net.at("enlarge").conv_transposed(x, width, Convolution::HALVING) + guided
            });
            let x = pair_layer(&net, q.leaky_relu(), window, objects.scenes, objects.partners)
                .leaky_relu();
            (x, net.at("logit").conv_without_bias(x, 1, Convolution::same(3)))
        };
        let doublings = (self.unsmoothed_size() / FIRST_SIDE).ilog2() as usize;
        let (_, corrections) = (1..=doublings).fold(block(0, None), |(x, coarser), index| {
            let (x, finer) = block(index, Some(x));
            (x, finer + coarser.upsample_bilinear())
        });
        corrections * LOGIT_GAIN + stencils.stencil_logits(self.unsmoothed_size())
    }

    /// Noise for each pixel, which roughens borders, and for each column, which makes uprights.
    fn grain<'t>(&self, keys: Indices<'t>, side: usize) -> Tensor<'t> {
        let columns = keys.noise(side + 1, 1, side, self.noise).resize(side, side);
        keys.noise(side, side, side, self.noise).join(columns)
    }

    fn unsmoothed_size(&self) -> usize {
        self.size >> self.smooth_doublings
    }

    pub(super) fn can_sketch(&self) -> bool {
        self.unsmoothed_size() >= FIRST_SIDE
    }
}
