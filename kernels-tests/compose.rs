//! Images as sums of planes times vectors.

use crate::harness::{Case, Values, check, groups, live};

/// There may be more or fewer `images` than groups.
fn compose(
    lengths: &'static [usize],
    images: usize,
    image @ [height, width, _]: [usize; 3],
) -> Case {
    let count = lengths.iter().sum();
    let (objects, scenes) = (live(count, count + 2), live(images, images + 1));
    Case::new(
        format!("{images} of {image:?} from groups of {lengths:?}"),
        move |on| on.x[0].compose(on.x[1], on.groups(), on.rows(scenes)),
        move |on| {
            Values::from_fn([on.rows(scenes), height, width, image[2]], |[scene, y, x, c]| {
                let [first, end] = [scene, scene + 1].map(|n| lengths.iter().take(n).sum());
                (first..end).map(|row| on.x[0][[row, 0, y, x]] * on.x[1].row(row)[c]).sum()
            })
        },
    )
    .input(objects, [1, height, width])
    .input(objects, [1, 1, image[2]])
    .indices(objects, [1, 2], groups(lengths))
}

pub fn cases() -> Vec<Case> {
    vec![
        compose(&[3, 1, 4], 3, [3, 8, 7]),
        compose(&[2, 1, 2], 2, [1, 4, 7]),
        compose(&[2], 3, [1, 4, 7]),
        // Large enough for sums in two stages.
        compose(&[1, 2], 2, [67, 68, 7]),
    ]
}

#[test]
fn match_their_references() {
    check(cases());
}
