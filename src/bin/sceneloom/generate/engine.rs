//! What draws the samples.

use sceneloom::Generator;
use sceneloom::models::{LayoutModel, Renderer};

use super::output::{Made, Request};
use super::{Arguments, animation};
use crate::Device;

pub struct Engine<'a> {
    /// Without the renderer and with it, where some graph needs that. A layout's size and its choice
    /// among tries depend on which draws it.
    generators: [Option<Generator>; 2],
    /// Whether the renderer paints each graph.
    painted: &'a [bool],
    no_image: bool,
    animation: &'a animation::Arguments,
}

impl<'a> Engine<'a> {
    pub fn new(
        arguments: &'a Arguments,
        device: &Device,
        model: LayoutModel,
        renderer: Option<Renderer>,
        painted: &'a [bool],
    ) -> anyhow::Result<Self> {
        let (gpu, mut generators) = (device.open()?, [None, None]);
        for (paints, renderer) in [(false, None), (true, renderer)] {
            if painted.contains(&paints) {
                let mut generator = Generator::new(&gpu, model.clone(), renderer)?;
                (generator.tries, generator.size) = (arguments.tries, arguments.size);
                generators[usize::from(paints)] = Some(generator);
            }
        }
        Ok(Self {
            generators,
            painted,
            no_image: arguments.no_image,
            animation: &arguments.animation,
        })
    }

    pub fn generate<'r>(&mut self, requests: Vec<Request<'r>>) -> anyhow::Result<Vec<Made<'r>>> {
        let mut made = Vec::with_capacity(requests.len());
        let (plain, pictured): (Vec<_>, Vec<_>) =
            requests.into_iter().partition(|r| !self.painted[r.origin.graph as usize]);
        for (generator, requests) in self.generators.iter_mut().zip([plain, pictured]) {
            let Some(generator) = generator else { continue };
            let draws = requests.iter().map(|r| (r.steering, r.origin.key(), r.style.key()));
            for (mut sample, request) in
                generator.samples(&Vec::from_iter(draws))?.into_iter().zip(requests)
            {
                sample.picture.take_if(|_| self.no_image);
                let gif = self.animation.gif(generator, &request, &sample.layout)?;
                made.push(Made { request, sample, gif });
            }
        }
        made.sort_by_key(|made| (made.request.origin.graph, made.request.origin.sample));
        Ok(made)
    }
}
