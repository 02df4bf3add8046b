//! COLoR's generator: from a scene graph to one soft layout for each object.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Norms;
use super::coordinates::coordinates;
use crate::autograd::{Convolution, Tensor};
use crate::error::{Result, ensure};
use crate::family::{Architecture, Bundle, ensure_kind, ensure_size, ensure_widths};
use crate::models::shared::graph_batch::{Capacity, GraphInputs, LINK_KINDS, Pairing};
use crate::models::shared::graph_network::{HE_GAIN, graph_layer};
use crate::models::shared::layers::{pair_layer, smoothed};
use crate::models::shared::{BUNDLED_LAYOUTS, LAYOUT_KIND};
use crate::nn::Scope;

/// The shape of COLoR's generator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LayoutArchitecture {
    /// The layout's side: a power of two from 32 to 256.
    pub size: usize,
    /// The width of a node's or an edge's vector.
    pub embedding: usize,
    /// The number of graph convolutions.
    pub graph_layers: usize,
    /// Their hidden width.
    pub graph_hidden: usize,
    /// Whether they are residual, with layer norm, and see each object's noise.
    pub residual_graph: bool,
    /// The noise values of each object.
    pub noise: usize,
    /// The channels of each refinement block, from the coarsest on. The last repeats as needed.
    pub widths: Vec<usize>,
    /// How many of the last doublings enlarge the logits bilinearly, in place of a block.
    pub smooth_doublings: usize,
    /// Whether the blocks see x and y channels.
    pub coordinates: bool,
    /// How many random partners each object has in each block. Without it, all others.
    pub partners: Option<usize>,
    /// How logits become layouts.
    pub output: Output,
}

/// The last layer of a layout network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Output {
    /// Each object by itself, as in the paper.
    Sigmoid,
    /// Across the scene's objects, so that their layouts sum to one.
    Softmax,
}

impl Architecture for LayoutArchitecture {
    const KIND: &str = LAYOUT_KIND;
    const BUNDLED: Bundle = BUNDLED_LAYOUTS;

    fn recognise(kind: &str, settings: &Value) -> Result<(), String> {
        ensure_kind(kind, LAYOUT_KIND)?;
        let problem = "it holds a sketching model, whose recipes are based on `sketch`";
        settings["sketch_steps"].is_null().then_some(()).ok_or_else(|| problem.into())
    }

    fn size(&self) -> usize {
        self.size
    }

    fn set_size(&mut self, size: usize) {
        self.size = size;
    }

    fn validate(&self) -> Result<()> {
        ensure_size(self.size)?;
        ensure_widths("embedding", &[self.embedding])?;
        ensure_widths("graph_hidden", &[self.graph_hidden])?;
        ensure_widths("noise", &[self.noise])?;
        ensure_widths("widths", &self.widths)?;
        ensure(self.graph_layers <= 32, "graph_layers", "at most 32")?;
        ensure(self.smooth_doublings <= 3, "smooth_doublings", "at most 3")?;
        ensure(self.partners != Some(0), "partners", "at least 1")
    }

    fn declare_weights(&self, net: &Scope, classes: usize) {
        let capacity = Capacity { graphs: 1, objects: 1, edges: 1 };
        self.layouts(net, &GraphInputs::new(net.tape(), capacity, self), classes, Norms::Layers);
    }
}

impl From<&LayoutArchitecture> for Pairing {
    fn from(architecture: &LayoutArchitecture) -> Self {
        let sampled = architecture.partners;
        Self { sets: if sampled.is_some() { architecture.blocks() } else { 1 }, sampled }
    }
}

impl LayoutArchitecture {
    /// The side of the last block.
    pub(super) fn unsmoothed_size(&self) -> usize {
        self.size >> self.smooth_doublings
    }

    fn blocks(&self) -> usize {
        self.unsmoothed_size().ilog2() as usize - 1
    }

    fn width(&self, block: usize) -> usize {
        self.widths[block.min(self.widths.len() - 1)]
    }

    /// The objects' soft layouts, as planes.
    pub(super) fn layouts<'t>(
        &self,
        net: &Scope<'t>,
        graph: &GraphInputs<'t>,
        classes: usize,
        norms: Norms,
    ) -> Tensor<'t> {
        let noise = graph.node_keys.noise(0, 1, 1, self.noise);
        let nodes = self.graph_network(&net.at("graph"), graph, classes, noise);

        let mut x = nodes.gather(graph.object_nodes);
        for block in 0..self.blocks() {
            let net = net.at(format_args!("block{block}"));
            let width = self.width(block);
            let enlarged = match block {
                0 => stem(&net, x, noise.gather(graph.object_nodes), width),
                _ => self.double(&net, x, width),
            };
            let q = match norms {
                Norms::Layers => net.at("norm").batch_norm(enlarged).relu(),
                Norms::Folded => (enlarged + net.at("norm").bias(width)).relu(),
            };
            let partners = graph.partners[block % graph.partners.len()];
            x = pair_layer(&net, q, Convolution::same(3), graph.scenes, partners).relu();
        }

        let logits =
            smoothed(net.at("logit").conv(x, 1, Convolution::same(3)), self.smooth_doublings);
        match self.output {
            Output::Sigmoid => logits.sigmoid(),
            Output::Softmax => logits.softmax_across(graph.scenes),
        }
    }

    /// A vector for each node, which knows of the whole graph.
    fn graph_network<'t>(
        &self,
        net: &Scope<'t>,
        graph: &GraphInputs<'t>,
        classes: usize,
        noise: Tensor<'t>,
    ) -> Tensor<'t> {
        let mut nodes = net.at("class").embedding(graph.node_classes, classes + 1, self.embedding);
        let mut links = net.at("relation").embedding(graph.link_kinds, LINK_KINDS, self.embedding);
        if self.residual_graph {
            nodes = nodes + net.at("noise").linear(noise, self.embedding);
        }
        for layer in 0..self.graph_layers {
            let net = net.at(layer).with_gain(HE_GAIN);
            let [new_nodes, new_links] =
                graph_layer(&net, graph, [nodes, links], self.embedding, self.graph_hidden);
            (nodes, links) = if self.residual_graph {
                ((nodes + new_nodes).layer_norm(), (links + new_links).layer_norm())
            } else {
                (new_nodes.relu(), new_links.relu())
            };
        }
        nodes
    }

    fn double<'t>(&self, net: &Scope<'t>, x: Tensor<'t>, width: usize) -> Tensor<'t> {
        let enlarge = |name, x| net.at(name).conv_transposed(x, width, Convolution::HALVING);
        if self.coordinates {
            let place = enlarge("place", coordinates(x));
            return enlarge("enlarge", x) + place;
        }
        enlarge("enlarge", x)
    }
}

/// The 4x4 transposed convolution of a 1x1 image, which is a dense layer.
fn stem<'t>(net: &Scope<'t>, vectors: Tensor<'t>, noise: Tensor<'t>, width: usize) -> Tensor<'t> {
    let values = 4 * 4 * width;
    (net.at("noise").linear(noise, values) + net.at("enlarge").linear(vectors, values))
        .reshape(4, 4, width)
}
