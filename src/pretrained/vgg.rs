//! VGG-16 and VGG-19 (Simonyan and Zisserman, 2015), whose maps stand in for an eye.

use std::collections::BTreeMap;
use std::path::Path;

use crate::autograd::{Convolution, Shape, Tensor};
use crate::error::{Error, Result};
use crate::nn::{Array, Scope};
use crate::weights::{conv_layer, read_state_dict, take};

const WIDTHS: [usize; 5] = [64, 128, 256, 512, 512];
const IMAGENET_MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const IMAGENET_DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

/// Which of the two networks a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    Sixteen,
    Nineteen,
}

impl Depth {
    /// The depth of weights that have the tensors named. VGG-16 pools at number 16.
    pub fn of(has: impl FnOnce(&str) -> bool) -> Self {
        if has("features.16.weight") { Self::Nineteen } else { Self::Sixteen }
    }

    /// The numbers that torchvision gives each stage's convolutions.
    fn stages(self) -> [&'static [usize]; 5] {
        match self {
            Self::Sixteen => [&[0, 2], &[5, 7], &[10, 12, 14], &[17, 19, 21], &[24, 26, 28]],
            Self::Nineteen => {
                [&[0, 2], &[5, 7], &[10, 12, 14, 16], &[19, 21, 23, 25], &[28, 30, 32, 34]]
            }
        }
    }
}

/// One use of the network.
pub(crate) struct Vgg {
    /// The maps to give, in order and counted from 1: `(3, 2)` is relu3_2.
    pub taps: &'static [(usize, usize)],
    /// Whether pictures get ImageNet's normalisation, or enter as they are.
    pub normalizes: bool,
    /// The networks that will do, the right one first.
    pub depths: &'static [Depth],
}

/// A convolution, with its stage and its place in that.
struct Layer {
    place: (usize, usize),
    name: String,
    width: usize,
}

impl Vgg {
    /// That of LPIPS (Zhang and others, 2018).
    pub const LPIPS: Self = Self {
        taps: &[(1, 2), (2, 2), (3, 3), (4, 3), (5, 3)],
        normalizes: true,
        depths: &[Depth::Sixteen],
    };

    /// That of the [`perceptual_loss`].
    pub const PERCEPTUAL: Self = Self {
        taps: &[(1, 1), (2, 1), (3, 1), (4, 1), (5, 1)],
        normalizes: false,
        depths: &[Depth::Nineteen, Depth::Sixteen],
    };

    /// The tapped maps of pictures from -1 to 1. `net` is the root of the [loaded](Self::load)
    /// weights.
    pub fn features<'t>(&self, net: &Scope<'t>, pictures: Tensor<'t>) -> Vec<Tensor<'t>> {
        let (mut x, mut maps) = (pictures, Vec::new());
        if self.normalizes {
            let centering = IMAGENET_MEAN.map(|mean| 1.0 - 2.0 * mean);
            x = x + net.tape().constant(Shape::vectors(1, 3), &centering);
        }
        for Layer { place, name, width } in self.layers(Depth::of(|name| net.holds(name))) {
            if let (2.., 1) = place {
                x = x.max_pool();
            }
            x = net.at(name).conv(x, width, Convolution::same(3)).relu();
            maps.extend(self.taps.contains(&place).then_some(x));
        }
        maps
    }

    /// Reads the weights that [`features`](Self::features) needs from a safetensors file or a
    /// PyTorch checkpoint, with torchvision's names.
    pub fn load(&self, path: &Path) -> Result<BTreeMap<String, Array>> {
        let needed = match self.depths {
            [Depth::Nineteen, ..] => format!("{VGG_19}. A substitute is {VGG_16}"),
            _ => VGG_16.into(),
        };
        let refuse =
            |problem: String| Error::in_file(path)(format!("{problem}; it needs {needed}"));
        std::fs::metadata(path).map_err(|error| refuse(error.to_string()))?;
        self.convert(read_state_dict(path)?).map_err(refuse)
    }

    /// Says so if the file holds a substitute for the right network.
    pub fn substitution(&self, path: &Path) -> Option<String> {
        let found = self.load(path).ok()?;
        (Depth::of(|name| found.contains_key(name)) != self.depths[0]).then(|| {
            format!("{} holds VGG-16, a substitute for the published VGG-19", path.display())
        })
    }

    /// As [`load`](Self::load), from tensors that are already read.
    pub fn convert(
        &self,
        mut found: BTreeMap<String, Array>,
    ) -> Result<BTreeMap<String, Array>, String> {
        let depth = Depth::of(|name| found.contains_key(name));
        if !self.depths.contains(&depth) {
            return Err("it holds another depth of VGG".into());
        }
        let (mut arrays, mut inputs) = (BTreeMap::new(), 3);
        for Layer { place, name, width: outputs } in self.layers(depth) {
            let dimensions = [outputs, inputs, 3, 3];
            let bias = take(&mut found, &format!("{name}.bias"), &[outputs])?;
            let weights = take(&mut found, &format!("{name}.weight"), &dimensions)?;
            // The first layer takes over the scaling of its input.
            let scales = self.normalizes && place == (1, 1);
            let scale =
                |input: usize, _| if scales { 0.5 / IMAGENET_DEVIATION[input] } else { 1.0 };
            arrays.extend(conv_layer(&name, &weights, dimensions, scale, bias));
            inputs = outputs;
        }
        Ok(arrays)
    }

    /// The convolutions up to the last tap.
    fn layers(&self, depth: Depth) -> impl Iterator<Item = Layer> {
        let stages = (1..).zip(depth.stages()).zip(WIDTHS);
        let layers = stages.flat_map(|((stage, numbers), width)| {
            (1..).zip(numbers).map(move |(nth, number)| Layer {
                place: (stage, nth),
                name: format!("features.{number}"),
                width,
            })
        });
        layers.take_while(|layer| Some(&layer.place) <= self.taps.last())
    }
}

const VGG_16: &str =
    "VGG-16, which `train` downloads if the recipe has `vgg = \"vgg16.safetensors\"` in [losses]";
const VGG_19: &str = "torchvision's VGG-19, as .pth or .safetensors";

/// The perceptual loss of pix2pixHD (Wang and others, 2018), which SPADE and Grid2Im share.
pub(crate) fn perceptual_loss<'t>(
    net: &Scope<'t>,
    fake: Tensor<'t>,
    real: Tensor<'t>,
) -> Tensor<'t> {
    let [fake, real] = [fake, real].map(|pictures| Vgg::PERCEPTUAL.features(net, pictures));
    let distance = |stage: usize| fake[stage].l1_loss(real[stage]);
    let finer = [32.0_f32, 16.0, 8.0, 4.0].into_iter().enumerate();
    finer.fold(distance(4), |total, (stage, divisor)| total + distance(stage) * divisor.recip())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::Tape;
    use crate::nn::{Mode, Weights};

    /// Zeros under torchvision's names, as far as `vgg` reads them.
    fn file(vgg: &Vgg, depth: Depth) -> BTreeMap<String, Array> {
        let zeros = |dimensions: Vec<usize>| Array {
            values: vec![0.0; dimensions.iter().product()],
            dimensions,
        };
        let mut inputs = 3;
        let layer = |Layer { name, width, .. }| {
            let filter = zeros(vec![width, std::mem::replace(&mut inputs, width), 3, 3]);
            [(format!("{name}.weight"), filter), (format!("{name}.bias"), zeros(vec![width]))]
        };
        vgg.layers(depth).flat_map(layer).collect()
    }

    #[test]
    fn taps_are_the_published_layers() {
        let tapped = |vgg: &Vgg, depth| {
            let layers = vgg.layers(depth).filter(|layer| vgg.taps.contains(&layer.place));
            layers.map(|layer| layer.name.replace("features.", "")).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(tapped(&Vgg::LPIPS, Depth::Sixteen), "2 7 14 21 28");
        assert_eq!(tapped(&Vgg::PERCEPTUAL, Depth::Nineteen), "0 5 10 19 28");
    }

    #[test]
    fn the_tensors_tell_the_depth() -> Result<(), String> {
        let vgg = Vgg { taps: &[(1, 1), (4, 1)], ..Vgg::PERCEPTUAL };
        for depth in [Depth::Sixteen, Depth::Nineteen] {
            let (tape, weights) = (Tape::new(), Weights::loaded(vgg.convert(file(&vgg, depth))?));
            let pictures = tape.input(Shape::new(1, 32, 32, 3));
            let maps = vgg.features(&weights.scope(&tape, Mode::Inference), pictures);
            let shapes: Vec<_> = maps.iter().map(|map| map.shape().dimensions()).collect();
            assert_eq!(shapes, [[1, 32, 32, 64], [1, 4, 4, 512]]);
            assert!(tape.check().is_ok() && weights.unused().is_none());
        }
        let refusal = Vgg::LPIPS.convert(file(&vgg, Depth::Nineteen)).unwrap_err();
        assert_eq!(refusal, "it holds another depth of VGG");
        Ok(())
    }
}
