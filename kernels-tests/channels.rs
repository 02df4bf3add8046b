//! Work along each pixel's channels.

use crate::harness::{Case, Values, check, live};

fn join(first: usize, second: usize) -> Case {
    Case::new(
        format!("joining {first} and {second} channels"),
        |on| on.x[0].join(on.x[1]),
        move |on| {
            let pixels = on.x[0].pixels().zip(on.x[1].pixels());
            let data = pixels.flat_map(|(left, right)| [left, right].concat()).collect();
            Values { dimensions: [on.x[0].rows(), 3, 5, first + second], data }
        },
    )
    .input(live(2, 3), [3, 5, first])
    .input(live(2, 3), [3, 5, second])
}

fn unit_length(name: &str) -> Case {
    Case::new(
        format!("the unit length of {name}"),
        |on| on.x[0].unit_length(),
        |on| {
            let data = on.x[0].pixels().flat_map(|pixel| {
                let length = pixel.iter().map(|x| x * x).sum::<f64>().sqrt();
                pixel.iter().map(move |x| x / (length + 1e-10))
            });
            Values { data: data.collect(), ..on.x[0] }
        },
    )
    .input(live(2, 3), [3, 5, 10])
    .held()
}

pub fn cases() -> Vec<Case> {
    vec![
        join(8, 4),
        join(5, 7),
        join(2, 10),
        join(7, 1),
        unit_length("any pixel"),
        unit_length("zeros").ranging(0.0, 0.0),
    ]
}

#[test]
fn match_their_references() {
    check(cases());
}
