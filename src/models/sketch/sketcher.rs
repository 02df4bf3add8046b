//! The network that turns noise into sketches.

use super::{Sketch, SketchArchitecture, SketcherInputs};
use crate::autograd::Tensor;
use crate::nn::Scope;
use crate::scene::Relation;

impl SketchArchitecture {
    /// For each object's noisy code, the expected sketch less the expected noise.
    pub(crate) fn velocities<'t>(
        &self,
        net: &Scope<'t>,
        inputs: &SketcherInputs<'t>,
        classes: usize,
    ) -> Tensor<'t> {
        let (net, width) = (net.at("sketcher"), self.embedding);
        let (codes, hints) = (inputs.objects.codes.floats(), inputs.hints.floats());
        let mut nodes = net.at("input").dense(codes.join(hints), width)
            + net.at("class").embedding(inputs.objects.classes, classes, width) * 0.5;
        for layer in 0..self.graph_layers {
            let net = net.at(layer);
            nodes = messages(&net, nodes.layer_norm(), inputs) + nodes;
            let hidden = net.at("hidden").dense(nodes.layer_norm(), self.graph_hidden).relu();
            nodes = net.at("update").dense(hidden, width) + nodes;
        }
        // Much of the answer is the code itself, by a factor that the time sets.
        let carried = net.at("carry").dense(hints, Sketch::VALUES) * codes;
        net.at("output").with_gain(0.1).dense(nodes.layer_norm(), Sketch::VALUES) + carried
    }
}

/// What each object hears along its edges, and from all the others that it shares the picture with.
fn messages<'t>(net: &Scope<'t>, nodes: Tensor<'t>, inputs: &SketcherInputs<'t>) -> Tensor<'t> {
    let SketcherInputs { objects, ends, relations, .. } = *inputs;
    let (rows, width) = (nodes.shape().rows, nodes.shape().channels);
    let edges = net.at("ends").linear(nodes.gather(ends).flatten(), width)
        + net.at("relation").embedding(relations, Relation::ALL.len(), width);
    let sent = net.at("sent").dense(edges.relu(), 2 * width).reshape(1, 2, width);

    let halves = net.at("pair").dense(nodes, width.next_multiple_of(8));
    let pairs = halves.pair_mean(objects.scenes, objects.partners);
    net.at("message").linear(pairs, width) + sent.scatter_mean(ends, rows)
}
