//! What draws the samples.

use anyhow::ensure;
use sceneloom::comparison::{Contender, Draw};
use sceneloom::models::Renderer;
use sceneloom::scene::Steering;
use sceneloom::{Generator, Sample};

use super::Arguments;
use super::output::Request;
use crate::Device;

pub enum Engine {
    Steered(Box<Generator>),
    /// A baseline runs as published: one try, at its own size.
    Baseline {
        draw: Draw,
        pictures: bool,
    },
}

impl Engine {
    pub fn new(
        arguments: &Arguments,
        device: &Device,
        model: Contender,
        renderer: Option<Renderer>,
        steerings: &[Steering],
        size: Option<usize>,
    ) -> anyhow::Result<Self> {
        let Contender::Color(model) = model else {
            let asks_more = size.is_some()
                || arguments.style_seed.is_some()
                || !arguments.animation.interpolate.is_empty();
            ensure!(
                !asks_more && steerings.iter().all(Steering::is_plain),
                "a baseline takes no pin, --from, --size, --style-seed or --interpolate"
            );
            let draw = model.on(&device.open()?, renderer)?;
            return Ok(Self::Baseline { draw, pictures: !arguments.no_image });
        };
        let mut generator = Generator::new(&device.open()?, model, renderer)?;
        (generator.tries, generator.size) = (arguments.tries, size);
        Ok(Self::Steered(generator.into()))
    }

    pub fn generate(&mut self, requests: &[Request]) -> sceneloom::Result<Vec<Sample>> {
        let draws = requests.iter().map(|request| (request.steering, request.origin.key()));
        match self {
            Self::Steered(generator) => {
                let layouts = generator.layouts(&draws.collect::<Vec<_>>())?;
                let samples = layouts.into_iter().zip(requests).map(|(layout, request)| {
                    Ok(Sample { picture: generator.paint(&layout, request.style.key())?, layout })
                });
                samples.collect()
            }
            Self::Baseline { draw, pictures } => {
                let graphs = draws.map(|(steering, key)| (steering.prompt().graph(), key));
                let mut samples = draw(&graphs.collect::<Vec<_>>())?;
                samples.iter_mut().filter(|_| !*pictures).for_each(|sample| sample.picture = None);
                Ok(samples)
            }
        }
    }
}
