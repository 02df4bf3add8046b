//! Convolutions of one-hot maps. Some tokens of every case lie outside the image.

use crate::harness::{Case, Rows, Values, check, live, random_indices};

fn look_up(rows: Rows, [height, width]: [usize; 2], classes: usize, channels: usize) -> Case {
    Case::new(
        format!("looking up {rows:?} of {height}x{width} in {classes} classes of {channels}"),
        |on| on.indices[0].look_up(on.x[0], on.x[1]),
        move |on| {
            let token = |row, y, x| on.indices[0][(row * height + y) * width + x];
            let one_hot = |token: usize, input: usize| {
                let is_set = if input == classes { token % 2 == 1 } else { token / 2 == input };
                f64::from(is_set && token < 2 * classes)
            };
            let result = [on.rows(rows), height - 2, width - 2, channels];
            Values::from_fn(result, |[row, y, x, channel]| {
                let terms = (0..9 * (classes + 1)).map(|term| {
                    let (dy, dx, input) = (term % 3, term / 3 % 3, term / 9);
                    one_hot(token(row, y + dy, x + dx), input) * on.x[0][[dy, dx, input, channel]]
                });
                let is_inside = token(row, y + 1, x + 1) < 2 * classes;
                f64::from(is_inside) * (terms.sum::<f64>() + on.x[1][[0, 0, 0, channel]])
            })
        },
    )
    .input(3, [3, classes + 1, channels])
    .held()
    .input(1, [1, 1, channels])
    .held()
    .indices(rows, [height, width], random_indices(rows.live() * height * width, 2 * classes))
}

pub fn cases() -> Vec<Case> {
    vec![look_up(live(3, 5), [7, 13], 5, 10), look_up(1.into(), [10, 10], 1, 16)]
}

#[test]
fn match_their_references() {
    check(cases());
}
