//! sg2im's graph convolution network (Johnson, Gupta and Fei-Fei, 2018).

use super::graph_batch::GraphInputs;
use crate::autograd::Tensor;
use crate::nn::Scope;

/// The root of 6, which carries a signal through a deep stack of ReLU layers.
pub(crate) const HE_GAIN: f32 = 2.449;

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
