//! The shape of a baseline.

use serde::{Deserialize, Serialize};

use super::discriminators::ensure_trunk;
use super::inputs::{Canvas, SceneInputs};
use crate::autograd::{Shape, Tensor};
use crate::error::{Result, ensure};
use crate::family::{Architecture, Model, ensure_size, ensure_widths};
use crate::models::shared::graph_batch::Capacity;
use crate::nn::Scope;

/// A trained SG2Im or Grid2Im.
pub type BaselineModel = Model<BaselineArchitecture>;

/// Which of the two a model is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Baseline {
    /// Paints the graph network's vectors with a cascaded refinement network.
    Sg2im,
    /// Paints classes and appearance vectors with pix2pixHD's generator.
    Grid2im,
}

/// The shape of a baseline's generator. SG2Im ignores the settings that name Grid2Im.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BaselineArchitecture {
    /// Which model it is.
    pub kind: Baseline,
    /// The side of its layouts and pictures: a power of two from 32 to 256.
    pub size: usize,
    /// The width of a node's or an edge's vector.
    pub embedding: usize,
    /// The number of graph convolutions.
    pub graph_layers: usize,
    /// Their hidden width, and the box network's.
    pub graph_hidden: usize,
    /// The side of an object's mask within its box: a power of two from 4 to 64.
    pub mask_size: usize,
    /// The channels of the mask network.
    pub mask_width: usize,
    /// The noise values of each pixel for SG2Im, and of each mask for Grid2Im. It may be 0.
    pub noise: usize,
    /// The channels at each resolution of the picture network, in the order that it reaches them.
    pub widths: Vec<usize>,
    /// The number of Grid2Im's residual blocks.
    #[serde(default)]
    pub residual_blocks: usize,
    /// The side of the first and last filters of Grid2Im's picture network.
    #[serde(default)]
    pub outer_kernel: usize,
    /// The values in Grid2Im's appearance vector.
    #[serde(default)]
    pub appearance: usize,
    /// The side of the crop from which Grid2Im reads it.
    #[serde(default)]
    pub appearance_crop: usize,
    /// The channels of each halving of that crop.
    #[serde(default)]
    pub appearance_widths: Vec<usize>,
}

impl Architecture for BaselineArchitecture {
    const KIND: &str = "baseline";
    /// An import is to compute what PyTorch does.
    const COMPACT: bool = false;

    fn size(&self) -> usize {
        self.size
    }

    fn set_size(&mut self, size: usize) {
        self.size = size;
    }

    fn validate(&self) -> Result<()> {
        ensure_size(self.size)?;
        ensure_widths("embedding", &[self.embedding])?;
        ensure_widths("graph_hidden", &[self.graph_hidden])?;
        ensure_widths("mask_width", &[self.mask_width])?;
        ensure_widths("widths", &self.widths)?;
        if self.noise > 0 {
            ensure_widths("noise", &[self.noise])?;
        }
        ensure((1..=32).contains(&self.graph_layers), "graph_layers", "from 1 to 32")?;
        ensure([4, 8, 16, 32, 64].contains(&self.mask_size), "mask_size", "4, 8, 16, 32 or 64")?;
        let most = self.size.ilog2() as usize;
        let fitting = format!("at most {most} numbers at size {}", self.size);
        ensure(self.widths.len() <= most, "widths", &fitting)?;
        if self.kind == Baseline::Grid2im {
            ensure(self.residual_blocks <= 32, "residual_blocks", "at most 32")?;
            ensure([1, 3, 5, 7].contains(&self.outer_kernel), "outer_kernel", "1, 3, 5 or 7")?;
            ensure_widths("appearance", &[self.appearance])?;
            ensure_trunk("appearance_widths", &self.appearance_widths, self.appearance_crop)?;
        }
        Ok(())
    }

    fn declare_weights(&self, net: &Scope, classes: usize) {
        let tape = net.tape();
        let inputs = SceneInputs::new(tape, Capacity { graphs: 1, objects: 1, edges: 1 }, classes);
        let objects = self.objects(net, &inputs);
        let planes = objects.masks().warp(objects.boxes(), self.size);
        let canvas = Canvas::new(tape, inputs.rows(), 1);
        let layouts = canvas.compose(planes, self.usual_vectors(net, &inputs, &objects));
        self.pictures(net, layouts, &canvas);
        if self.kind == Baseline::Grid2im {
            let side = self.appearance_crop;
            self.appearances(net, tape.input(Shape::new(1, side, side, 3)));
        }
    }
}

impl BaselineArchitecture {
    /// Paints composed layouts, with red, green and blue from -1 to 1.
    pub(super) fn pictures<'t>(
        &self,
        net: &Scope<'t>,
        layouts: Tensor<'t>,
        canvas: &Canvas<'t>,
    ) -> Tensor<'t> {
        let net = net.at("picture");
        match self.kind {
            Baseline::Sg2im => self.cascaded_refinement(&net, layouts, canvas.keys),
            Baseline::Grid2im => self.global_generator(&net, layouts),
        }
    }
}
