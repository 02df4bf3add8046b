//! SPADE generators, as their authors' code saves them.

use std::collections::BTreeMap;
use std::path::Path;

use super::encoder::ENCODER;
use super::layers::dot;
use super::{SpadeArchitecture, SpadeModel, SpadeOptions, Upsampling};
use crate::error::Error;
use crate::family::Architecture;
use crate::models::shared::coco_stuff;
use crate::nn::Array;
use crate::scene::Vocabulary;
use crate::weights::{Checkpoint, channels_last, ensure_finite, filter};

/// The error is what is wrong with the checkpoint. The caller adds its name.
type Result<T> = std::result::Result<T, String>;

/// Reads a generator's checkpoint, with its architecture taken from the tensors' shapes.
pub fn import_spade(path: &Path, options: &SpadeOptions) -> crate::error::Result<SpadeModel> {
    convert(path, options).map_err(Error::in_file(path))
}

impl SpadeModel {
    /// Adds the style encoder that was trained with this generator, from its own checkpoint.
    pub fn import_encoder(&mut self, path: &Path) -> crate::error::Result<()> {
        self.arrays
            .extend(convert_encoder(path, &self.architecture).map_err(Error::in_file(path))?);
        self.architecture.encoder = true;
        Ok(())
    }
}

fn convert(path: &Path, options: &SpadeOptions) -> Result<SpadeModel> {
    let checkpoint = Checkpoint::open(path)?.network_with(FIRST_HIDDEN).ok_or(
        "it holds no SPADE generator; the generator's file has a name like latest_net_G.pth",
    )?;
    let (architecture, label_channels) = architecture(&checkpoint, options)?;
    options.ensure_settled(label_channels)?;
    let vocabulary = vocabulary(label_channels, options)?;
    let mut converter = Converter { checkpoint, options, label_channels, arrays: BTreeMap::new() };
    converter.generator(&architecture)?;
    Ok(SpadeModel::new(architecture, vocabulary, converter.finish()?))
}

fn convert_encoder(
    path: &Path,
    architecture: &SpadeArchitecture,
) -> Result<BTreeMap<String, Array>> {
    if architecture.style == 0 {
        return Err("the generator was saved without --use_vae, so it has no encoder".into());
    }
    let checkpoint = Checkpoint::open(path)?
        .network_with("fc_mu.weight")
        .ok_or("it holds no style encoder; the encoder's file has a name like latest_net_E.pth")?;
    let options = &SpadeOptions::default();
    let mut converter =
        Converter { checkpoint, options, label_channels: 0, arrays: BTreeMap::new() };
    converter.encoder(architecture)?;
    let arrays = converter.finish()?.into_iter();
    Ok(arrays.map(|(name, array)| (format!("{ENCODER}.{name}"), array)).collect())
}

pub(crate) const FIRST_HIDDEN: &str = "head_0.norm_0.mlp_shared.0.weight";

/// With the channels of its label maps.
fn architecture(
    checkpoint: &Checkpoint,
    options: &SpadeOptions,
) -> Result<(SpadeArchitecture, usize)> {
    let shapes = ["fc.weight", FIRST_HIDDEN, "head_0.conv_0.bias"].map(|n| checkpoint.shape(n));
    let [Some(first), Some(&[hidden, channels, 3, 3]), Some(&[widest])] = shapes else {
        return Err(format!("`{FIRST_HIDDEN}` is not a 3x3 filter, or a first layer is missing"));
    };
    let style = if let &[_, style] = first { style } else { 0 };
    let has_last_block = checkpoint.shape("up_4.conv_0.bias").is_some();
    let least = if has_last_block { Upsampling::Most } else { Upsampling::Normal };
    let upsampling = options.upsampling.unwrap_or(least);
    if has_last_block != (upsampling == Upsampling::Most) {
        return Err("--upsampling is `most` if, and only if, there is a block `up_4`".into());
    }
    let (size, ngf) = (options.size, widest / 16);
    let architecture = SpadeArchitecture { size, ngf, hidden, upsampling, style, encoder: false };
    architecture.validate().map_err(|error| error.to_string())?;
    let (side, made) = (architecture.sides()[0], (first.first().unwrap_or(&0) / widest).isqrt());
    if style > 0 && side != made {
        return Err(format!(
            "its style makes a first map of {made}x{made}, not {side}x{side}; see --size and --upsampling"
        ));
    }
    Ok((architecture, channels))
}

fn vocabulary(label_channels: usize, options: &SpadeOptions) -> Result<Vocabulary> {
    let others = usize::from(options.unlabeled) + usize::from(options.edges);
    let count = label_channels.saturating_sub(others);
    let vocabulary = match &options.classes {
        Some(classes) if classes.len() != count => {
            return Err(format!(
                "its {label_channels} input channels leave {count} for classes, and the list has {} \
                 apart from void; see --no-unlabeled and --no-edges",
                classes.len()
            ));
        }
        Some(classes) => Ok(classes.clone()),
        None if count == coco_stuff::CLASSES => coco_stuff::vocabulary(),
        None => Vocabulary::numbered(count),
    };
    vocabulary.map_err(|error| error.to_string())
}

/// Moves tensors from a checkpoint to the arrays that our layers ask for.
struct Converter<'a> {
    checkpoint: Checkpoint,
    options: &'a SpadeOptions,
    label_channels: usize,
    arrays: BTreeMap<String, Array>,
}

impl Converter<'_> {
    fn generator(&mut self, architecture: &SpadeArchitecture) -> Result<()> {
        let (mut inputs, hidden) = (16 * architecture.ngf, architecture.hidden);
        if architecture.style == 0 {
            self.label_conv("fc", "fc", inputs)?;
        } else {
            self.dense("fc", [1, architecture.style], [architecture.sides()[0].pow(2), inputs])?;
        }
        for block in architecture.blocks() {
            let (name, outputs) = (|layer| format!("{}.{layer}", block.name), block.channels);
            self.spade(&name("norm_0"), hidden, inputs)?;
            self.conv(&name("conv_0"), inputs, outputs)?;
            self.spade(&name("norm_1"), hidden, outputs)?;
            self.conv(&name("conv_1"), outputs, outputs)?;
            if inputs != outputs {
                self.spade(&name("norm_s"), hidden, inputs)?;
                let filter = self.filter(&name("conv_s"), 1, inputs, outputs)?;
                self.arrays.insert(name("conv_s.weight"), filter);
            }
            inputs = outputs;
        }
        self.conv("conv_img", inputs, 3)
    }

    fn encoder(&mut self, architecture: &SpadeArchitecture) -> Result<()> {
        let mut inputs = 3;
        for (name, outputs) in architecture.encoder_layers() {
            let filter = self.filter(&format!("{name}.0"), 3, inputs, outputs)?;
            self.arrays.insert(format!("{name}.weight"), filter);
            inputs = outputs;
        }
        let last = |name| self.dense(name, [4 * 4, inputs], [1, architecture.style]);
        ["fc_mu", "fc_var"].into_iter().try_for_each(last)
    }

    fn finish(self) -> Result<BTreeMap<String, Array>> {
        self.checkpoint.finish()?;
        ensure_finite(&self.arrays).map(|()| self.arrays)
    }

    /// A dense layer between two flattened maps, each given as its pixels and channels.
    fn dense(&mut self, name: &str, from: [usize; 2], to: [usize; 2]) -> Result<()> {
        let [inputs, outputs] = [from, to].map(|[pixels, channels]| pixels * channels);
        let matrix = &self.checkpoint.take(&format!("{name}.weight"), &[outputs, inputs])?;
        let mut bias = self.vector(&format!("{name}.bias"), outputs)?;
        bias.values = channels_last(to).map(|row| bias.values[row]).collect();
        let values = channels_last(from)
            .flat_map(|column| channels_last(to).map(move |row| matrix[row * inputs + column]));
        let filter = Array { dimensions: vec![1, 1, inputs, outputs], values: values.collect() };
        self.add(name, [filter, bias]);
        Ok(())
    }

    fn conv(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<()> {
        let layer = self.layer(name, inputs, outputs)?;
        self.add(name, layer);
        Ok(())
    }

    /// A convolution of the label map. Ours always has channels for unlabeled pixels and for edges,
    /// so those that the checkpoint lacks get weights of zero.
    fn label_conv(&mut self, source: &str, name: &str, outputs: usize) -> Result<()> {
        let [filter, bias] = self.layer(source, self.label_channels, outputs)?;
        let SpadeOptions { unlabeled, edges, .. } = *self.options;
        let zeros_unless = |present: bool| vec![0.0; if present { 0 } else { outputs }];
        let taps = filter.values.chunks(self.label_channels * outputs).flat_map(|tap| {
            let (labels, edge) = tap.split_at(tap.len() - usize::from(edges) * outputs);
            [labels, &zeros_unless(unlabeled), edge, &zeros_unless(edges)].concat()
        });
        let values: Vec<f32> = taps.collect();
        let dimensions = vec![3, 3, values.len() / (9 * outputs), outputs];
        self.add(name, [Array { dimensions, values }, bias]);
        Ok(())
    }

    /// Scale and shift become one convolution.
    fn spade(&mut self, name: &str, hidden: usize, channels: usize) -> Result<()> {
        let part = |part| format!("{name}.{part}");
        self.label_conv(&part("mlp_shared.0"), &part("shared"), hidden)?;
        let gamma = self.layer(&part("mlp_gamma"), hidden, channels)?;
        let beta = self.layer(&part("mlp_beta"), hidden, channels)?;
        self.add(name, [0, 1].map(|index| paired(&gamma[index], &beta[index], channels)));

        let mean = self.vector(&part("param_free_norm.running_mean"), channels)?;
        let variance = self.vector(&part("param_free_norm.running_var"), channels)?;
        self.arrays.insert(part("moments"), paired(&mean, &variance, channels));
        Ok(())
    }

    fn add(&mut self, name: &str, [filter, bias]: [Array; 2]) {
        self.arrays.extend([(format!("{name}.weight"), filter), (format!("{name}.bias"), bias)]);
    }

    /// A 3x3 filter and its bias.
    fn layer(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<[Array; 2]> {
        let filter = self.filter(name, 3, inputs, outputs)?;
        Ok([filter, self.vector(&format!("{name}.bias"), outputs)?])
    }

    fn vector(&mut self, name: &str, length: usize) -> Result<Array> {
        self.checkpoint.take(name, &[length]).map(Array::vector)
    }

    /// A filter with its channels last, and any spectral norm folded in.
    fn filter(&mut self, name: &str, side: usize, inputs: usize, outputs: usize) -> Result<Array> {
        let (shape, taps) = ([outputs, inputs, side, side], side * side);
        let is_spectral = self.checkpoint.shape(&format!("{name}.weight_orig")).is_some();
        let mut take =
            |part, shape: &[usize]| self.checkpoint.take(&format!("{name}.{part}"), shape);
        let matrix = take(if is_spectral { "weight_orig" } else { "weight" }, &shape)?;
        let rows: Vec<&[f32]> = matrix.chunks(inputs * taps).collect();
        let mut sigma = 1.0;
        if is_spectral {
            // At inference PyTorch makes no power iteration, and takes u and v as they were stored.
            let (u, v) = (take("weight_u", &[outputs])?, take("weight_v", &[inputs * taps])?);
            let projected: Vec<f32> = rows.iter().map(|row| dot(row, &v)).collect();
            sigma = dot(&u, &projected);
        }
        Ok(filter(shape, |output, column| rows[output][column] / sigma))
    }
}

/// Two arrays side by side, as [`paired_channels`](crate::autograd::Shape::paired_channels).
fn paired(first: &Array, second: &Array, channels: usize) -> Array {
    let padding = vec![0.0; channels.next_multiple_of(4) - channels];
    let pixels = first.values.chunks(channels).zip(second.values.chunks(channels));
    let values = pixels.flat_map(|(a, b)| [a, &padding, b, &padding].concat()).collect();
    Array {
        dimensions: [&first.dimensions[..3], &[2 * channels.next_multiple_of(4)]].concat(),
        values,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::family::{NoiseKey, Painter};
    use crate::gpu::Gpu;
    use crate::scene::Layout;

    #[test]
    fn classes_are_coco_stuffs_if_there_are_182_and_else_numbered() -> Result<()> {
        let coco = vocabulary(184, &SpadeOptions::default())?;
        let facts =
            [0, 90, 91, 181].map(|index| &coco.classes()[index]).map(|c| (c.id, &*c.name, c.thing));
        let expected = [
            (1, "person", true),
            (91, "hair brush", true),
            (92, "banner", false),
            (182, "wood", false),
        ];
        assert_eq!((coco.len(), facts), (182, expected));

        let others = vocabulary(184, &SpadeOptions { edges: false, ..SpadeOptions::default() })?;
        assert_eq!((others.len(), others.name(0), others.name(182)), (183, "0", "182"));
        Ok(())
    }

    #[test]
    fn a_layout_of_cocos_classes_is_painted_by_name() -> crate::error::Result<()> {
        let architecture = SpadeArchitecture { size: 32, ngf: 4, hidden: 4, ..Default::default() };
        let model = SpadeModel::random(architecture, coco_stuff::vocabulary()?)?;
        let (gpu, own) = (Gpu::new()?, model.vocabulary.clone());
        let (mut painter, key) = (Painter::new(&gpu, model)?, NoiseKey::new(0));
        let mut paint =
            |classes, vocabulary| painter.paint(&Layout::drawn(classes, "11 22"), vocabulary, key);

        // COCO's files leave ids out, so a layout model's indices are not the generator's channels.
        let layouts = Vocabulary::of(&["sea", "sky-other", "field"]);
        let picture = paint(&[1, 0], &layouts)?;
        assert!(picture == paint(&[156, 154], &own)? && picture != paint(&[1, 0], &own)?);
        assert!(
            matches!(paint(&[1, 2], &layouts), Err(Error::Unpaintable(name)) if name == "field")
        );
        Ok(())
    }
}
