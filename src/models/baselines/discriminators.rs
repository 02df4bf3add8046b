//! The judges of whole pictures, of single objects, and of Grid2Im's masks.

use serde::{Deserialize, Serialize};

use super::{Baseline, BaselineArchitecture};
use crate::autograd::{Convolution, Tensor};
use crate::error::{Result, ensure};
use crate::family::ensure_widths;
use crate::models::shared::adversarial::Judgement;
use crate::models::shared::layers::standardized;
use crate::models::shared::multi_scale_discriminator::MultiScaleDiscriminator;
use crate::nn::Scope;

/// The shapes of the discriminators that train a baseline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BaselineDiscriminators {
    /// The channels of each halving in SG2Im's judge of pictures.
    pub image_widths: Vec<usize>,
    /// Grid2Im's judge of pictures, which also sees their layouts.
    pub multi_scale: Option<MultiScaleDiscriminator>,
    /// The side of the crops that the judge of objects sees.
    pub object_crop: usize,
    /// The channels of each halving of them.
    pub object_widths: Vec<usize>,
    /// The width of the vector from which it tells a crop's class, and whether it is real.
    pub object_hidden: usize,
    /// The channels of the three hidden layers of Grid2Im's judge of masks.
    pub mask_widths: Option<[usize; 3]>,
}

pub(super) const STRIDED: Convolution = Convolution { kernel: 3, stride: 2, padding: 1 };
const UNPADDED_HALVING: Convolution = Convolution { padding: 0, ..Convolution::HALVING };

/// sg2im's stack of unpadded halvings, which ends without a norm or an activation.
pub(super) fn trunk<'t>(net: &Scope<'t>, images: Tensor<'t>, widths: &[usize]) -> Tensor<'t> {
    widths.iter().enumerate().fold(images, |x, (depth, &width)| {
        let net = net.at(depth);
        let x = if depth == 0 { x } else { net.at("norm").batch_norm(x).leaky_relu() };
        net.at("conv").conv(x, width, UNPADDED_HALVING)
    })
}

/// Checks that a [`trunk`] leaves something of images with this side.
pub(super) fn ensure_trunk(setting: &str, widths: &[usize], side: usize) -> Result<()> {
    ensure_widths(setting, widths)?;
    let left = widths.iter().try_fold(side, |side, _| UNPADDED_HALVING.small_side(side));
    let rule = format!("fewer, or their input larger than {side}x{side} and at most 256x256");
    ensure(left.is_some() && side <= 256, setting, &rule)
}

impl BaselineDiscriminators {
    pub(super) fn validate(&self, generator: &BaselineArchitecture) -> Result<()> {
        ensure_trunk("object_widths", &self.object_widths, self.object_crop)?;
        ensure_widths("object_hidden", &[self.object_hidden])?;
        match (generator.kind, &self.multi_scale, self.mask_widths) {
            (Baseline::Sg2im, None, None) => {
                ensure_trunk("image_widths", &self.image_widths, generator.size)
            }
            (Baseline::Grid2im, Some(multi_scale), Some(mask_widths)) => {
                ensure_widths("mask_widths", &mask_widths)?;
                multi_scale.validate()
            }
            _ => ensure(false, "base", "a recipe of the same `kind`"),
        }
    }

    /// Whether each crop is real, and the logits of its class.
    pub(super) fn judge_objects<'t>(
        &self,
        net: &Scope<'t>,
        crops: Tensor<'t>,
        classes: usize,
    ) -> [Tensor<'t>; 2] {
        let x = trunk(net, crops, &self.object_widths).global_average();
        let x = net.at("hidden").dense(x, self.object_hidden);
        [net.at("real").dense(x, 1), net.at("class").dense(x, classes)]
    }
}

/// Judges each mask as an example of the class in `one_hot`.
pub(super) fn judge_masks<'t>(
    net: &Scope<'t>,
    masks: Tensor<'t>,
    one_hot: Tensor<'t>,
    widths: [usize; 3],
) -> Judgement<'t> {
    let same = Convolution::same(3);
    let first = net.at(0).conv(masks, widths[0], STRIDED).leaky_relu();
    let second = standardized(net.at(1).conv_without_bias(first, widths[1], STRIDED)).leaky_relu();
    let named = second.join(one_hot.upsample_nearest(second.shape().width));
    let third = standardized(net.at(2).conv_without_bias(named, widths[2], same)).leaky_relu();
    let scores = net.at("score").conv(third, 1, same);
    Judgement { features: vec![first, second, third], scores: vec![scores] }
}
