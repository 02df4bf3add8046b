//! What the tracer is asked at one pixel. Training and drawing both ask it here.

use std::array::from_fn;

use super::draft::Draft;
use crate::scene::{Layout, Region};

/// The most objects that can contest a pixel.
pub(crate) const CANDIDATES: usize = 3;
/// With less of a pixel than this in the draft, an object is no candidate for it.
const LEAST_SHARE: f32 = 0.004;

/// The earlier pixels that are looked at, as steps across for each step up. The first four touch it.
const EARLIER: &[(usize, &[isize])] = &[
    (0, &[-1]),
    (1, &[-1, 0, 1]),
    (0, &[-12, -8, -6, -4, -3, -2]),
    (1, &[-12, -8, -6, -4, -3, -2, 2, 3, 4, 6, 9, 13]),
    (2, &[-6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6]),
    (3, &[-4, -2, -1, 0, 1, 2, 4]),
    (4, &[-2, -1, 0, 1, 2]),
    (6, &[-2, -1, 0, 1, 2]),
    (9, &[-2, -1, 0, 1, 2]),
    (13, &[0]),
];
const NEAR: usize = 56;
const TOUCHING: usize = 4;
/// The draft is looked at on a grid of this many cells across and down, mostly ahead.
const LOOKS: [usize; 2] = [5, 4];
/// Every so many pixels of the row and the column so far are counted, to line windows up.
const STRIDE: usize = 3;

const OF_A_BOX: usize = 8;
const OF_A_CANDIDATE: usize = NEAR + LOOKS[0] * LOOKS[1] + OF_A_BOX + 8;

/// Which of some objects owns a pixel, given the pixels before it.
pub(crate) struct PixelContext {
    /// Owners, and then zeros. The one above the pixel comes first, and the rest by their shares.
    pub candidates: [u8; CANDIDATES],
    /// Whether each owns a pixel that touches this one.
    pub(super) touching: [bool; CANDIDATES],
    /// Most are zero, which the host skips.
    pub features: [f32; Self::FEATURES],
}

impl PixelContext {
    pub const FEATURES: usize = CANDIDATES * OF_A_CANDIDATE + OF_A_BOX + 4;

    /// The context at `pixel`, unless it has fewer than two candidates. Only the pixels of `traced`
    /// that come before it are read.
    pub fn at(draft: &Draft, traced: &Layout, pixel: [usize; 2]) -> Option<Self> {
        let ([x, y], size) = (pixel, traced.size);
        let candidates = candidates(draft, pixel, traced.owner(x, y.wrapping_sub(1)));
        if candidates[1] == 0 {
            return None;
        }
        let mut near = Vec::with_capacity(NEAR);
        for &(up, steps) in EARLIER {
            let owner = |&across| traced.owner(x.wrapping_add_signed(across), y.wrapping_sub(up));
            near.extend(steps.iter().map(owner));
        }

        let mut features = [0.0; Self::FEATURES];
        let (own, shared) = features.as_chunks_mut::<OF_A_CANDIDATE>();
        let present = candidates.into_iter().take_while(|&owner| owner != 0);
        for ((place, owner), own) in present.enumerate().zip(own) {
            let object = usize::from(owner) - 1;
            // The first candidate owns most of them, so it is told where it does not.
            let (unusual, own) = own.split_at_mut(NEAR);
            for (feature, &other) in unusual.iter_mut().zip(&near) {
                *feature = 2.0 * f32::from((other == owner) != (place == 0));
            }
            let looks: [f32; LOOKS[0] * LOOKS[1]] = from_fn(|k| {
                let cells = [(k % LOOKS[0]) as isize - 2, (k / LOOKS[0]) as isize - 1];
                let share = draft.share(object, pixel, cells);
                3.0 * if place == 0 { 1.0 - share } else { share }
            });
            let (faintness, region) =
                (draft.share(object, pixel, [0, 0]).ln(), draft.regions[object]?);
            let [row, column] = [0, 1].map(|axis| alignment(traced, owner, pixel, axis));
            fill(own, &[&looks, &nearness(&region, pixel), &row, &column, &[faintness / 2.0, 1.0]]);
        }
        let frame = Region {
            left: 0,
            top: 0,
            right: size,
            bottom: size,
            ..draft.regions[usize::from(candidates[0]) - 1]?
        };
        fill(
            shared,
            &[&nearness(&frame, pixel), &pixel.map(|at| 2.0 * at as f32 / size as f32 - 1.0)],
        );
        let touching = candidates.map(|owner| near[..TOUCHING].contains(&owner));
        Some(Self { candidates, touching, features })
    }

    /// For each candidate, a number that tells its class and its place among them.
    pub fn roles(&self, layout: &Layout) -> [u32; CANDIDATES] {
        from_fn(|place| {
            let class = layout.class_of(self.candidates[place]).map_or(0, |class| class + 1);
            (class * CANDIDATES + place) as u32
        })
    }
}

fn fill(features: &mut [f32], parts: &[&[f32]]) {
    parts.iter().fold(features, |rest, part| {
        let (filled, rest) = rest.split_at_mut(part.len());
        filled.copy_from_slice(part);
        rest
    });
}

fn candidates(draft: &Draft, pixel: [usize; 2], above: u8) -> [u8; CANDIDATES] {
    let mut best = [(LEAST_SHARE, 0); CANDIDATES];
    for (object, region) in draft.regions.iter().enumerate() {
        if region.is_some_and(|region| region.boxes_in(pixel)) {
            let (owner, share) = (object as u8 + 1, draft.share(object, pixel, [0, 0]));
            let mut entry = (share + f32::from(owner == above && share > LEAST_SHARE), owner);
            for place in &mut best {
                if entry.0 > place.0 {
                    std::mem::swap(place, &mut entry);
                }
            }
        }
    }
    best.map(|(_, owner)| owner)
}

/// For each side of a box, whether the pixel is on it, and how near.
fn nearness(region: &Region, [x, y]: [usize; 2]) -> [f32; OF_A_BOX] {
    let depths = [x - region.left, y - region.top, region.right - 1 - x, region.bottom - 1 - y];
    from_fn(|k| (2.0 - depths[k / 2] as f32 * [2.0, 0.25][k % 2]).max(0.0))
}

/// Back along an axis, how often `owner` has the line before the pixel's, the pixel's, and both.
fn alignment(traced: &Layout, owner: u8, pixel: [usize; 2], axis: usize) -> [f32; 3] {
    let mut counts = [0_u16; 4];
    for along in (0..pixel[axis]).rev().skip(STRIDE).step_by(STRIDE) {
        let owns = |line: usize| {
            let (x, y) = if axis == 0 { (along, line) } else { (line, along) };
            usize::from(traced.owner(x, y) == owner)
        };
        let line = pixel[1 - axis];
        counts[2 * owns(line) + owns(line.wrapping_sub(1))] += 1;
    }
    from_fn(|k| f32::from(counts[k + 1]).sqrt() / [1.0, 1.0, 3.0][k])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn street() -> (Layout, Draft) {
        let layout = Layout::drawn(&[5, 6, 7], "1121 1222 2232 3333").resized(32);
        let draft = Draft::new(&layout, layout.regions());
        (layout, draft)
    }

    #[test]
    fn every_earlier_pixel_has_a_feature() {
        assert_eq!(EARLIER.iter().map(|(_, steps)| steps.len()).sum::<usize>(), NEAR);
    }

    #[test]
    fn the_owner_above_comes_first_and_none_leaves_its_box() {
        let (layout, draft) = street();
        let candidates =
            |pixel| PixelContext::at(&draft, &layout, pixel).map(|asked| asked.candidates);
        assert_eq!(candidates([9, 8]), Some([1, 2, 0]));
        assert_eq!(candidates([9, 9]), Some([2, 1, 0]));
        assert_eq!(candidates([3, 22]), Some([2, 3, 0]));
        assert_eq!(candidates([3, 24]), None);
        assert_eq!(PixelContext::at(&draft, &layout, [9, 9]).unwrap().roles(&layout), [21, 19, 2]);
    }

    /// Training asks about a finished layout, which must not give the answer away.
    #[test]
    fn a_question_depends_on_no_pixel_from_its_own_on() {
        let ((layout, draft), mut asked) = (street(), 0);
        for at in 0..32 * 32 {
            let mut unfinished = layout.clone();
            unfinished.owners[at..].fill(0);
            let [whole, partial] = [&layout, &unfinished].map(|layout| {
                PixelContext::at(&draft, layout, [at % 32, at / 32])
                    .map(|asked| (asked.candidates, asked.touching, asked.features))
            });
            assert_eq!(whole, partial);
            asked += usize::from(whole.is_some());
        }
        assert!(asked > 400);
    }
}
