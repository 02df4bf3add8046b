//! COLoR's generator: from a scene graph to one soft layout for each object.

use serde::{Deserialize, Serialize};

use super::coordinates::coordinates;
use super::model::{ensure_size, ensure_widths};
use super::sketch::{InkerInputs, SketcherInputs};
use super::tracer::TracerInputs;
use super::{Architecture, Capacity, GraphInputs, Norms, Tracer};
use crate::autograd::{Convolution, Groups, Indices, Tensor};
use crate::error::{Result, ensure};
use crate::nn::Scope;

/// The shape of a layout network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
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
    /// With this, the graph network sketches each object's box and coarse mask, in so many steps from
    /// noise, and the blocks ink those sketches. The blocks then start at 16x16, and each has its
    /// own `noise`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sketch_steps: Option<usize>,
    /// With this, a sketching model redraws the borders of what it has inked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tracer: Option<Tracer>,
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
    const KIND: &str = "layout model";
    #[cfg(feature = "bundled")]
    const BUNDLED: &[(&str, &[u8])] = &[
        ("outdoor", include_bytes!("../../assets/outdoor-layout.safetensors")),
        ("coco", include_bytes!("../../assets/coco-layout.safetensors")),
    ];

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
        ensure(self.partners != Some(0), "partners", "at least 1")?;
        let Some(steps) = self.sketch_steps else {
            return ensure(
                self.tracer.is_none(),
                "a generator with a `tracer`",
                "one that sketches",
            );
        };
        self.tracer.iter().try_for_each(Tracer::validate)?;
        ensure((1..=256).contains(&steps), "sketch_steps", "from 1 to 256")?;
        ensure(self.can_sketch(), "smooth_doublings", "few enough to leave a side of 16")?;
        ensure(
            self.residual_graph
                && self.coordinates
                && self.partners.is_none()
                && self.output == Output::Softmax,
            "a generator with `sketch_steps`",
            "residual, with coordinates, all partners and a softmax",
        )
    }

    fn declare_weights(&self, net: &Scope, classes: usize) {
        let capacity = Capacity { graphs: 1, objects: 1, edges: 1 };
        if self.sketch_steps.is_some() {
            self.velocities(net, &SketcherInputs::new(net.tape(), capacity), classes);
            self.ink(net, &InkerInputs::new(net.tape(), capacity), classes);
            if let Some(tracer) = &self.tracer {
                tracer.logits(net, &TracerInputs::new(net.tape(), 1), classes);
            }
        } else {
            self.layouts(
                net,
                &GraphInputs::new(net.tape(), capacity, self),
                classes,
                Norms::Layers,
            );
        }
    }
}

impl LayoutArchitecture {
    /// The side of the last block.
    pub(crate) fn unsmoothed_size(&self) -> usize {
        self.size >> self.smooth_doublings
    }

    fn blocks(&self) -> usize {
        self.unsmoothed_size().ilog2() as usize - 1
    }

    pub(super) fn width(&self, block: usize) -> usize {
        self.widths[block.min(self.widths.len() - 1)]
    }

    pub(super) fn pair_sets(&self) -> usize {
        if self.partners.is_some() { self.blocks() } else { 1 }
    }

    /// The objects' soft layouts, as planes.
    pub(crate) fn layouts<'t>(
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

        let logits = self.smoothed(net.at("logit").conv(x, 1, Convolution::same(3)));
        match self.output {
            Output::Sigmoid => logits.sigmoid(),
            Output::Softmax => logits.softmax_across(graph.scenes),
        }
    }

    /// The last block's logits as planes of the full size.
    pub(super) fn smoothed<'t>(&self, logits: Tensor<'t>) -> Tensor<'t> {
        (0..self.smooth_doublings).fold(logits, |x, _| x.upsample_bilinear()).to_planes()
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

/// Adds to each object the mean message from its pairs, in each of its two roles.
///
/// The paper convolves each concatenated pair twice. The first convolution is a sum of one for each
/// member, and the second commutes with the mean, so both run once for each object.
pub(super) fn pair_layer<'t>(
    net: &Scope<'t>,
    q: Tensor<'t>,
    window: Convolution,
    scenes: Groups<'t>,
    partners: Indices<'t>,
) -> Tensor<'t> {
    let width = q.shape().channels;
    let halves = net.at("pair").conv(q, width.next_multiple_of(8), window);
    let hidden = halves.pair_mean(scenes, partners);
    q + net.at("message").conv_without_bias(hidden, width, window)
}
