//! Small changes to layouts, of which steering and the exports are made.

use super::field::Field;
use super::resample::centres;
use super::{Error, Layout, Result};

impl Layout {
    /// The same layout with another side. Unlike [`resized`](Self::resized), it gives smooth
    /// borders where it enlarges.
    pub fn smoothly_resized(&self, size: usize) -> Self {
        if size <= self.size || self.size.checked_pow(2) != Some(self.owners.len()) {
            return self.resized(size);
        }
        let places = centres(self.size, size);
        let claims =
            |owner| (owner, Field::of_owner(self, owner).softened().sampled(&places, &places));
        let owners = (0..=u8::MAX).filter(|owner| self.owners.contains(owner));
        Self::of_strongest(size, &self.classes, owners.map(claims))
    }

    /// Checks that this is a whole square of objects of these `classes`.
    pub(super) fn check_fits(&self, classes: &[usize]) -> Result<()> {
        if self.size == 0 || self.size.checked_pow(2) != Some(self.owners.len()) {
            return Err(Error::Misfit("the layout is not a whole square of its size"));
        }
        let is_object = |&owner: &u8| usize::from(owner) <= classes.len();
        if self.classes != classes
            || classes.len() > Self::MAX_OBJECTS
            || !self.owners.iter().all(is_object)
        {
            return Err(Error::Misfit("the layout has other objects than its graph"));
        }
        Ok(())
    }

    /// Gives `object` the pixels to which its claim is positive.
    pub(super) fn paint(&mut self, object: usize, claims: &[f32]) {
        let own = self.owners.iter_mut().zip(claims).filter(|(_, claim)| **claim > 0.0);
        own.for_each(|(owner, _)| *owner = object as u8 + 1);
    }

    /// With void in place of the objects that are not `wanted`.
    pub(super) fn only(&self, wanted: impl Fn(usize) -> bool) -> Self {
        self.renumbered(&self.classes, |object| wanted(object).then_some(object))
    }

    /// As a layout of `classes`, in which each object has its `new` index, or is void.
    pub(super) fn renumbered(
        &self,
        classes: &[usize],
        new: impl Fn(usize) -> Option<usize>,
    ) -> Self {
        let mut table = [0; 256];
        for (object, owner) in table[1..].iter_mut().enumerate().take(self.classes.len()) {
            *owner = new(object).map_or(0, |object| object as u8 + 1);
        }
        let owners = self.owners.iter().map(|&owner| table[usize::from(owner)]).collect();
        Self { size: self.size, classes: classes.to_vec(), owners }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enlarging_turns_steps_into_a_slope() {
        let owners = (0..256).map(|at| 1 + u8::from(at % 16 > at / 16)).collect();
        let large = Layout { size: 16, classes: vec![0, 1], owners }.smoothly_resized(128);
        let border = |y: usize| (0..128).filter(|&x| large.owner(x, y) == 1).count();
        // Exactly straight, but for the three source pixels next to each corner.
        assert!(
            (24..104).all(|y| border(y + 1) == border(y) + 1 && border(y).abs_diff(y + 4) <= 1)
        );
    }
}
