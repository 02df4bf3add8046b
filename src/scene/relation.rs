use std::fmt;
use std::str::FromStr;

use super::names::{excerpt, hint, normalized};
use super::{Error, Region, Result};

/// How a subject lies relative to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Relation {
    /// The subject's centroid is mostly to the left.
    LeftOf,
    /// The subject's centroid is mostly to the right.
    RightOf,
    /// The subject's centroid is mostly higher up.
    Above,
    /// The subject's centroid is mostly lower down.
    Below,
    /// The subject's box is strictly within the object's.
    Inside,
    /// The object's box is strictly within the subject's.
    Surrounding,
}

impl Relation {
    /// Every relation, in the order of [`index`](Self::index).
    pub const ALL: [Self; 6] =
        [Self::LeftOf, Self::RightOf, Self::Above, Self::Below, Self::Inside, Self::Surrounding];

    /// The position in [`ALL`](Self::ALL).
    pub fn index(self) -> usize {
        self as usize
    }

    /// The words that graphs use.
    pub fn name(self) -> &'static str {
        ["left of", "right of", "above", "below", "inside", "surrounding"][self.index()]
    }

    /// The same relation, seen from the object.
    pub fn converse(self) -> Self {
        Self::ALL[self.index() ^ 1]
    }

    /// The one relation that holds between two regions, by sg2im's rule: containment of the boxes
    /// comes first, and otherwise the quadrant that the centroids' offset points into.
    pub fn between(subject: &Region, object: &Region) -> Self {
        let [dx, dy] = [0, 1].map(|axis| subject.centroid[axis] - object.centroid[axis]);
        if subject.surrounds(object) {
            Self::Surrounding
        } else if object.surrounds(subject) {
            Self::Inside
        } else if dx < 0.0 && dy.abs() <= -dx {
            Self::LeftOf
        } else if dy < -dx.abs() {
            Self::Above
        } else if dy > 0.0 && dx <= dy {
            Self::Below
        } else {
            Self::RightOf
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        let name = normalized(name);
        Self::ALL.into_iter().find(|relation| relation.name() == name)
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Relation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::named(name).ok_or_else(|| Error::UnknownRelation {
            name: excerpt(name),
            hint: hint(name, &Self::ALL.map(Self::name)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Relation::*;
    use super::*;

    fn square(start: usize, end: usize, centroid: [f64; 2]) -> Region {
        Region { left: start, top: start, right: end, bottom: end, centroid, area: 1 }
    }

    #[test]
    fn directions_follow_the_angle_with_sg2ims_ties() {
        for (offset, expected) in [
            ([-2.0, 1.0], LeftOf),
            ([2.0, 1.0], RightOf),
            ([1.0, -2.0], Above),
            ([-1.0, 2.0], Below),
            ([1.0, 1.0], Below),
            ([1.0, -1.0], RightOf),
            ([-1.0, 1.0], LeftOf),
            ([-1.0, -1.0], LeftOf),
            ([0.0, 0.0], RightOf),
        ] {
            let found = Relation::between(&square(0, 4, offset), &square(0, 4, [0.0; 2]));
            assert_eq!(found, expected, "{offset:?}");
        }
    }

    #[test]
    fn containment_is_strict() {
        let outer = square(0, 8, [4.0; 2]);
        assert_eq!(Relation::between(&square(1, 7, [2.0, 4.0]), &outer), Inside);
        assert_eq!(Relation::between(&outer, &square(1, 7, [2.0, 4.0])), Surrounding);
        assert_eq!(Relation::between(&square(0, 7, [2.0, 4.0]), &outer), LeftOf);
    }

    #[test]
    fn names_parse_back() {
        for relation in Relation::ALL {
            assert_eq!(relation.to_string().parse::<Relation>().unwrap(), relation);
        }
        assert_eq!("Left_Of".parse::<Relation>().unwrap(), LeftOf);
        let message = "abov".parse::<Relation>().unwrap_err().to_string();
        assert_eq!(message, r#"unknown relation "abov"; did you mean "above"?"#);
    }
}
