//! What the baselines share: from a scene graph to each member's vector, box and mask.

use super::inputs::SceneInputs;
use super::{Baseline, BaselineArchitecture};
use crate::autograd::{Convolution, Tensor};
use crate::models::shared::graph_batch::LINK_KINDS;
use crate::models::shared::graph_network::{HE_GAIN, graph_layer};
use crate::nn::Scope;

pub(super) struct Objects<'t> {
    pub vectors: Tensor<'t>,
    /// The boxes before their ReLU, which would leave a negative corner without a gradient.
    pub corners: Tensor<'t>,
    pub mask_logits: Tensor<'t>,
}

impl<'t> Objects<'t> {
    /// Left, top, right and bottom, as shares of the picture's side.
    pub fn boxes(&self) -> Tensor<'t> {
        self.corners.relu()
    }

    pub fn masks(&self) -> Tensor<'t> {
        self.mask_logits.sigmoid()
    }
}

impl BaselineArchitecture {
    pub(super) fn objects<'t>(&self, net: &Scope<'t>, inputs: &SceneInputs<'t>) -> Objects<'t> {
        let vectors = self.graph_network(&net.at("graph"), inputs).gather(inputs.nodes);
        let hidden = net.at("box").at("hidden").dense(vectors, self.graph_hidden).relu();
        let corners = net.at("box").at("corners").dense(hidden, 4);
        let seeds = if self.kind == Baseline::Grid2im && self.noise > 0 {
            vectors.join(inputs.graph.node_keys.noise(0, 1, 1, self.noise).gather(inputs.nodes))
        } else {
            vectors
        };
        Objects { vectors, corners, mask_logits: self.mask_network(&net.at("mask"), seeds) }
    }

    /// What fills each member's mask when there is no photo to look at.
    pub(super) fn usual_vectors<'t>(
        &self,
        net: &Scope<'t>,
        inputs: &SceneInputs<'t>,
        objects: &Objects<'t>,
    ) -> Tensor<'t> {
        match self.kind {
            Baseline::Sg2im => objects.vectors,
            Baseline::Grid2im => {
                inputs.one_hot.floats().join(self.archetypes(net, inputs).gather(inputs.classes))
            }
        }
    }

    fn graph_network<'t>(&self, net: &Scope<'t>, inputs: &SceneInputs<'t>) -> Tensor<'t> {
        let (graph, width) = (&inputs.graph, self.embedding);
        let mut nodes =
            net.at("class").embedding(graph.node_classes, inputs.class_count + 1, width);
        if self.kind == Baseline::Grid2im {
            nodes = nodes.join(inputs.attributes.floats());
        }
        let links = net.at("relation").embedding(graph.link_kinds, LINK_KINDS, width);
        let [nodes, _] = (0..self.graph_layers).fold([nodes, links], |vectors, layer| {
            let net = net.at(layer).with_gain(HE_GAIN);
            graph_layer(&net, graph, vectors, width, self.graph_hidden).map(Tensor::relu)
        });
        nodes
    }

    fn mask_network<'t>(&self, net: &Scope<'t>, seeds: Tensor<'t>) -> Tensor<'t> {
        let x = (0..self.mask_size.ilog2()).fold(seeds, |x, stage| {
            let net = net.at(stage);
            let conv = |x| net.at("conv").conv(x, self.mask_width, Convolution::same(3));
            let norm = |x| net.at("norm").batch_norm(x);
            match self.kind {
                Baseline::Sg2im => conv(norm(x.upsample_nearest(2))).relu(),
                Baseline::Grid2im => norm(conv(x.upsample_nearest(2))).relu(),
            }
        });
        net.at("logit").dense(x, 1)
    }
}
