//! Label maps as full-size SPADE's inputs.
//!
//! A pixel's scale and shift depend only on the 5x5 tokens around it. So the map of each stage is
//! cut into blocks, each with a margin of two, and the device computes only those that differ. The
//! inside of a class is then one block however large it is, and so is its stretch of each frame.

use std::collections::HashMap;

use rayon::prelude::*;

use super::LabelMap;
use super::layers::Form;
use super::network::Labels;
use crate::autograd::{Indices, Shape, Tape, Tensor};
use crate::nn::{Batch, Inputs, Scope};

/// The token of a pixel beyond the frame.
const OUTSIDE: u32 = u32::MAX;
/// How far two 3x3 convolutions reach.
const MARGIN: usize = 2;

/// Smaller blocks repeat more often, and spend more on their margins. Below 128 pixels too few
/// repeat to pay for those, and the whole map is one block.
fn block_side(side: usize) -> usize {
    if side >= 128 && side.is_multiple_of(8) { 8 } else { side }
}

pub(super) struct SpadeInputs<'t> {
    /// The coarsest map, with a margin of one.
    stem: Indices<'t>,
    stages: Vec<Stage<'t>>,
    classes: usize,
}

struct Stage<'t> {
    side: usize,
    /// The tokens of the distinct blocks.
    blocks: Indices<'t>,
    /// Which of them lies at each place.
    places: Indices<'t>,
}

impl<'t> SpadeInputs<'t> {
    /// Room for so many pictures, with a stage for each of `sides`. `classes` includes unlabeled.
    pub fn new(tape: &'t Tape, pictures: usize, classes: usize, sides: &[usize]) -> Self {
        let rows = tape.rows(pictures);
        let stage = |&side: &usize| {
            let across = side / block_side(side);
            let most = tape.rows(pictures.saturating_mul(across * across));
            let padded = block_side(side) + 2 * MARGIN;
            let blocks = tape.indices(most, padded, padded);
            Stage { side, blocks, places: tape.indices(rows, across, across) }
        };
        let stem = tape.indices(rows, sides[0] + 2, sides[0] + 2);
        Self { stem, stages: sides.iter().map(stage).collect(), classes }
    }

    /// An input for each picture's style vector, if the generator takes one.
    pub fn styles(&self, tape: &'t Tape, length: usize) -> Option<Tensor<'t>> {
        (length > 0).then(|| tape.input(Shape::vectors(self.stem.shape().rows, length)))
    }

    pub fn ports(&self) -> Inputs {
        Inputs::new([("stem", self.stem)])
            .and(Inputs::numbered("blocks", self.stages.iter().map(|stage| stage.blocks)))
            .and(Inputs::numbered("places", self.stages.iter().map(|stage| stage.places)))
    }
}

impl<'t> Labels<'t> for SpadeInputs<'t> {
    const FORM: Form = Form::Folded;

    fn conv(&self, net: &Scope<'t>, channels: usize) -> Tensor<'t> {
        net.look_up(self.stem, self.classes, channels)
    }

    fn spade(&self, net: &Scope<'t>, x: Tensor<'t>, hidden: usize) -> Tensor<'t> {
        let fits = |stage: &&Stage| stage.side <= x.shape().height;
        let stage = self.stages.iter().rfind(fits).unwrap_or(&self.stages[0]);
        let hidden = net.at("shared").look_up(stage.blocks, self.classes, hidden).relu();
        net.spade_in_blocks(x, hidden, stage.places)
    }
}

/// The values of [`SpadeInputs`].
pub(super) fn spade_arrays(maps: &[LabelMap], sides: &[usize]) -> Batch {
    let cut = |map: &LabelMap| -> Vec<Blocks> {
        sides.iter().map(|&side| Blocks::of(&framed(map, side, MARGIN), side)).collect()
    };
    let pictures: Vec<Vec<Blocks>> = maps.par_iter().map(cut).collect();
    let stem: Vec<_> = maps.iter().flat_map(|map| framed(map, sides[0], 1)).collect();
    let stages = (0..sides.len()).map(|stage| {
        let mut all = Blocks::default();
        pictures.iter().for_each(|picture| all.append(&picture[stage]));
        (all.tokens, all.places)
    });
    let (blocks, places): (Vec<_>, Vec<_>) = stages.unzip();
    Batch::new([("stem", stem)])
        .and(Batch::numbered("blocks", blocks))
        .and(Batch::numbered("places", places))
}

/// The map at another side, with a margin. As in PyTorch, a pixel takes the top left of those that
/// it covers.
pub(super) fn framed(map: &LabelMap, side: usize, margin: usize) -> Vec<u32> {
    let pitch = side + 2 * margin;
    let samples: Vec<usize> = (0..side).map(|at| at * map.side / side).collect();
    let mut framed = vec![OUTSIDE; pitch * pitch];
    for (line, y) in framed.chunks_mut(pitch).skip(margin).zip(&samples) {
        let source = &map.tokens[y * map.side..][..map.side];
        line[margin..].iter_mut().zip(&samples).for_each(|(token, &x)| *token = source[x]);
    }
    framed
}

#[derive(Default)]
struct Blocks {
    count: u32,
    tokens: Vec<u32>,
    places: Vec<u32>,
}

impl Blocks {
    fn of(framed: &[u32], side: usize) -> Self {
        let (step, pitch) = (block_side(side), side + 2 * MARGIN);
        let padded = step + 2 * MARGIN;
        let lines =
            |corner: usize| (0..padded).map(move |y| &framed[corner + y * pitch..][..padded]);
        let corners = (0..side).step_by(step);
        let corners = corners.clone().flat_map(|y| corners.clone().map(move |x| y * pitch + x));

        let (mut blocks, mut numbers) = (Self::default(), HashMap::new());
        let mut previous = None;
        for corner in corners {
            let number = match previous {
                // Most blocks repeat the one before, and comparing is far cheaper than hashing.
                Some((other, number)) if lines(corner).eq(lines(other)) => number,
                _ => {
                    let block = lines(corner).collect::<Vec<_>>().concat();
                    *numbers.entry(block).or_insert_with_key(|block| blocks.push(block))
                }
            };
            blocks.places.push(number);
            previous = Some((corner, number));
        }
        blocks
    }

    /// Adds a block, and gives its number.
    fn push(&mut self, tokens: &[u32]) -> u32 {
        self.tokens.extend(tokens);
        self.count += 1;
        self.count - 1
    }

    fn append(&mut self, other: &Self) {
        self.tokens.extend(&other.tokens);
        self.places.extend(other.places.iter().map(|number| self.count + number));
        self.count += other.count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::{Convolution, Family, Options, Precision};
    use crate::gpu::{Extent, Gpu};
    use crate::models::spade::{SpadeArchitecture, SpadeModel};
    use crate::nn::{Mode, Weights};
    use crate::scene::Vocabulary;

    const SIDE: usize = 128;
    /// With unlabeled.
    const CLASSES: usize = 3;

    fn map(instance: impl Fn(usize, usize) -> usize) -> LabelMap {
        let instances = (0..SIDE * SIDE).map(|at| instance(at % SIDE, at / SIDE) as u32);
        let instances: Vec<u32> = instances.collect();
        let classes: Vec<u16> = instances.iter().map(|&id| id as u16 % CLASSES as u16).collect();
        LabelMap::new(&classes, &instances).unwrap()
    }

    #[test]
    fn a_class_is_one_block_inside_and_one_for_each_side_and_corner() {
        let blocks = Blocks::of(&framed(&map(|_, _| 1), SIDE, MARGIN), SIDE);
        assert_eq!(blocks.count, 9);
        assert_eq!(blocks.places.iter().filter(|&&block| block == 4).count(), 14 * 14);
    }

    fn one_hot<'t>(tape: &'t Tape, maps: &[LabelMap], side: usize) -> Tensor<'t> {
        let step = SIDE / side;
        let lines = maps.iter().flat_map(|map| map.tokens.chunks(SIDE).step_by(step));
        let values = lines.flat_map(|line| line.iter().step_by(step)).flat_map(|token| {
            [token / 2 == 0, token / 2 == 1, token / 2 == 2, token % 2 == 1].map(f32::from)
        });
        tape.constant(Shape::new(maps.len(), side, side, CLASSES + 1), &values.collect::<Vec<_>>())
    }

    #[test]
    fn look_ups_in_distinct_blocks_equal_one_hot_convolutions() -> crate::error::Result<()> {
        // Rings, edges within one class, and specks that only reach a block through its margin.
        let maps = [
            map(|x, y| (x.abs_diff(40).pow(2) + y.abs_diff(70).pow(2)).isqrt() / 30),
            map(|x, y| 3 * (x / 50) + usize::from(x % 21 == 9 && y % 19 == 6)),
        ];
        let (sides, gpu) = ([4, SIDE], Gpu::new()?);
        let architecture = SpadeArchitecture { ngf: 2, hidden: 8, ..Default::default() };
        let arrays = SpadeModel::random(architecture, Vocabulary::numbered(CLASSES - 1)?)?.arrays;
        let (tape, weights) = (Tape::new(), Weights::loaded(arrays));
        let net = weights.scope(&tape, Mode::Inference);
        let inputs = SpadeInputs::new(&tape, maps.len() + 1, CLASSES, &sides);

        let stem = net.at("fc").conv(one_hot(&tape, &maps, 4), 32, Convolution::same(3));
        let mut pairs = vec![(inputs.conv(&net.at("fc"), 32).port(), stem.port())];
        for side in sides {
            let net = net.at("up_3.norm_0");
            // Unwritten keys are all zero, so both sides get the same noise.
            let x = |rows: Extent| tape.indices(rows, 1, 2).noise(0, side, side, 4);
            let hidden =
                net.at("shared").conv(one_hot(&tape, &maps, side), 8, Convolution::same(3));
            let plain = net.spade(x(maps.len().into()), hidden.relu(), None);
            pairs.push((inputs.spade(&net, x(inputs.stem.shape().rows), 8).port(), plain.port()));
        }

        // Tensor cores take their own way through small unpadded images, and round their operands.
        let mut options = Options::new(&gpu, Precision::Full);
        for family in [Family::Register, Family::Matrix] {
            options.target.family = Some(family);
            let mut program = tape.compile_with(&gpu, options)?;
            inputs.ports().feed(&mut program, &spade_arrays(&maps, &sides))?;
            program.run()?;
            for &(saving, plain) in &pairs {
                let (saving, plain) = (program.read(saving)?, program.read(plain)?);
                assert_eq!(saving.len(), plain.len());
                let tolerance = if family == Family::Matrix { 1e-2 } else { 1e-5 };
                let is_close = |(a, b): (&f32, &f32)| (a - b).abs() < tolerance;
                assert!(saving.iter().zip(&plain).all(is_close), "{family:?}");
            }
        }
        Ok(())
    }
}
