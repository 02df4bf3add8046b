//! What draws the samples.

use anyhow::ensure;
use sceneloom::comparison::{Contender, Draw};
use sceneloom::models::Renderer;
use sceneloom::scene::Steering;
use sceneloom::{Generator, Sample};

use super::output::{Made, Request};
use super::{Arguments, animation};
use crate::Device;

pub enum Engine<'a> {
    Steered {
        /// Without the renderer and with it, where some graph needs that. A layout's size and its
        /// choice among tries depend on which draws it.
        generators: Box<[Option<Generator>; 2]>,
        /// Whether each graph gets a picture.
        painted: &'a [bool],
        animation: &'a animation::Arguments,
    },
    /// A baseline runs as published: one try, at its own size.
    Baseline { draw: Draw, pictures: bool },
}

impl<'a> Engine<'a> {
    /// Fails if `model` cannot do what is asked.
    pub fn check(
        arguments: &Arguments,
        model: &Contender,
        steerings: &[Steering],
    ) -> anyhow::Result<()> {
        let asks_more = arguments.size.is_some()
            || arguments.style_seed.is_some()
            || !arguments.animation.interpolate.is_empty()
            || !steerings.iter().all(Steering::is_plain);
        ensure!(
            !(asks_more && matches!(model, Contender::Baseline(_))),
            "a baseline takes no pin, --from, --size, --style-seed or --interpolate"
        );
        Ok(())
    }

    pub fn new(
        arguments: &'a Arguments,
        device: &Device,
        model: Contender,
        renderer: Option<Renderer>,
        painted: &'a [bool],
    ) -> anyhow::Result<Self> {
        let gpu = device.open()?;
        let Contender::Color(model) = model else {
            let draw = model.on(&gpu, renderer)?;
            return Ok(Self::Baseline { draw, pictures: !arguments.no_image });
        };
        let mut generators = Box::new([None, None]);
        for (paints, renderer) in [(false, None), (true, renderer)] {
            if painted.contains(&paints) {
                let mut generator = Generator::new(&gpu, model.clone(), renderer)?;
                (generator.tries, generator.size) = (arguments.tries, arguments.size);
                generators[usize::from(paints)] = Some(generator);
            }
        }
        Ok(Self::Steered { generators, painted, animation: &arguments.animation })
    }

    pub fn generate<'r>(&mut self, requests: Vec<Request<'r>>) -> anyhow::Result<Vec<Made<'r>>> {
        let mut made = Vec::with_capacity(requests.len());
        match self {
            Self::Steered { generators, painted, animation } => {
                let (plain, pictured): (Vec<_>, Vec<_>) =
                    requests.into_iter().partition(|r| !painted[r.origin.graph as usize]);
                for (generator, requests) in generators.iter_mut().zip([plain, pictured]) {
                    let Some(generator) = generator else { continue };
                    let draws =
                        Vec::from_iter(requests.iter().map(|r| (r.steering, r.origin.key())));
                    for (layout, request) in generator.layouts(&draws)?.into_iter().zip(requests) {
                        let picture = generator.paint(&layout, request.style.key())?;
                        let gif = animation.gif(generator, &request, &layout)?;
                        made.push(Made { request, sample: Sample { layout, picture }, gif });
                    }
                }
                made.sort_by_key(|made| (made.request.origin.graph, made.request.origin.sample));
            }
            Self::Baseline { draw, pictures } => {
                let graphs = requests.iter().map(|r| (r.steering.prompt().graph(), r.origin.key()));
                for (mut sample, request) in
                    draw(&Vec::from_iter(graphs))?.into_iter().zip(requests)
                {
                    sample.picture.take_if(|_| !*pictures);
                    made.push(Made { request, sample, gif: None });
                }
            }
        }
        Ok(made)
    }
}
