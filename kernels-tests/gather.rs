//! Moving vectors and channels by index. Some indices of every case are out of range.

use crate::harness::{Case, Rows, Values, check, live, mean, random_indices};

pub fn scatter_mean(x: &Values, indices: &[usize], rows: usize) -> Values {
    Values::from_fn([rows, 1, 1, x.channels()], |[row, _, _, channel]| {
        let named = x.pixels().zip(indices).filter(|(_, index)| row == (rows - 1).min(**index));
        mean(named.map(|(pixel, _)| pixel[channel]))
    })
}

fn gather(table: Rows, channels: usize, rows: Rows, [height, width]: [usize; 2]) -> Case {
    Case::new(
        format!("gathering {rows:?} of {height}x{width} from {table:?} of {channels}"),
        |on| on.x[0].gather(on.indices[0]),
        move |on| {
            Values::from_fn([on.rows(rows), height, width, channels], |[row, y, x, channel]| {
                let index = on.indices[0][(row * height + y) * width + x];
                on.x[0][[index.min(on.rows(table) - 1), 0, 0, channel]]
            })
        },
    )
    .input(table, [1, 1, channels])
    .indices(rows, [height, width], random_indices(rows.live() * height * width, table.live()))
}

fn scatter(rows: Rows, image: [usize; 3], table: Rows) -> Case {
    let [height, width, _] = image;
    Case::new(
        format!("the means of {rows:?} of {image:?} in {table:?}"),
        move |on| on.x[0].scatter_mean(on.indices[0], on.rows(table)),
        move |on| scatter_mean(&on.x[0], &on.indices[0], on.rows(table)),
    )
    .input(rows, image)
    .indices(rows, [height, width], random_indices(rows.live() * height * width, table.live()))
}

fn pick(rows: Rows, channels: usize) -> Case {
    Case::new(
        format!("picking from {channels} channels"),
        |on| on.x[0].pick(on.indices[0]),
        move |on| {
            let pixels = on.x[0].pixels().zip(&on.indices[0]);
            let data = pixels.map(|(pixel, &index)| pixel[index.min(channels - 1)]).collect();
            Values { dimensions: [on.rows(rows), 9, 7, 1], data }
        },
    )
    .input(rows, [9, 7, channels])
    .indices(rows, [9, 7], random_indices(rows.live() * 63, channels))
}

pub fn cases() -> Vec<Case> {
    vec![
        gather(7.into(), 10, live(9, 12), [1, 1]),
        gather(live(5, 8), 3, live(6, 7), [1, 2]),
        gather(2.into(), 1, 1.into(), [1, 3]),
        gather(5.into(), 6, live(2, 3), [47, 53]),
        // No index names some of these rows.
        scatter(live(5, 9), [1, 2, 13], live(11, 14)),
        scatter(1.into(), [3, 5, 4], 2.into()),
        scatter(live(2, 5), [29, 31, 2], live(3, 4)),
        // A term is 32 vectors, so it takes this many for a sum to have two stages.
        scatter(live(40, 160), [29, 31, 2], live(3, 4)),
        pick(live(5, 6), 11),
        pick(1.into(), 4),
    ]
}

#[test]
fn match_their_references() {
    check(cases());
}
