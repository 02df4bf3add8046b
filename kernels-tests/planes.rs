//! Kernels on planes.

use crate::harness::{
    Case, Choice, Rows, Values, check, groups, live, mean, members, random_indices,
};

fn to_planes(rows: Rows, height: usize, width: usize) -> Case {
    Case::new(
        format!("packing {height}x{width}"),
        |on| on.x[0].to_planes(),
        move |on| on.x[0].reshaped([1, height, width]),
    )
    .input(rows, [height, width, 1])
}

fn to_images(rows: Rows, height: usize, width: usize) -> Case {
    Case::new(
        format!("unpacking {height}x{width}"),
        |on| on.x[0].to_images(),
        move |on| on.x[0].reshaped([height, width, 1]),
    )
    .input(rows, [1, height, width])
}

fn softmax(name: &str, groups: Vec<usize>, image: [usize; 3]) -> Case {
    let rows = live(groups.len() / 2, groups.len() / 2 + 2);
    Case::new(
        format!("softmax of {image:?} across {name}"),
        |on| on.x[0].softmax_across(on.groups()),
        |on| {
            let logits = &on.x[0];
            Values::from_fn(logits.dimensions, |at @ [row, y, x, channel]| {
                let rivals =
                    members(&on.indices[0], row).map(|rival| logits[[rival, y, x, channel]]);
                1.0 / rivals.map(|rival| (rival - logits[at]).exp()).sum::<f64>()
            })
        },
    )
    .input(rows, image)
    .indices(rows, [1, 2], groups)
}

fn paint(planes: Rows, [height, width]: [usize; 2], images: Rows, layers: usize) -> Case {
    Case::new(
        format!("painting {layers} layers of {height}x{width}"),
        |on| on.x[0].paint(on.x[1], on.indices[0]),
        move |on| {
            Values::from_fn([on.rows(images), height, width, 4 * layers], |[image, y, x, c]| {
                let plane = on.indices[0][image * layers + c / 4].min(on.rows(planes) - 1);
                on.x[0][[plane, 0, y, x]] * on.x[1].row(plane).get(c % 4).unwrap_or(&1.0)
            })
        },
    )
    .input(planes, [1, height, width])
    .input(planes, [1, 1, 3])
    .indices(images, [1, layers], random_indices(images.live() * layers, planes.live()))
}

/// The mass, in pixels, that every plane is given at the origin so that an empty one has a centroid.
const LEAST_MASS: f64 = 1e-3;

/// The mean of one minus the running maximum.
fn margin<'a>(peaks: impl Iterator<Item = &'a f64>) -> f64 {
    mean(peaks.scan(f64::MIN, |highest, &peak| {
        *highest = highest.max(peak);
        Some(1.0 - *highest)
    }))
}

fn soft_box_of(plane: &[f64], height: usize, width: usize) -> [f64; 8] {
    let (mut columns, mut rows) = (vec![f64::MIN; width], vec![f64::MIN; height]);
    let (mut mass, mut across, mut down) = (0.0, 0.0, 0.0);
    for (pixel, &value) in plane.iter().enumerate() {
        let (y, x) = (pixel / width, pixel % width);
        (columns[x], rows[y]) = (columns[x].max(value), rows[y].max(value));
        mass += value;
        across += value * (x as f64 + 0.5) / width as f64;
        down += value * (y as f64 + 0.5) / height as f64;
    }
    [
        across / (mass + LEAST_MASS),
        down / (mass + LEAST_MASS),
        mass / plane.len() as f64,
        0.0,
        margin(columns.iter()),
        margin(rows.iter()),
        margin(columns.iter().rev()),
        margin(rows.iter().rev()),
    ]
}

fn soft_box(rows: Rows, height: usize, width: usize) -> Case {
    Case::new(
        format!("soft boxes of {rows:?} of {height}x{width}"),
        |on| on.x[0].soft_box(),
        move |on| {
            let planes = on.x[0].data.chunks(height * width);
            let data = planes.flat_map(|plane| soft_box_of(plane, height, width)).collect();
            Values { dimensions: [on.rows(rows), 1, 1, 8], data }
        },
    )
    .input(rows, [1, height, width])
    .ranging(0.0, 1.0)
}

fn top_mean(name: &str, count: usize) -> Case {
    Case::new(
        format!("the mean of the top {count} of {name}"),
        move |on| on.x[0].top_mean(count),
        move |on| {
            Values::from_fn([on.x[0].rows(), 1, 1, 1], |[row, ..]| {
                let mut values = on.x[0].row(row).to_vec();
                values.sort_by(f64::total_cmp);
                mean(values.into_iter().rev().take(count))
            })
        },
    )
}

pub fn cases() -> Vec<Case> {
    let twins = Values::random([2, 1, 1, 6], 0);
    let twins =
        Values::from_fn([2, 1, 2, 12], |[row, _, y, x]| twins[[row, 0, 0, x / 2]] - y as f64);
    vec![
        to_planes(live(2, 3), 13, 44),
        to_planes(1.into(), 1, 4),
        to_images(live(2, 3), 13, 44),
        softmax("three groups", groups(&[3, 1, 5]), [1, 9, 16]).ranging(-3.0, 3.0),
        softmax("one group", groups(&[4]), [3, 2, 5]),
        softmax("logits that overflow", groups(&[2, 6]), [1, 3, 4]).ranging(-200.0, 200.0).held(),
        softmax("a group that overruns", [0, u32::MAX as usize].repeat(3), [1, 3, 4]),
        paint(live(5, 7), [3, 8], live(4, 6), 2),
        paint(2.into(), [1, 4], 1.into(), 3),
        paint(live(3, 4), [67, 68], live(2, 3), 2),
        soft_box(live(3, 5), 7, 12),
        soft_box(1.into(), 256, 4),
        soft_box(1.into(), 5, 256),
        soft_box(2.into(), 4, 4).ranging(0.0, 0.0).held(),
        // A workgroup for each plane makes a grid that folds, with one workgroup to spare.
        soft_box(live(65_537, 65_540), 1, 4).held().under([Choice::GPU]),
        top_mean("a small plane", 1).input(live(3, 4), [1, 3, 4]),
        top_mean("a whole plane", 12).input(1, [1, 3, 4]),
        top_mean("a large plane", 19).input(live(2, 3), [1, 43, 44]),
        top_mean("negative values", 5).input(2, [1, 5, 8]).ranging(-9.0, -1.0),
        // Central differences also share a place between two equal values.
        top_mean("values that tie", 3).given(2, twins.map(|value| f64::from(value as f32))),
        top_mean("equal values", 7).input(2, [1, 5, 8]).ranging(0.25, 0.25).held(),
    ]
}

#[test]
fn match_their_references() {
    check(cases());
}
