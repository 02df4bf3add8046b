//! One training step of a baseline.
//!
//! Both models paint from the true boxes and masks while they train, so their boxes, their masks
//! and their pictures each learn from losses of their own.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::discriminators::{judge_masks, trunk};
use super::inputs::{Canvas, SceneInputs};
use super::truth::Truth;
use super::{Baseline, BaselineRecipe};
use crate::autograd::Verdict::{self, Fake, Real};
use crate::autograd::{Convolution, Shape, Tensor};
use crate::error::{Result, ensure};
use crate::models::shared::adversarial::{Judgement, distance};
use crate::models::shared::multi_scale_discriminator::MultiScaleDiscriminator;
use crate::nn::Init;
use crate::pretrained::vgg;
use crate::train::{Networks, ensure_weights};

/// The weights of a baseline's losses. Zero leaves one out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BaselineLosses {
    /// The squared error of the boxes.
    pub boxes: f32,
    /// The binary cross-entropy of the masks.
    pub masks: f32,
    /// The distance between the picture and the photo, with colours from -1 to 1.
    pub pixels: f32,
    /// The distance between VGG's maps of them.
    pub perceptual: f32,
    /// The file of VGG's weights. It is read only if that loss needs it.
    pub vgg: PathBuf,
    /// The verdict on the whole picture.
    pub image_adversarial: f32,
    /// The verdict on each object's crop of it.
    pub object_adversarial: f32,
    /// The cross-entropy of the class that the judge sees in that crop.
    pub object_class: f32,
    /// For Grid2Im, the distance between the judge's maps of the picture and of the photo.
    pub image_features: f32,
    /// For Grid2Im, the verdict on each mask.
    pub mask_adversarial: f32,
    /// For Grid2Im, the distance between the judge's maps of each mask and of the true one.
    pub mask_features: f32,
}

impl BaselineLosses {
    pub(super) fn validate(&self, kind: Baseline) -> Result<()> {
        let shared = [self.boxes, self.masks, self.pixels, self.perceptual];
        let judged = [self.image_adversarial, self.object_adversarial, self.object_class];
        let grid2im = [self.image_features, self.mask_adversarial, self.mask_features];
        ensure_weights(&[&shared[..], &judged, &grid2im].concat())?;
        let rule = "0 for SG2Im, as must `mask_adversarial` and `mask_features`";
        ensure(kind == Baseline::Grid2im || grid2im == [0.0; 3], "image_features", rule)
    }
}

type Terms<'t> = Vec<(&'static str, f32, Option<Tensor<'t>>)>;

pub(super) struct Step<'a, 't> {
    pub recipe: &'a BaselineRecipe,
    pub networks: &'a Networks<'t>,
    pub scenes: SceneInputs<'t>,
    pub canvas: Canvas<'t>,
    pub truth: Truth<'t>,
}

impl<'t> Step<'_, 't> {
    /// The generator's terms, then the discriminators'.
    pub fn losses(&self) -> [Vec<(&'static str, f32, Tensor<'t>)>; 2] {
        let Self { recipe, networks, scenes, canvas, truth } = self;
        let (model, net, weight) = (&recipe.generator, &networks.generator, &recipe.losses);
        let [photos, boxes, masks] = truth.tensors();
        let objects = model.objects(net, scenes);

        let planes = masks.warp(boxes, model.size);
        let named = |looks| canvas.compose(planes, scenes.one_hot.floats().join(looks));
        let (layouts, mismatched) = match model.kind {
            Baseline::Sg2im => (canvas.compose(planes, objects.vectors), None),
            Baseline::Grid2im => {
                let looks = model.appearances(net, truth.crops(photos, model.appearance_crop));
                model.track_archetypes(net, scenes, looks);
                (named(looks), Some(named(looks.gather(truth.lookalikes).detach())))
            }
        };
        let pictures = model.pictures(net, layouts, canvas);

        let perceptual = (weight.perceptual > 0.0)
            .then(|| vgg::perceptual_loss(&networks.frozen, pictures, photos));
        let supervised = vec![
            ("boxes", weight.boxes, Some(objects.corners.squared_loss(boxes))),
            ("masks", weight.masks, Some(self.mask_cross_entropy(objects.mask_logits))),
            ("pixels", weight.pixels, Some(pictures.l1_loss(photos))),
            ("perceptual", weight.perceptual, perceptual),
        ];
        let both = [photos, pictures];
        let games = [
            [supervised, Vec::new()],
            match recipe.discriminator.multi_scale.as_ref().zip(mismatched) {
                Some((judge, wrong)) => self.layout_game(judge, both, [layouts.detach(), wrong]),
                None => self.picture_game(both),
            },
            self.object_game(both),
            self.mask_game([masks, objects.masks()]),
        ];
        [0, 1].map(|side| {
            let terms = games.iter().flat_map(|objective| &objective[side]);
            terms.filter_map(|&(name, weight, loss)| Some((name, weight, loss?))).collect()
        })
    }

    /// A sigmoid of x is a softmax of 0 and x.
    fn mask_cross_entropy(&self, logits: Tensor<'t>) -> Tensor<'t> {
        let beside_zero = logits.tape().constant(Shape::vectors(1, 2), &[0.0, 1.0]);
        logits.conv(beside_zero, Convolution::POINTWISE).cross_entropy(self.truth.mask_labels)
    }

    /// SG2Im takes every value of the trunk's last map as a logit.
    fn picture_game(&self, pictures: [Tensor<'t>; 2]) -> [Terms<'t>; 2] {
        let net = self.networks.discriminator.at("image");
        let [real, fake] =
            pictures.map(|x| trunk(&net, x, &self.recipe.discriminator.image_widths));
        let weight = self.recipe.losses.image_adversarial;
        let judge = vec![
            ("judge_real_image", 1.0, Some(real.logistic_loss(Real))),
            ("judge_fake_image", 1.0, Some(fake.logistic_loss(Fake))),
        ];
        [vec![("image_adversarial", weight, Some(fake.logistic_loss(Real)))], judge]
    }

    /// Grid2Im's judge also learns to refuse a photo whose layout has other objects' appearances.
    fn layout_game(
        &self,
        judge: &MultiScaleDiscriminator,
        [photos, pictures]: [Tensor<'t>; 2],
        [layouts, mismatched]: [Tensor<'t>; 2],
    ) -> [Terms<'t>; 2] {
        let (net, weight) = (self.networks.discriminator.at("image"), &self.recipe.losses);
        let init = |_| Init::Normal { deviation: 0.02 };
        let [real, fake] = judge.judge(&net, init, Some(layouts), [photos, pictures]);
        let [wrong] = judge.judge(&net, init, Some(mismatched), [photos]);
        let generator = vec![
            ("image_adversarial", weight.image_adversarial, least_squares(&fake, Real)),
            ("image_features", weight.image_features, feature_matching(&fake, &real)),
        ];
        let judge = vec![
            ("judge_real_image", 0.5, least_squares(&real, Real)),
            ("judge_fake_image", 0.25, least_squares(&fake, Fake)),
            ("judge_mismatched_image", 0.25, least_squares(&wrong, Fake)),
        ];
        [generator, judge]
    }

    fn object_game(&self, pictures: [Tensor<'t>; 2]) -> [Terms<'t>; 2] {
        let BaselineRecipe { discriminator, losses: weight, .. } = self.recipe;
        let net = self.networks.discriminator.at("object");
        let [(real, real_class), (fake, fake_class)] = pictures.map(|pictures| {
            let crops = self.truth.crops(pictures, discriminator.object_crop);
            let [real, class] =
                discriminator.judge_objects(&net, crops, self.scenes.class_count + 1);
            (real, Some(class.cross_entropy(self.scenes.classes)))
        });
        let generator = vec![
            ("object_adversarial", weight.object_adversarial, Some(fake.logistic_loss(Real))),
            ("object_class", weight.object_class, fake_class),
        ];
        let judge = vec![
            ("judge_real_object", 1.0, Some(real.logistic_loss(Real))),
            ("judge_fake_object", 1.0, Some(fake.logistic_loss(Fake))),
            ("judge_real_class", 1.0, real_class),
            ("judge_fake_class", 1.0, fake_class),
        ];
        [generator, judge]
    }

    fn mask_game(&self, masks: [Tensor<'t>; 2]) -> [Terms<'t>; 2] {
        let Some(widths) = self.recipe.discriminator.mask_widths else { return Default::default() };
        let (net, weight) = (self.networks.discriminator.at("mask"), &self.recipe.losses);
        let [real, fake] =
            masks.map(|x| judge_masks(&net, x, self.scenes.one_hot.floats(), widths));
        let generator = vec![
            ("mask_adversarial", weight.mask_adversarial, least_squares(&fake, Real)),
            ("mask_features", weight.mask_features, feature_matching(&fake, &real)),
        ];
        let judge = vec![
            ("judge_real_mask", 0.5, least_squares(&real, Real)),
            ("judge_fake_mask", 0.5, least_squares(&fake, Fake)),
        ];
        [generator, judge]
    }
}

fn least_squares<'t>(judgement: &Judgement<'t>, verdict: Verdict) -> Option<Tensor<'t>> {
    judgement.loss(|scores| scores.least_squares_loss(verdict))
}

/// With Grid2Im's factor: 4 over the number of maps, the scores included.
fn feature_matching<'t>(fake: &Judgement<'t>, real: &Judgement<'t>) -> Option<Tensor<'t>> {
    let maps = fake.features.len() + fake.scores.len();
    Some(distance(&fake.features, &real.features)? * (4.0 / maps as f32))
}
