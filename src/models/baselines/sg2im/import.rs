//! sg2im's models, as its training script saves them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use super::settings::{Rows, Settings};
use crate::error::Error;
use crate::family::Architecture;
use crate::models::baselines::{Baseline, BaselineArchitecture, BaselineModel};
use crate::nn::Array;
use crate::scene::Vocabulary;
use crate::weights::{Checkpoint, filter};

/// The error is what is wrong with the checkpoint. The caller adds its name.
type Result<T> = std::result::Result<T, String>;

/// What to use in place of the settings that a checkpoint stores, or where it has none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sg2imOptions {
    /// The classes, in the order of sg2im's numbers from 1. Without them or stored ones, a model of
    /// COCO-Stuff's shape has its classes, and any other has numbers from 0.
    pub classes: Option<Vocabulary>,
    /// The side of its pictures. Without it or a stored one, 64.
    pub size: Option<usize>,
}

/// Reads an sg2im checkpoint, with its architecture taken from the tensors' shapes.
pub fn import_sg2im(path: &Path, options: &Sg2imOptions) -> crate::error::Result<BaselineModel> {
    convert(path, options).map_err(Error::in_file(path))
}

pub(crate) const CLASS_TABLE: &str = "obj_embeddings.weight";
const RELATION_TABLE: &str = "pred_embeddings.weight";

/// sg2im's pictures have ImageNet's normalisation.
const COLOR_MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const COLOR_DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

fn convert(path: &Path, options: &Sg2imOptions) -> Result<BaselineModel> {
    let checkpoint = Checkpoint::open(path)?.network_with(CLASS_TABLE);
    let checkpoint = checkpoint.ok_or("it holds no sg2im model")?;
    let settings = Settings::read(path)?;
    let architecture =
        architecture(&checkpoint, options.size.map_or_else(|| settings.size(), Ok)?)?;
    let [classes, relations] =
        [CLASS_TABLE, RELATION_TABLE].map(|name| length(&checkpoint, name, 0));
    let (vocabulary, class_rows) = settings.classes(classes?, options.classes.as_ref())?;
    let relation_rows = settings.relations(relations?)?;

    let mut converter = Converter { checkpoint, shape: &architecture, arrays: BTreeMap::new() };
    converter.table(CLASS_TABLE, "graph.class.table", &class_rows)?;
    converter.table(RELATION_TABLE, "graph.relation.table", &relation_rows)?;
    (0..architecture.graph_layers).try_for_each(|layer| converter.graph_layer(layer))?;
    converter.boxes_and_masks()?;
    converter.refinement()?;

    let Converter { mut checkpoint, arrays, .. } = converter;
    // It serves only a loss.
    checkpoint.discard("rel_aux_net.");
    checkpoint.finish()?;
    crate::weights::ensure_finite(&arrays)?;
    Ok(BaselineModel::new(architecture, vocabulary, arrays))
}

fn length(checkpoint: &Checkpoint, name: &str, axis: usize) -> Result<usize> {
    let length = checkpoint.shape(name).and_then(|shape| shape.get(axis).copied());
    length.ok_or_else(|| format!("it has no tensor `{name}` of the right rank"))
}

fn graph_layer_name(layer: usize) -> String {
    layer.checked_sub(1).map_or("gconv".into(), |later| format!("gconv_net.gconvs.{later}"))
}

fn refinement_name(stage: usize, layer: usize) -> String {
    format!("refinement_net.refinement_modules.{stage}.net.{layer}")
}

fn architecture(checkpoint: &Checkpoint, size: usize) -> Result<BaselineArchitecture> {
    // The outputs of each of a numbered series of layers.
    let series = |name: &dyn Fn(usize) -> String| -> Vec<usize> {
        (0..).map_while(|n| length(checkpoint, &format!("{}.weight", name(n)), 0).ok()).collect()
    };
    let embedding = length(checkpoint, CLASS_TABLE, 1)?;
    let first_inputs = length(checkpoint, &format!("{}.weight", refinement_name(0, 0)), 1)?;
    let mask_stages = series(&|stage| format!("mask_net.{}", 4 * stage + 2)).len();
    if mask_stages == 0 {
        return Err("it was trained without masks (--mask_size 0), which is not supported".into());
    }
    let architecture = BaselineArchitecture {
        kind: Baseline::Sg2im,
        size,
        embedding,
        graph_layers: series(&|layer| format!("{}.net1.0", graph_layer_name(layer))).len(),
        graph_hidden: length(checkpoint, "gconv.net1.0.weight", 0)?,
        mask_size: 2_usize.saturating_pow(mask_stages as u32),
        mask_width: embedding,
        noise: first_inputs.saturating_sub(embedding.saturating_add(1)),
        widths: series(&|stage| refinement_name(stage, 0)),
        residual_blocks: 0,
        outer_kernel: 0,
        appearance: 0,
        appearance_crop: 0,
        appearance_widths: Vec::new(),
    };
    architecture.validate().map_err(|error| error.to_string())?;
    Ok(architecture)
}

/// A dense layer or a convolution, in PyTorch's order.
struct Layer {
    side: usize,
    inputs: usize,
    weight: Vec<f32>,
    bias: Vec<f32>,
}

impl Layer {
    /// The filter from some of its inputs to some of its outputs, with the channels last.
    fn filter(&self, inputs: &[usize], outputs: &[usize]) -> Array {
        let taps = self.side * self.side;
        filter([outputs.len(), inputs.len(), self.side, self.side], |output, column| {
            let row = outputs[output] * self.inputs + inputs[column / taps];
            self.weight[row * taps + column % taps]
        })
    }
}

fn listed<const N: usize>(ranges: [Range<usize>; N]) -> Vec<usize> {
    ranges.into_iter().flatten().collect()
}

fn first(count: usize) -> Vec<usize> {
    (0..count).collect()
}

/// Moves tensors from a checkpoint to the arrays that our layers ask for.
struct Converter<'a> {
    checkpoint: Checkpoint,
    shape: &'a BaselineArchitecture,
    arrays: BTreeMap<String, Array>,
}

impl Converter<'_> {
    fn table(&mut self, source: &str, name: &str, rows: &Rows) -> Result<()> {
        let width = self.shape.embedding;
        let table = self.checkpoint.take(source, &[rows.stored, width])?;
        let values = rows.kept.iter().flat_map(|row| &table[row * width..][..width]).copied();
        let dimensions = vec![rows.kept.len(), 1, 1, width];
        self.arrays.insert(name.into(), Array { dimensions, values: values.collect() });
        Ok(())
    }

    /// sg2im puts each link between its two ends, and ours has layers of its own for it.
    fn graph_layer(&mut self, layer: usize) -> Result<()> {
        let (width, hidden) = (self.shape.embedding, self.shape.graph_hidden);
        let source = |part| format!("{}.{part}", graph_layer_name(layer));
        let name = |part| format!("graph.{layer}.{part}");
        let split = |end: usize| {
            [listed([0..end, end + width..2 * end + width]), (end..end + width).collect()]
        };

        let (triples, [ends, link]) =
            (self.take(&source("net1.0"), &[hidden, 3 * width])?, split(width));
        self.add_part(&name("ends"), &triples, &ends, &first(hidden));
        self.arrays.insert(name("link.weight"), triples.filter(&link, &first(hidden)));

        let results = self.take(&source("net1.2"), &[2 * hidden + width, hidden])?;
        for (part, outputs) in ["messages", "new_link"].into_iter().zip(split(hidden)) {
            self.add_part(&name(part), &results, &first(hidden), &outputs);
        }
        self.copy(&source("net2.0"), &name("node"), &[hidden, hidden])?;
        self.copy(&source("net2.2"), &name("new_node"), &[width, hidden])
    }

    fn boxes_and_masks(&mut self) -> Result<()> {
        let (width, hidden) = (self.shape.embedding, self.shape.graph_hidden);
        self.copy("box_net.0", "box.hidden", &[hidden, width])?;
        self.copy("box_net.2", "box.corners", &[4, hidden])?;
        let stages = self.shape.mask_size.ilog2();
        let source = |stage, layer| format!("mask_net.{}", 4 * stage + layer);
        for stage in 0..stages {
            self.batch_norm(&source(stage, 1), &format!("mask.{stage}.norm"), width)?;
            self.copy(&source(stage, 2), &format!("mask.{stage}.conv"), &[width, width, 3, 3])?;
        }
        self.copy(&source(stages, 0), "mask.logit", &[1, width, 1, 1])
    }

    fn refinement(&mut self) -> Result<()> {
        let layout = self.shape.embedding + self.shape.noise;
        // The first stage starts from one channel of zeros, whose weights do nothing.
        let (mut features, mut idle) = (0, 1);
        for (stage, &width) in self.shape.widths.iter().enumerate() {
            let mut inputs = layout + features;
            for layer in 0..2 {
                let name = |part| format!("picture.{stage}.{layer}.{part}");
                let conv =
                    self.take(&refinement_name(stage, 3 * layer), &[width, inputs + idle, 3, 3])?;
                self.add_part(&name("conv"), &conv, &first(inputs), &first(width));
                self.batch_norm(&refinement_name(stage, 3 * layer + 1), &name("norm"), width)?;
                (inputs, idle) = (width, 0);
            }
            features = width;
        }
        self.copy("refinement_net.output_conv.0", "picture.hidden", &[features, features, 3, 3])?;

        // The last layer takes over the way from normalised colours to ours.
        let mut color = self.take("refinement_net.output_conv.2", &[3, features, 1, 1])?;
        for (channel, row) in color.weight.chunks_mut(features).enumerate() {
            let scale = 2.0 * COLOR_DEVIATION[channel];
            row.iter_mut().for_each(|weight| *weight *= scale);
            color.bias[channel] = scale * color.bias[channel] + 2.0 * COLOR_MEAN[channel] - 1.0;
        }
        self.add_part("picture.color", &color, &first(features), &first(3));
        Ok(())
    }

    fn batch_norm(&mut self, source: &str, name: &str, channels: usize) -> Result<()> {
        let mut take = |part| self.checkpoint.take(&format!("{source}.{part}"), &[channels]);
        // Ours multiplies by one plus its scale.
        let scale = take("weight")?.into_iter().map(|scale| scale - 1.0);
        let modulation = scale.chain(take("bias")?).collect();
        let moments = [take("running_mean")?, take("running_var")?].concat();
        self.arrays.insert(format!("{name}.modulation"), Array::vector(modulation));
        self.arrays.insert(format!("{name}.moments"), Array::vector(moments));
        Ok(())
    }

    fn take(&mut self, source: &str, shape: &[usize]) -> Result<Layer> {
        Ok(Layer {
            side: shape.get(2).copied().unwrap_or(1),
            inputs: shape[1],
            weight: self.checkpoint.take(&format!("{source}.weight"), shape)?,
            bias: self.checkpoint.take(&format!("{source}.bias"), &shape[..1])?,
        })
    }

    fn copy(&mut self, source: &str, name: &str, shape: &[usize]) -> Result<()> {
        let layer = self.take(source, shape)?;
        self.add_part(name, &layer, &first(shape[1]), &first(shape[0]));
        Ok(())
    }

    fn add_part(&mut self, name: &str, layer: &Layer, inputs: &[usize], outputs: &[usize]) {
        let bias = outputs.iter().map(|&output| layer.bias[output]).collect();
        self.arrays.insert(format!("{name}.weight"), layer.filter(inputs, outputs));
        self.arrays.insert(format!("{name}.bias"), Array::vector(bias));
    }
}
