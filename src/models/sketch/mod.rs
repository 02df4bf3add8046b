//! Layout models that sketch a scene before they draw it.
//!
//! The *sketcher* is a graph network that turns noise into a [`Sketch`] of each object, in a few
//! steps of flow matching (Lipman and others, 2023). Between steps, guidance moves the sketches
//! towards their relations. The *inker*, made of COLoR's refinement blocks, then draws the layouts,
//! and a [`Tracer`] may redraw their borders.

mod architecture;
mod geometry;
mod guidance;
mod inker;
mod inputs;
mod sampler;
mod sketcher;
mod tracer;
#[cfg(feature = "train")]
mod training;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

pub use self::architecture::SketchArchitecture;
use self::inputs::{Hints, InkerInputs, SketcherInputs};
pub use self::tracer::Tracer;
#[cfg(feature = "train")]
pub use self::training::{SceneDiscriminator, SketchExamples, SketchLosses, SketchRecipe};
use crate::autograd::{Convolution, Shape, Tensor};

/// The side of a sketch's mask.
pub(crate) const CELLS: usize = 6;

/// The inker's logits say how likely each owner is. Multiplied by this, they choose one.
pub(crate) const FINAL_SHARPNESS: f32 = 8.0;

/// A rough description of one object. Lengths are shares of the layout's side.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Sketch {
    pub centroid: [f32; 2],
    /// The root of its area.
    pub size: f32,
    /// The logarithm of its perimeter over its box's.
    pub roughness: f32,
    /// The room to the left of its box, above, to the right and below. With 0 or less, it touches
    /// the border.
    pub margins: [f32; 4],
    /// How much of each cell of the box it fills, row by row.
    pub mask: [[f32; CELLS]; CELLS],
}

/// A sketch as the networks see it, with each value centred and scaled to vary about as noise does.
pub(crate) type Code = [f32; Sketch::VALUES];

impl Sketch {
    pub const VALUES: usize = size_of::<Self>() / size_of::<f32>();
    /// The values before the mask, which lie as those of a [soft box](Tensor::soft_box) do.
    #[cfg(feature = "train")]
    pub const BOX: Range<usize> = 0..8;
    /// The margins and the mask, which are a [stencil](Tensor::stencil_guides).
    const STENCIL: Range<usize> = 4..Self::VALUES;

    const CENTRES: Self = Self::uniform(0.5, 0.45, 0.0, 0.15, 0.5);
    const SCALES: Self = Self::uniform(6.0, 6.0, 4.0, 5.0, 1.5);

    const fn uniform(centroid: f32, size: f32, roughness: f32, margin: f32, cell: f32) -> Self {
        let (centroid, margins, mask) = ([centroid; 2], [margin; 4], [[cell; CELLS]; CELLS]);
        Self { centroid, size, roughness, margins, mask }
    }

    fn values(&self) -> &[f32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }

    pub fn encode(&self) -> Code {
        let [values, centres, scales] = [self, &Self::CENTRES, &Self::SCALES].map(Self::values);
        std::array::from_fn(|k| (values[k] - centres[k]) * scales[k])
    }

    pub fn decode(code: &Code) -> Self {
        let [centres, scales] = [&Self::CENTRES, &Self::SCALES].map(Self::values);
        let values: Code = std::array::from_fn(|k| code[k] / scales[k] + centres[k]);
        bytemuck::cast_slice(&values)[0]
    }

    /// [`decode`](Self::decode) on the device, for a range of each row's values.
    pub fn decoded(codes: Tensor<'_>, range: Range<usize>) -> Tensor<'_> {
        let centres = &Self::CENTRES.values()[range.clone()];
        let centres = codes.tape().constant(Shape::vectors(1, range.len()), centres);
        Self::part(codes, range, |k| Self::SCALES.values()[k].recip()) + centres
    }

    /// A range of each code's values, each times its `factor`.
    pub fn part(codes: Tensor<'_>, range: Range<usize>, factor: fn(usize) -> f32) -> Tensor<'_> {
        let weights = |from| range.clone().map(move |to| if from == to { factor(to) } else { 0.0 });
        let filter: Vec<f32> = (0..Self::VALUES).flat_map(weights).collect();
        let filter = codes.tape().constant(Shape::new(1, 1, Self::VALUES, range.len()), &filter);
        codes.conv(filter, Convolution::POINTWISE)
    }
}

/// Where a code starts.
pub(crate) fn noise(rng: &mut impl Rng) -> Code {
    std::array::from_fn(|_| rng.sample(StandardNormal))
}

/// For each of the mask's cells along one axis, the share of `within` that it covers.
pub(crate) fn cell_overlaps(span: Range<f32>, within: Range<f32>) -> [f32; CELLS] {
    let edge = |cell: usize| span.start + (span.end - span.start) * cell as f32 / CELLS as f32;
    std::array::from_fn(|cell| {
        let overlap = edge(cell + 1).min(within.end) - edge(cell).max(within.start);
        overlap.max(0.0) / (within.end - within.start)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::{Precision, Tape};
    use crate::gpu::Gpu;

    #[test]
    fn the_device_decodes_as_the_host_does_and_encoding_undoes_it() {
        let code = noise(&mut crate::family::NoiseKey::new(0).rng());
        let tape = Tape::new();
        let codes = tape.constant(Shape::vectors(1, Sketch::VALUES), &code);
        let stencil = Sketch::decoded(codes, Sketch::STENCIL).port();
        let mut program = tape.compile(&Gpu::new().unwrap(), Precision::Full).unwrap();
        program.run().unwrap();

        let near = |a: &[f32], b: &[f32]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-5)
        };
        let sketch = Sketch::decode(&code);
        let expected = [&sketch.margins, sketch.mask.as_flattened()].concat();
        assert!(near(&program.read(stencil).unwrap(), &expected));
        assert!(near(&sketch.encode(), &code));
    }
}
