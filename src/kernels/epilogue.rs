//! Additions, activations and gates that ride on another kernel's store.

use super::{Operand, Shape};
use crate::gpu::Launch;

/// A pointwise non-linearity. Each one's slope follows from its output, so a backward pass needs
/// no copy of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// max(0, x)
    Relu = 1,
    /// max(0.2 x, x)
    LeakyRelu,
    /// 1 / (1 + exp(-x))
    Sigmoid,
    /// The hyperbolic tangent.
    Tanh,
}

/// The ways in which an addend can be smaller than the sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Broadcast {
    None,
    /// One vector for all pixels: a bias.
    Channels,
    /// One vector for each image.
    PerImage,
    /// One image for all rows.
    PerPixel,
}

impl Broadcast {
    pub fn between(addend: Shape, sum: Shape) -> Option<Self> {
        let forms = [
            (sum, Self::None),
            (Shape::vectors(1, sum.channels), Self::Channels),
            (Shape::vectors(sum.rows, sum.channels), Self::PerImage),
            (Shape { rows: 1.into(), ..sum }, Self::PerPixel),
        ];
        forms.into_iter().find(|form| form.0 == addend).map(|form| form.1)
    }
}

/// The stages run in the order of the fields.
#[derive(Clone, Default)]
pub(crate) struct Epilogue {
    pub addends: Vec<Operand>,
    pub activation: Option<Activation>,
    pub gate: Option<(Activation, Operand)>,
}

impl Epilogue {
    pub const MAX_ADDENDS: usize = 2;

    pub fn operands(&self) -> usize {
        self.addends.len() + usize::from(self.gate.is_some())
    }

    pub(super) fn attach(&self, mut launch: Launch, output: Operand) -> Launch {
        const FOREVER: usize = u32::MAX as usize;
        const NAMES: [[&str; 4]; Epilogue::MAX_ADDENDS] = [
            ["first_addend", "HAS_FIRST", "FIRST_PERIOD", "FIRST_SPAN"],
            ["second_addend", "HAS_SECOND", "SECOND_PERIOD", "SECOND_SPAN"],
        ];
        let shape = output.shape;
        for (index, [binding, present, period, span]) in NAMES.into_iter().enumerate() {
            launch = launch.constant(present, index < self.addends.len());
            if let Some(addend) = self.addends.get(index) {
                let pattern = match Broadcast::between(addend.shape, shape) {
                    Some(Broadcast::Channels) => (shape.pixel_quads(), FOREVER),
                    Some(Broadcast::PerImage) => (shape.pixel_quads(), shape.row_quads()),
                    Some(Broadcast::PerPixel) => (shape.row_quads(), FOREVER),
                    _ => (1, 1),
                };
                launch = launch.bind(binding, addend.slot);
                launch = launch.constant(period, pattern.0).constant(span, pattern.1);
            }
        }
        if let Some((_, gate)) = self.gate {
            launch = launch.bind("gate", gate.slot);
        }
        // Leaving the channels out where they do not matter lets layers share a pipeline.
        let channels_matter = !shape.channels.is_multiple_of(4)
            || self.addends.iter().any(|addend| addend.shape != shape);
        launch
            .bind("output", output.slot)
            .constant("OUTPUT_CHANNELS", if channels_matter { shape.channels } else { 4 })
            .constant("ACTIVATION", self.activation.map_or(0, |kind| kind as usize))
            .constant("HAS_GATE", self.gate.is_some())
            .constant("GATE", self.gate.map_or(0, |(kind, _)| kind as usize))
            .constant("RELU", Activation::Relu as usize)
            .constant("LEAKY_RELU", Activation::LeakyRelu as usize)
            .constant("SIGMOID", Activation::Sigmoid as usize)
            .constant("TANH", Activation::Tanh as usize)
            .constant("FOREVER", FOREVER)
    }
}
