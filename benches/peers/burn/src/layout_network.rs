//! COLoR's generator, with sceneloom's exact savings.

use burn::tensor::Tensor;
use burn::tensor::activation::{relu, sigmoid, softmax};
use serde::Deserialize;

use crate::graphs::Graphs;
use crate::layers::{EPSILON, Scope, coordinates, enlarge_smoothly, flatten};
use crate::noise::Noise;

#[derive(Deserialize)]
pub struct LayoutNetwork {
    pub size: usize,
    graph_layers: usize,
    residual_graph: bool,
    noise: usize,
    smooth_doublings: u32,
    coordinates: bool,
    output: String,
}

/// A logit that no softmax picks, and that `f16` can hold.
const ABSENT: f64 = -3e4;

impl LayoutNetwork {
    /// A one-channel image for each object.
    pub fn layouts(&self, net: &Scope, graphs: &Graphs, noise: Noise) -> Tensor<4> {
        let noise = noise.draw(&graphs.node_keys, 0, 1, self.noise, &graphs.node_classes.device());
        let of_objects = |nodes: Tensor<4>| nodes.select(0, graphs.object_nodes.clone());
        let mut x = of_objects(self.graph_network(&net.at("graph"), graphs, noise.clone()));
        for index in 0..self.size.ilog2() - 1 - self.smooth_doublings {
            let block = net.at(format_args!("block{index}"));
            let enlarged = if index == 0 {
                let stem = block.at("enlarge").apply(x)
                    + block.at("noise").apply(of_objects(noise.clone()));
                stem.reshape([0, 4, 4, -1])
            } else {
                let place =
                    self.coordinates.then(|| block.at("place").apply_transposed(coordinates(&x)));
                place.into_iter().fold(block.at("enlarge").apply_transposed(x), Tensor::add)
            };
            let q = relu(block.at("norm").batch_norm(enlarged));
            let hidden = graphs.pair_mean(block.at("pair").apply(q.clone()));
            x = relu(q + block.at("message").apply(hidden));
        }

        let logits =
            (0..self.smooth_doublings).fold(net.at("logit").apply(x), |x, _| enlarge_smoothly(x));
        if self.output == "sigmoid" {
            return sigmoid(logits);
        }
        let (logits, taken) = graphs.by_scene(logits);
        graphs.by_object(softmax(logits + (taken.neg() + 1.0) * ABSENT, 1))
    }

    fn graph_network(&self, net: &Scope, graphs: &Graphs, noise: Tensor<4>) -> Tensor<4> {
        let mut nodes = net.at("class").embed(&graphs.node_classes);
        let mut links = net.at("relation").embed(&graphs.link_kinds);
        if self.residual_graph {
            nodes = nodes + net.at("noise").apply(noise);
        }
        let update = |old, new| if self.residual_graph { layer_norm(old + new) } else { relu(new) };
        for layer in (0..self.graph_layers).map(|index| net.at(index)) {
            let ends = flatten(nodes.clone().select(0, graphs.link_ends.indices.clone()), 2);
            let triples =
                relu(layer.at("ends").apply(ends) + layer.at("link").apply(links.clone()));
            let [count, _, _, hidden] = triples.dims();
            let messages = relu(layer.at("messages").apply(triples.clone()));
            let received = graphs.link_ends.mean(messages.reshape([2 * count, 1, 1, hidden]));
            nodes =
                update(nodes, layer.at("new_node").apply(relu(layer.at("node").apply(received))));
            links = update(links, layer.at("new_link").apply(triples));
        }
        nodes
    }
}

fn layer_norm(x: Tensor<4>) -> Tensor<4> {
    let centred = x.clone() - x.mean_dim(3);
    centred.clone() / (centred.square().mean_dim(3) + EPSILON).sqrt()
}
