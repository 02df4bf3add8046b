//! Workloads of full-size SPADE, from label maps on the host to pictures on the host.

use std::f32::consts::TAU;

use image::RgbImage;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::{Fixture, Prepared, Timed, Work, Workload};
use crate::error::Result;
use crate::gpu::Program;
use crate::models::{LabelMap, SpadeArchitecture, SpadeModel, SpadePainter};
use crate::nn::Array;
use crate::scene::{Layout, Vocabulary};

const SIZE: usize = 256;
/// As many as COCO-Stuff has.
const CLASSES: usize = 182;

pub(super) fn workloads() -> [Workload; 2] {
    [1, 16].map(|batch| {
        let workload = Workload::new(format!("spade-{SIZE}-batch-{batch}"), move |gpu, options| {
            let painter = SpadePainter::new(gpu, model()?, batch, options)?;
            let layouts = (0..batch as u64).map(ragged_layout).collect();
            Ok(Prepared::new(gpu, Painting { painter, layouts }, Work::default()))
        });
        Workload { is_heavy: true, ..workload }
    })
}

fn model() -> Result<SpadeModel> {
    SpadeModel::random(SpadeArchitecture::default(), Vocabulary::numbered(CLASSES)?)
}

/// Each pixel belongs to the nearest of some random points, after waves have moved it. Speed depends
/// on how many blocks of a map differ, so the borders are as long and as ragged as COCO-Stuff's.
fn ragged_layout(seed: u64) -> Layout {
    const OBJECTS: usize = 10;
    const WAVELENGTHS: [f32; 3] = [110.0, 43.0, 17.0];
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let points: [[f32; 2]; OBJECTS] = random.random();
    let phases: [[f32; 3]; 2] = random.random();
    let wave = |axis: usize, along: usize| -> f32 {
        let waves = WAVELENGTHS.iter().zip(phases[axis]);
        waves
            .map(|(length, phase)| 0.12 * length * (TAU * (along as f32 / length + phase)).sin())
            .sum()
    };
    let owner = |pixel: usize| {
        let (x, y) = (pixel % SIZE, pixel / SIZE);
        let [x, y] = [x as f32 + wave(0, y), y as f32 + wave(1, x)].map(|at| at / SIZE as f32);
        let distances = points.iter().map(|point| (point[0] - x).hypot(point[1] - y));
        distances.zip(1..).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |nearest| nearest.1)
    };
    let classes = (0..OBJECTS).map(|_| random.random_range(0..CLASSES)).collect();
    Layout { size: SIZE, classes, owners: (0..SIZE * SIZE).map(owner).collect() }
}

struct Painting {
    painter: SpadePainter,
    layouts: Vec<Layout>,
}

impl Painting {
    fn paint(&mut self) -> Result<Vec<RgbImage>> {
        let maps = self.layouts.par_iter().map(|layout| LabelMap::of_layout(layout, CLASSES));
        self.painter.paint(&maps.collect::<Vec<_>>())
    }
}

impl Timed for Painting {
    fn run(&mut self, times: usize) -> Result<()> {
        (0..times).try_for_each(|_| self.paint().map(drop))
    }

    fn program(&mut self) -> Option<&mut Program> {
        Some(self.painter.program())
    }

    fn fixture(&mut self) -> Result<Option<Fixture>> {
        let mut fixture = Fixture::default();
        fixture.add_all("weights", model()?.arrays);
        let pixels = self.layouts.iter().flat_map(|layout| {
            let class = |owner| layout.class_of(owner).unwrap_or(CLASSES) as u32;
            layout.owners.iter().map(move |&owner| (class(owner), u32::from(owner)))
        });
        let (labels, instances) = pixels.unzip();
        fixture.add_words("maps", &[labels, instances]);
        let pictures = self.paint()?;
        let values =
            pictures.iter().flat_map(|picture| picture.iter()).map(|&v| v.into()).collect();
        let dimensions = vec![pictures.len(), SIZE, SIZE, 3];
        fixture.add("expected/pictures", Array { dimensions, values });
        Ok(Some(fixture))
    }
}
