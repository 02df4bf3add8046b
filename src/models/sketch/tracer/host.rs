//! Tracing a layout. It runs on the host, since each of some thousands of tiny steps needs the last.

use std::array::from_fn;
use std::collections::BTreeMap;

use super::draft::Draft;
use super::{CANDIDATES, PixelContext, TracerInputs};
use crate::autograd::Tape;
use crate::error::Result;
use crate::family::NoiseKey;
use crate::models::sketch::Tracer;
use crate::nn::{Array, Mode, Weights};
use crate::scene::{Layout, Vocabulary};

/// A tracer, ready to draw.
pub(crate) struct HostTracer {
    layers: Vec<Layer>,
    roles: Vec<f32>,
    /// For each class.
    temperatures: Vec<Option<f32>>,
}

struct Layer {
    /// A row for each input.
    weight: Vec<f32>,
    bias: Vec<f32>,
}

impl HostTracer {
    pub fn new(
        tracer: &Tracer,
        arrays: &BTreeMap<String, Array>,
        vocabulary: &Vocabulary,
    ) -> Result<Self> {
        // Recording the network checks that its arrays are there, and have their shapes.
        let own = arrays.iter().filter(|(name, _)| name.starts_with("tracer."));
        let weights =
            Weights::loaded(own.map(|(name, array)| (name.clone(), array.clone())).collect());
        let tape = Tape::new();
        let net = weights.scope(&tape, Mode::Inference);
        tracer.logits(&net, &TracerInputs::new(&tape, 1), vocabulary.len());
        tape.check()?;

        let values = |name: &str| arrays[&format!("tracer.{name}")].values.clone();
        let layer = |k| Layer {
            weight: values(&format!("{k}.weight")),
            bias: values(&format!("{k}.bias")),
        };
        let mut temperatures = vec![None; vocabulary.len()];
        for (name, &temperature) in &tracer.temperatures {
            if let Ok(class) = vocabulary.find(name) {
                temperatures[class] = Some(temperature);
            }
        }
        Ok(Self {
            layers: (0..=tracer.widths.len()).map(layer).collect(),
            roles: values("role.table"),
            temperatures,
        })
    }

    /// The layout with new borders. Each object that had a pixel still has one, within its old box.
    pub fn trace(&self, inked: &Layout, key: NoiseKey) -> Layout {
        let (draft, mut traced) = (Draft::new(inked, inked.regions()), inked.clone());
        for at in 0..traced.owners.len() {
            if let Some(context) =
                PixelContext::at(&draft, &traced, [at % inked.size, at / inked.size])
            {
                let chance = key.child(at as u64).words()[0] as f32 / u32::MAX as f32;
                traced.owners[at] = self.answer(&context, &traced, chance);
            }
        }
        // An object that was passed over keeps its own pixels, even if that costs another its last.
        let is_lost = |traced: &Layout, owner: &u8| !traced.owners.contains(owner);
        let visible =
            (1..=u8::MAX).zip(&draft.regions).filter_map(|(owner, region)| region.and(Some(owner)));
        while let Some(lost) = visible.clone().find(|owner| is_lost(&traced, owner)) {
            let own = traced.owners.iter_mut().zip(&inked.owners).filter(|(_, was)| **was == lost);
            own.for_each(|(owner, _)| *owner = lost);
        }
        traced
    }

    /// The candidate on which `chance`, from 0 to 1, falls.
    fn answer(&self, context: &PixelContext, layout: &Layout, chance: f32) -> u8 {
        let (logits, owners) = (self.logits(context, layout), context.candidates);
        let mut places: [usize; CANDIDATES] = from_fn(|place| place);
        let places = &mut places[..owners.iter().filter(|&&owner| owner != 0).count()];
        places.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));

        let temperature = self.temperature(context, layout, [places[0], places[1]]);
        let odds = |place: usize| ((logits[place] - logits[places[0]]) / temperature).exp();
        let mut left = chance * places.iter().map(|&place| odds(place)).sum::<f32>();
        let chosen = places.iter().find(|&&place| {
            left -= odds(place);
            left <= 0.0
        });
        owners[*chosen.unwrap_or(&places[0])]
    }

    /// That of a choice whose likeliest candidates are at the places `rivals`.
    fn temperature(&self, context: &PixelContext, layout: &Layout, rivals: [usize; 2]) -> f32 {
        // A piece starts by a small chance at each of many pixels, which must stay as it is.
        if !rivals.iter().all(|&place| context.touching[place]) {
            return 1.0;
        }
        let given =
            |&place: &usize| self.temperatures[layout.class_of(context.candidates[place])?];
        rivals.iter().filter_map(given).reduce(f32::max).unwrap_or(1.0)
    }

    /// [`Tracer::logits`], for one context.
    fn logits(&self, context: &PixelContext, layout: &Layout) -> Vec<f32> {
        let mut first = self.layers[0].apply(&context.features, |x| x != 0.0);
        for role in context.roles(layout) {
            let row = &self.roles[role as usize * first.len()..];
            first.iter_mut().zip(row).for_each(|(sum, value)| *sum += value / CANDIDATES as f32);
        }
        self.layers[1..].iter().fold(first, |x, layer| layer.apply(&x, |x| x > 0.0))
    }
}

impl Layer {
    /// The layer's outputs, with zero for each input that does not `count`.
    fn apply(&self, inputs: &[f32], counts: impl Fn(f32) -> bool) -> Vec<f32> {
        // Listed without a branch, which would often be mispredicted.
        let (mut listed, mut count) = (vec![(0, 0.0); inputs.len() + 4], 0);
        for (index, &input) in inputs.iter().enumerate() {
            listed[count] = (index, input);
            count += usize::from(counts(input));
        }
        listed[count] = (0, 0.0);

        let (mut sums, width) = (self.bias.clone(), self.bias.len());
        for four in listed[..count.next_multiple_of(4)].as_chunks::<4>().0 {
            let [a, b, c, d] = four.map(|(index, _)| &self.weight[index * width..][..width]);
            for (k, sum) in sums[..width].iter_mut().enumerate() {
                *sum +=
                    (four[0].1 * a[k] + four[1].1 * b[k]) + (four[2].1 * c[k] + four[3].1 * d[k]);
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::gpu::Gpu;
    use crate::nn::{Batch, Inputs, Runner};

    const CLASSES: [&str; 4] = ["sky", "wall", "tree", "door"];

    fn tracer(temperatures: &[(&str, f32)]) -> Tracer {
        let temperatures = temperatures.iter().map(|&(name, value)| (name.into(), value)).collect();
        Tracer { widths: vec![12, 8], temperatures }
    }

    /// Random weights, and biases that are not zero.
    fn arrays() -> BTreeMap<String, Array> {
        let (tape, weights) = (Tape::new(), Weights::random(1));
        let net = weights.scope(&tape, Mode::Inference);
        tracer(&[]).logits(&net, &TracerInputs::new(&tape, 1), CLASSES.len());
        let mut arrays = weights.arrays().unwrap();
        for (_, bias) in arrays.iter_mut().filter(|(name, _)| name.ends_with("bias")) {
            bias.values.iter_mut().zip(1..).for_each(|(value, k)| *value = (k as f32).sin());
        }
        arrays
    }

    fn host(temperatures: &[(&str, f32)]) -> HostTracer {
        HostTracer::new(&tracer(temperatures), &arrays(), &Vocabulary::of(&CLASSES)).unwrap()
    }

    fn street() -> Layout {
        Layout::drawn(&[0, 1, 2], "1121 1222 2232 3333").resized(32)
    }

    #[test]
    fn the_host_gives_the_logits_that_the_device_trains() {
        let layout = street();
        let draft = Draft::new(&layout, layout.regions());
        let ask = |at: usize| PixelContext::at(&draft, &layout, [at % 32, at / 32]);
        let contexts: Vec<_> = (0..32 * 32).filter_map(ask).collect();

        let (tape, weights) = (Tape::new(), Weights::loaded(arrays()));
        let inputs = TracerInputs::new(&tape, contexts.len());
        let net = weights.scope(&tape, Mode::Inference);
        let logits = tracer(&[]).logits(&net, &inputs, CLASSES.len());
        let ports = Inputs::new([("features", inputs.features), ("roles", inputs.roles)]);
        let features = contexts.iter().flat_map(|asked| asked.features.map(f32::to_bits));
        let roles = contexts.iter().flat_map(|asked| asked.roles(&layout));
        let mut runner = Runner::new(&Gpu::new().unwrap(), ports, [logits]).unwrap();
        let [expected] = runner
            .run(&Batch::new([("features", Vec::from_iter(features)), ("roles", roles.collect())]))
            .unwrap();

        let host = host(&[]);
        let found: Vec<_> = contexts.iter().flat_map(|asked| host.logits(asked, &layout)).collect();
        assert!(found.len() == expected.len() && found.len() > 1000);
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4));
    }

    #[test]
    fn a_border_takes_the_higher_temperature_and_a_new_piece_none() {
        let layout = street();
        let draft = Draft::new(&layout, layout.regions());
        let [border, inside] =
            [[9, 8], [5, 11]].map(|at| PixelContext::at(&draft, &layout, at).unwrap());
        let temperature = |given, asked| host(given).temperature(asked, &layout, [0, 1]);
        assert_eq!(temperature(&[("unknown", 0.5)], &border), 1.0);
        assert_eq!(temperature(&[("Wall", 0.2), ("tree", 1.5)], &border), 0.2);
        assert_eq!(temperature(&[("wall", 0.2), ("sky", 0.5)], &border), 0.5);
        assert_eq!(temperature(&[("wall", 0.2)], &inside), 1.0);
    }

    #[test]
    fn missing_weights_are_an_error() {
        let mut arrays = arrays();
        arrays.remove("tracer.1.bias");
        let error =
            HostTracer::new(&tracer(&[]), &arrays, &Vocabulary::of(&CLASSES)).err().unwrap();
        assert!(error.to_string().contains("`tracer.1.bias` is missing"), "{error}");
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn every_object_stays_and_keeps_to_its_box(
            blocks in prop::collection::vec(1..4_u8, 4),
            specks in prop::collection::vec((0..256_usize, 4..8_u8), 0..6),
            seed: u64,
        ) {
            let classes = vec![0, 1, 2, 3, 3, 3, 3];
            let mut inked = Layout { size: 2, classes, owners: blocks }.resized(16);
            specks.into_iter().for_each(|(at, owner)| inked.owners[at] = owner);
            let traced = host(&[]).trace(&inked, NoiseKey::new(seed));
            prop_assert!(!traced.owners.contains(&0));
            for (before, after) in inked.regions().into_iter().zip(traced.regions()) {
                prop_assert_eq!(before.is_some(), after.is_some());
                if let Some((old, new)) = before.zip(after) {
                    prop_assert!(old.boxes_in([new.left, new.top]));
                    prop_assert!(old.boxes_in([new.right - 1, new.bottom - 1]));
                }
            }
        }
    }
}
