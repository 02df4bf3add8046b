//! The photos, boxes and masks that a baseline learns from.

use rand::Rng;
use rand::seq::IteratorRandom;

use crate::autograd::{Indices, Shape, Tape, Tensor};
use crate::data::Picture;
use crate::family::color_words;
use crate::gpu::Extent;
use crate::nn::{Batch, Inputs};
use crate::scene::{Layout, Region, nearest_samples};

pub(super) struct Truth<'t> {
    photos: Indices<'t>,
    boxes: Indices<'t>,
    /// Each member's mask within its box, as zeros and ones.
    pub mask_labels: Indices<'t>,
    /// Each member's photo.
    photo_numbers: Indices<'t>,
    /// For each member another one, of its class if there is one.
    pub lookalikes: Indices<'t>,
}

impl<'t> Truth<'t> {
    pub fn new(tape: &'t Tape, members: Extent, scenes: usize, size: usize, mask: usize) -> Self {
        Self {
            photos: tape.indices(scenes, size, size),
            boxes: tape.indices(members, 1, 4),
            mask_labels: tape.indices(members, mask, mask),
            photo_numbers: tape.indices(members, 1, 1),
            lookalikes: tape.indices(members, 1, 1),
        }
    }

    /// The photos, boxes and masks, in the forms that the generator gives them.
    pub fn tensors(&self) -> [Tensor<'t>; 3] {
        let photos = self.photos.colors();
        let levels = photos.tape().constant(Shape::vectors(2, 1), &[0.0, 1.0]);
        [photos, self.boxes.floats(), levels.gather(self.mask_labels)]
    }

    /// What each member's true box shows of its scene's picture.
    pub fn crops(&self, pictures: Tensor<'t>, side: usize) -> Tensor<'t> {
        pictures.crop(self.boxes.floats(), self.photo_numbers, side)
    }

    pub fn ports(&self) -> Inputs {
        Inputs::new([
            ("photos", self.photos),
            ("boxes", self.boxes),
            ("masks", self.mask_labels),
            ("photo_numbers", self.photo_numbers),
            ("lookalikes", self.lookalikes),
        ])
    }

    pub fn arrays(pictures: &[Picture], mask_size: usize, rng: &mut impl Rng) -> Batch {
        let [mut photos, mut boxes, mut masks, mut numbers] = [const { Vec::new() }; 4];
        let mut classes = Vec::new();
        for (number, Picture { layout, photo }) in (0..).zip(pictures) {
            photos.extend(color_words(photo));
            for (owner, region) in (1..).zip(regions(layout)) {
                let corners = [region.left, region.top, region.right, region.bottom];
                boxes.extend(corners.map(|at| (at as f32 / layout.size as f32).to_bits()));
                let [columns, rows] = [region.left..region.right, region.top..region.bottom]
                    .map(|span| nearest_samples(span, mask_size));
                let owners = layout.sampled(&columns, &rows).owners;
                masks.extend(owners.into_iter().map(|found| u32::from(found == owner)));
            }
            // The dummy fills the picture.
            boxes.extend([0.0, 0.0, 1.0, 1.0].map(f32::to_bits));
            masks.resize(masks.len() + mask_size * mask_size, 1);
            classes.extend(layout.classes.iter().map(Some).chain([None]));
            numbers.resize(classes.len(), number);
        }
        let lookalikes = (0..classes.len()).map(|own| {
            let others = (0..classes.len()).filter(|&other| other != own);
            let alike = others.clone().filter(|&other| classes[other] == classes[own]).choose(rng);
            alike.or_else(|| others.choose(rng)).unwrap_or(own) as u32
        });
        Batch::new([
            ("photos", photos),
            ("boxes", boxes),
            ("masks", masks),
            ("photo_numbers", numbers),
            ("lookalikes", lookalikes.collect()),
        ])
    }
}

/// Each object's region. One that is wholly hidden gets an empty box.
pub(super) fn regions(layout: &Layout) -> impl Iterator<Item = Region> {
    let empty = Region { left: 0, top: 0, right: 0, bottom: 0, centroid: [0.0; 2], area: 0 };
    layout.regions().into_iter().map(move |region| region.unwrap_or(empty))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::family::NoiseKey;

    #[test]
    fn masks_are_cut_from_their_boxes_and_lookalikes_share_a_class() {
        let pictures = [(&[5, 6][..], "1111 1122 1121 1111"), (&[6], "1111 1111 1111 1111")].map(
            |(classes, rows)| Picture {
                layout: Layout::drawn(classes, rows),
                photo: image::RgbImage::new(4, 4),
            },
        );
        let batch = Truth::arrays(&pictures, 2, &mut NoiseKey::new(0).rng());
        let [_, boxes, masks, numbers, lookalikes] =
            ["photos", "boxes", "masks", "photo_numbers", "lookalikes"]
                .map(|name| batch.get(name).unwrap().clone());
        assert_eq!(boxes[4..12], [0.5, 0.25, 1.0, 0.75, 0.0, 0.0, 1.0, 1.0].map(f32::to_bits));
        assert_eq!(masks[..12], [1, 0, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1]);
        assert_eq!(numbers, [0, 0, 0, 1, 1]);
        assert!(lookalikes[0] != 0 && lookalikes[1..] == [3, 4, 1, 2]);
    }
}
