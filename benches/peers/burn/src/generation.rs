//! One graph to one picture on the host. The layout never leaves the device.

use anyhow::Result;
use burn::tensor::ops::InterpolateMode;
use burn::tensor::{Device, Int, Tensor};

use crate::case::{Case, Group};
use crate::fixture::{Fixture, indices};
use crate::graphs::Graphs;
use crate::layers::{Scope, Weights, resize, upload_all};
use crate::layout_network::LayoutNetwork;
use crate::noise::Noise;
use crate::renderer_network::{RendererNetwork, edges, subsample};

pub struct Generation {
    layout: (LayoutNetwork, Weights),
    renderer: (RendererNetwork, Weights),
    graph: Graphs,
    key: Vec<i32>,
    fixture: Fixture,
    device: Device,
}

impl Generation {
    pub fn new(fixture: Fixture, device: &Device) -> Result<Self> {
        let weights = |folder| upload_all(&fixture.weights(folder), device);
        Ok(Self {
            layout: (fixture.setting("layout")?, weights("weights/layout")),
            renderer: (fixture.setting("renderer")?, weights("weights/renderer")),
            graph: Graphs::upload(&fixture.words("graph"), device),
            key: fixture.words("picture").swap_remove(0),
            fixture,
            device: device.clone(),
        })
    }

    fn draw(&self, noise: Noise) -> Tensor<4> {
        self.layout.0.layouts(&Scope::inference(&self.layout.1), &self.graph, noise)
    }

    fn paint(&self, owners: Tensor<4, Int>, noise: Noise) -> Tensor<4> {
        let (renderer, weights) = &self.renderer;
        let tokens = renderer.sides().map(|side| {
            let step = renderer.size / side;
            let owners = subsample(owners.clone(), step / 2, step);
            // Objects are the first nodes.
            let classes = self.graph.node_classes.clone().select(0, owners.clone().reshape([-1]));
            classes.reshape(owners.dims()) * 2 + edges(&owners)
        });
        renderer.pictures(&Scope::inference(weights), &tokens.collect::<Vec<_>>(), &self.key, noise)
    }
}

impl Case for Generation {
    fn results(&mut self) -> Vec<Group> {
        // A pixel on a border may go either way, so both sides paint the same owners.
        let (size, arrays) = (self.renderer.0.size, &self.fixture.arrays);
        let owners = indices(&self.fixture.words("picture")[1], &self.device) - 1;
        let picture = self.paint(owners.reshape([1, size, size, 1]), Noise::Keyed);
        let centred: Vec<f32> =
            arrays["expected/picture"].values.iter().map(|byte| byte - 128.0).collect();
        vec![
            Group::of_one("layouts", self.draw(Noise::Keyed), &arrays["expected/layouts"].values),
            Group::of_one("picture", (picture * 127.5).floor(), &centred),
        ]
    }

    fn upload(&mut self) {
        self.graph = Graphs::upload(&self.fixture.words("graph"), &self.device);
    }

    fn run(&mut self) -> Tensor<4> {
        let (mut soft, size) = (self.draw(Noise::Fresh), self.renderer.0.size);
        if soft.dims()[1] < size {
            soft = resize(soft, size, InterpolateMode::Bilinear);
        }
        self.paint(soft.argmax(0), Noise::Fresh)
    }

    fn downloads(&self) -> bool {
        true
    }
}
