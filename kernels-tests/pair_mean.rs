//! The pair layer, which takes O(n) convolutions, against the paper's, which takes O(n^2).

use sceneloom::autograd::Convolution;

use crate::conv::conv;
use crate::harness::{Case, Values, check, groups, live, mean, members};

const SAME: Convolution = Convolution::same(3);
const CAPACITY: usize = 70;
/// The channels of an object, and of a pair's hidden map.
const OBJECT: usize = 3;
const HIDDEN: usize = 4;

/// Says whether two different rows of a group are an ordered pair.
type Sampler = fn(usize, usize) -> bool;

const ALL: Sampler = |_, _| true;
/// It has pairs without their reverse, and leaves row 2 without a pair as the subject.
const SOME: Sampler = |subject, object| subject != 2 && (7 * subject + 3 * object) % 5 < 2;

fn pairs(groups: &[usize], sampler: Sampler) -> Vec<[usize; 2]> {
    let all = (0..groups.len() / 2).flat_map(|k| members(groups, k).map(move |j| [k, j]));
    all.filter(|&[k, j]| k != j && sampler(k, j)).collect()
}

fn with_pairs(case: Case, lengths: &[usize], sampler: Sampler) -> Case {
    let (groups, rows) = (groups(lengths), lengths.iter().sum());
    let mut partners = vec![0; 4 * rows];
    for pair in pairs(&groups, sampler) {
        for role in 0..2 {
            let bit = pair[1 - role] - members(&groups, pair[role]).start;
            partners[4 * pair[role] + 2 * role + bit / 32] |= 1 << (bit % 32);
        }
    }
    let rows = live(rows, CAPACITY);
    case.indices(rows, [1, 2], groups).indices(rows, [1, 4], partners)
}

/// The mean of `value` over the numbers of the pairs in which `row` has `role`.
fn by_role(pairs: &[[usize; 2]], row: usize, role: usize, value: impl Fn(usize) -> f64) -> f64 {
    mean((0..pairs.len()).filter(|&pair| pairs[pair][role] == row).map(value))
}

fn kernel(lengths: &[usize], sampler: Sampler, [height, width, half]: [usize; 3]) -> Case {
    let case = Case::new(
        format!("pair means in groups of {lengths:?}, of {height}x{width}x{half}"),
        |on| on.x[0].pair_mean(on.groups(), on.indices[1]),
        move |on| {
            let (x, pairs) = (&on.x[0], pairs(&on.indices[0], sampler));
            Values::from_fn(x.dimensions, |[row, y, column, channel]| {
                by_role(&pairs, row, channel / half, |pair| {
                    let part = |role: usize| {
                        x[[pairs[pair][role], y, column, role * half + channel % half]]
                    };
                    (part(0) + part(1)).max(0.0)
                })
            })
        },
    );
    let rows = live(lengths.iter().sum(), CAPACITY);
    with_pairs(case.input(rows, [height, width, 2 * half]), lengths, sampler)
}

/// For every pair: concatenate, convolve, ReLU, convolve, and split into a message for each role.
fn literal_layer(inputs: &[Values], pairs: &[[usize; 2]]) -> Values {
    let [q, first, bias, second] = inputs else { panic!("the layer has four inputs") };
    // The same weights, arranged as the paper has them.
    let first = Values::from_fn([3, 3, 2 * OBJECT, HIDDEN], |[y, x, from, to]| {
        first[[y, x, from % OBJECT, from / OBJECT * HIDDEN + to]]
    });
    let bias =
        Values::from_fn([1, 1, 1, HIDDEN], |[.., to]| bias.data[to] + bias.data[HIDDEN + to]);
    let second = Values::from_fn([3, 3, HIDDEN, 2 * OBJECT], |[y, x, from, to]| {
        second[[y, x, to / OBJECT * HIDDEN + from, to % OBJECT]]
    });

    let [_, height, width, _] = q.dimensions;
    let joined = Values::from_fn([pairs.len(), height, width, 2 * OBJECT], |[pair, y, x, c]| {
        q[[pairs[pair][c / OBJECT], y, x, c % OBJECT]]
    });
    let messages = conv(&conv(&joined, &first, SAME).plus(&bias).relu(), &second, SAME);
    Values::from_fn(q.dimensions, |at @ [row, y, x, c]| {
        let from =
            |role| by_role(pairs, row, role, |pair| messages[[pair, y, x, role * OBJECT + c]]);
        q[at] + from(0) + from(1)
    })
}

fn layer(name: &str, lengths: &[usize], sampler: Sampler) -> Case {
    let case = Case::new(
        format!("the pair layer on {name}"),
        |on| {
            let halves = on.x[0].conv(on.x[1], SAME) + on.x[2];
            halves.pair_mean(on.groups(), on.indices[1]).conv(on.x[3], SAME) + on.x[0]
        },
        move |on| literal_layer(&on.x, &pairs(&on.indices[0], sampler)),
    )
    .input(live(lengths.iter().sum(), CAPACITY), [3, 2, OBJECT])
    .input(3, [3, OBJECT, 2 * HIDDEN])
    .input(1, [1, 1, 2 * HIDDEN])
    .input(3, [3, 2 * HIDDEN, OBJECT]);
    with_pairs(case, lengths, sampler)
}

fn layers() -> [Case; 4] {
    [
        layer("all pairs", &[3, 1, 5, 2], ALL),
        layer("sampled pairs", &[6, 4], SOME),
        layer("a lone object", &[1], ALL),
        layer("more than 32 objects", &[2, 35], SOME),
    ]
}

fn kernels() -> [Case; 3] {
    [
        kernel(&[4, 1, 3], ALL, [5, 3, 12]),
        kernel(&[7, 5], SOME, [1, 1, 8]),
        kernel(&[2, 64], ALL, [1, 1, 4]),
    ]
}

pub fn cases() -> Vec<Case> {
    kernels().into_iter().chain(layers()).collect()
}

#[test]
fn match_their_references() {
    check(kernels());
}

#[test]
fn the_layer_equals_the_papers_literal_form() {
    check(layers());
}
