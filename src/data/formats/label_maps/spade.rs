//! SPADE's instance maps for COCO-Stuff, which do not quite line up with their label maps.
//!
//! They are the label map with each polygon painted over it a pixel up and to the left. Along one
//! side of every thing that leaves a sliver with another instance's number, which taken at its
//! word would be an object with a large box.

use std::collections::VecDeque;

use super::pieces::NO_INSTANCE;
use crate::scene::Vocabulary;

/// A sliver is no thicker than this.
const MARGIN: usize = 2;

/// Trusts a thing's instance only away from its borders, and grows it from there through its class.
pub fn realigned(
    classes: &[u16],
    instances: &[u32],
    width: usize,
    vocabulary: &Vocabulary,
) -> Vec<u32> {
    let height = classes.len() / width;
    let around = move |at: usize, step: usize| {
        let (x, y) = (at % width, at / width);
        let sides =
            [(x + step, y), (x.wrapping_sub(step), y), (x, y + step), (x, y.wrapping_sub(step))];
        sides
            .into_iter()
            .filter(move |&(x, y)| x < width && y < height)
            .map(move |(x, y)| y * width + x)
    };
    let is_thing =
        |at: usize| vocabulary.classes().get(usize::from(classes[at])).is_some_and(|c| c.thing);
    let is_interior = |at: usize| {
        around(at, MARGIN)
            .all(|other| (classes[other], instances[other]) == (classes[at], instances[at]))
    };

    let mut grown = vec![NO_INSTANCE; classes.len()];
    let mut front: VecDeque<_> =
        (0..classes.len()).filter(|&at| is_thing(at) && is_interior(at)).collect();
    front.iter().for_each(|&at| grown[at] = instances[at]);
    while let Some(at) = front.pop_front() {
        for other in around(at, 1) {
            if classes[other] == classes[at]
                && grown[other] == NO_INSTANCE
                && grown[at] != NO_INSTANCE
            {
                grown[other] = grown[at];
                front.push_back(other);
            }
        }
    }
    grown
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Class;

    #[test]
    fn slivers_join_the_instance_beside_them() {
        let person = Class { id: 1, name: "person".into(), thing: true, color: [0; 3] };
        let vocabulary = Vocabulary::new(vec![person]).unwrap();
        let instances = [7, 7, 7, 7, 7, 7, 8, 8, 8, 8, 8, 8, 0].repeat(3);
        let expected = [7, 7, 7, 7, 7, 7, 8, 8, 8, 8, 8, 8, 8].repeat(3);
        assert_eq!(realigned(&[0; 39], &instances, 13, &vocabulary), expected);
    }
}
