use super::Layout;
use super::field::Field;
use super::resample::{Tap, centres};

/// How strongly each object claims each pixel, from 0 to 1. Claims may overlap.
#[derive(Clone, Debug, PartialEq)]
pub struct SoftLayout {
    /// The side, in pixels.
    pub size: usize,
    /// The number of objects.
    pub objects: usize,
    /// The claims, indexed `[object][y][x]`.
    pub values: Vec<f32>,
}

impl SoftLayout {
    /// Each object's `size * size` claims.
    pub fn planes(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks_exact(self.size.pow(2).max(1)).take(self.objects)
    }

    /// Gives every pixel to the object with the strongest claim, and to the first on a tie.
    pub fn harden(&self, classes: &[usize]) -> Layout {
        Layout::of_strongest(self.size, classes, (1..=u8::MAX).zip(self.planes()))
    }

    /// As [`harden`](Self::harden), at any side. The logarithms of the claims are interpolated,
    /// since they say where between two pixels a border lies, so borders are smooth. Where all are 0
    /// or 1, the layout is [smoothly resized](Layout::smoothly_resized).
    pub fn harden_at(&self, classes: &[usize], size: usize) -> Layout {
        if size == self.size || self.size == 0 {
            return self.harden(classes).resized(size);
        }
        if self.values.iter().all(|&claim| claim == 0.0 || claim == 1.0) {
            return self.harden(classes).smoothly_resized(size);
        }
        let places = centres(self.size, size);
        let resampled = |plane: &[f32]| {
            let values = plane.iter().map(|claim| claim.max(f32::MIN_POSITIVE).ln()).collect();
            Field { side: self.size, values }.sampled(&places, &places)
        };
        Layout::of_strongest(size, classes, (1..=u8::MAX).zip(self.planes().map(resampled)))
    }

    /// Bilinear interpolation to another side. Hardening afterwards gives smooth borders.
    pub fn enlarged(&self, size: usize) -> Self {
        let taps = Tap::spanning(self.size, size);
        let mut values = Vec::with_capacity(self.objects * size * size);
        for plane in self.planes() {
            for row in &taps {
                let value = |column: &Tap| row.mix(|y| column.mix(|x| plane[y * self.size + x]));
                values.extend(taps.iter().map(value));
            }
        }
        Self { size, objects: self.objects, values }
    }
}

impl From<&Layout> for SoftLayout {
    fn from(layout: &Layout) -> Self {
        let objects = layout.classes.len();
        let plane = |k| layout.owners.iter().map(move |&owner| f32::from(usize::from(owner) == k));
        Self { size: layout.size, objects, values: (1..=objects).flat_map(plane).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hardening_gives_every_pixel_an_owner() {
        let values = vec![0.9, 0.1, 0.0, f32::NAN, 0.8, 0.2, 0.0, f32::NAN];
        let soft = SoftLayout { size: 2, objects: 2, values };
        assert_eq!(soft.harden(&[3, 4]), Layout::drawn(&[3, 4], "12 11"));
    }

    #[test]
    fn a_full_layout_survives_softening() {
        let layout = Layout::drawn(&[3, 4, 5], "13 21");
        assert_eq!(SoftLayout::from(&layout).harden(&layout.classes), layout);
    }

    #[test]
    fn a_border_between_pixels_is_found_at_any_size() {
        // Steep claims, whose border is at x = 3.7.
        let claim =
            |at: usize, sign: f32| 1.0 / (1.0 + (sign * 9.0 * ((at % 8) as f32 - 3.2)).exp());
        let values =
            [1.0, -1.0].into_iter().flat_map(|sign| (0..64).map(move |at| claim(at, sign)));
        let soft = SoftLayout { size: 8, objects: 2, values: values.collect() };
        assert_eq!(soft.harden_at(&[0, 1], 80).regions()[0].unwrap().area, 37 * 80);
    }

    #[test]
    fn hard_claims_are_enlarged_without_the_steps_of_their_pixels() {
        let owners = (0..256).map(|at| 1 + u8::from(3 * (at / 16) > at % 16 + 12)).collect();
        let slope = Layout { size: 16, classes: vec![0, 1], owners };
        let enlarged = SoftLayout::from(&slope).harden_at(&[0, 1], 128);
        let height = |x| (0..128).filter(|&y| enlarged.owner(x, y) == 1).count();
        assert!((16..112).all(|x| height(x + 1).abs_diff(height(x)) <= 1));
        assert!(height(112) - height(16) > 28);
    }

    #[test]
    fn enlarging_interpolates_between_pixel_centres() {
        let soft = SoftLayout { size: 2, objects: 1, values: vec![0.0, 1.0, 1.0, 1.0] }.enlarged(4);
        assert_eq!(soft.values[..8], [0.0, 0.25, 0.75, 1.0, 0.25, 0.4375, 0.8125, 1.0]);
    }
}
