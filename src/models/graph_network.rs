//! sg2im's graph convolution network (Johnson, Gupta and Fei-Fei, 2018).

use super::graph_batch::LINK_KINDS;
use super::{GraphInputs, LayoutArchitecture};
use crate::autograd::Tensor;
use crate::nn::Scope;

/// The root of 6, which carries a signal through a deep stack of ReLU layers.
pub(crate) const HE_GAIN: f32 = 2.449;

impl LayoutArchitecture {
    /// A vector for each node, which knows of the whole graph.
    pub(super) fn graph_network<'t>(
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
}

/// One graph convolution, up to its last activation: new vectors for the nodes and the links.
pub(crate) fn graph_layer<'t>(
    net: &Scope<'t>,
    graph: &GraphInputs<'t>,
    [nodes, links]: [Tensor<'t>; 2],
    width: usize,
    hidden: usize,
) -> [Tensor<'t>; 2] {
    let ends = nodes.gather(graph.link_ends).flatten();
    let triples =
        (net.at("ends").dense(ends, hidden) + net.at("link").linear(links, hidden)).relu();
    let new_links = net.at("new_link").dense(triples, width);

    let messages = net.at("messages").dense(triples, 2 * hidden).relu().reshape(1, 2, hidden);
    let received = messages.scatter_mean(graph.link_ends, nodes.shape().rows);
    [net.at("new_node").dense(net.at("node").dense(received, hidden).relu(), width), new_links]
}
