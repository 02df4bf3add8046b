//! LPIPS 0.1 (Zhang and others, 2018): how different two pictures look.

use image::RgbImage;

use super::embedder::Embedder;
use super::vgg::Vgg;
use super::{Pretrained, alexnet};
use crate::autograd::Tensor;
use crate::error::{Error, Result, ensure};
use crate::gpu::Gpu;
use crate::nn::{Scope, Weights};
use crate::weights::{Arrays, conv_layer, read_state_dict, take};

/// The perceptual distance between pictures, at their own resolution.
pub struct Lpips {
    name: String,
    backbone: Backbone,
    embedder: Embedder<2>,
}

#[derive(Clone, Copy)]
enum Backbone {
    AlexNet,
    Vgg,
}

impl Lpips {
    /// Reads torchvision's AlexNet or VGG-16, and the linear heads that LPIPS's authors trained for
    /// it. Without heads every channel weighs 1, and distances are on a much larger scale.
    pub fn open(gpu: &Gpu, backbone: &Pretrained, heads: Option<&Pretrained>) -> Result<Self> {
        let found_heads = heads.map(|heads| read_state_dict(&heads.path)).transpose()?;
        let found = read_state_dict(&backbone.path)?;
        let (kind, arrays) = match alexnet::is_in(&found) {
            true => (Backbone::AlexNet, alexnet::convert(found)),
            false => (Backbone::Vgg, Vgg::LPIPS.convert(found)),
        };
        let mut arrays = arrays.map_err(|problem| {
            Error::in_file(&backbone.path)(format!("{problem}; LPIPS needs AlexNet or VGG-16"))
        })?;
        arrays.extend(kind.heads(found_heads).map_err(|problem| {
            let remedy = format!("it is not LPIPS's heads for {}", kind.name());
            Error::in_file(&heads.unwrap_or(backbone).path)(format!("{problem}; {remedy}"))
        })?);

        let calibration = heads.map_or("uncalibrated".into(), |h| format!("heads of {}", h.name));
        let weights = Weights::loaded(arrays);
        Ok(Self {
            name: format!("{} ({}, {calibration})", backbone.name, kind.name()),
            backbone: kind,
            embedder: Embedder::new(
                gpu,
                weights,
                Box::new(move |net, pair| kind.distance(net, pair)),
            )?,
        })
    }

    /// Its weights, as a score should cite them.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Fails unless the backbone can take pictures with a side of this length.
    pub fn check_side(&self, side: usize) -> Result<()> {
        let (fits, rule) = match self.backbone {
            Backbone::AlexNet => (side >= 31, "at least 31 for LPIPS with AlexNet"),
            Backbone::Vgg => (side.is_multiple_of(16), "a multiple of 16 for LPIPS with VGG-16"),
        };
        ensure(fits, "size", rule)
    }

    /// The distance from each picture of `first` to the one at its place in `second`.
    pub fn distances(&mut self, first: &[RgbImage], second: &[RgbImage]) -> Result<Vec<f64>> {
        ensure(first.len() == second.len(), "pictures", "in pairs")?;
        let mut sides = first.iter().flat_map(|picture| [picture.width(), picture.height()]);
        sides.try_for_each(|side| self.check_side(side as usize))?;
        let pairs: Vec<[&RgbImage; 2]> = first.iter().zip(second).map(Into::into).collect();
        let distances = self.embedder.run(&pairs)?;
        ensure(distances.iter().all(|d| d.is_finite()), &self.name, "weights of a finite size")?;
        Ok(distances.into_iter().map(f64::from).collect())
    }
}

impl Backbone {
    fn name(self) -> &'static str {
        match self {
            Self::AlexNet => "AlexNet",
            Self::Vgg => "VGG-16",
        }
    }

    /// A dense layer for each map, from the authors' tensors or else of ones.
    fn heads(self, mut found: Option<Arrays>) -> Result<Arrays, String> {
        let widths = match self {
            Self::AlexNet => [64, 192, 384, 256, 256],
            Self::Vgg => [64, 128, 256, 512, 512],
        };
        let mut arrays = Arrays::new();
        for (map, width) in widths.into_iter().enumerate() {
            let (name, dimensions) = (format!("lin{map}"), [1, width, 1, 1]);
            let weights = match &mut found {
                Some(found) => take(found, &format!("{name}.model.1.weight"), &dimensions)?,
                None => vec![1.0; width],
            };
            arrays.extend(conv_layer(&name, &weights, dimensions, |_, _| 1.0, vec![0.0]));
        }
        Ok(arrays)
    }

    fn distance<'t>(self, net: &Scope<'t>, pair: [Tensor<'t>; 2]) -> Tensor<'t> {
        let [first, second] = pair.map(|pictures| match self {
            Self::AlexNet => alexnet::features(net, pictures),
            Self::Vgg => Vgg::LPIPS.features(net, pictures),
        });
        // A head is linear, so it can follow the mean over positions.
        let term = |map: usize| {
            let difference = first[map].unit_length() * -1.0 + second[map].unit_length();
            net.at(format!("lin{map}")).dense((difference * difference).global_average(), 1)
        };
        (1..first.len()).fold(term(0), |sum, map| sum + term(map))
    }
}
