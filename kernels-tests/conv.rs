//! Convolutions, transposed convolutions and dense layers.
//!
//! A case runs all three passes: its own, the opposite one as the input's gradient, and the weight
//! gradient. Each is a pipeline to compile, so a few shapes meet every tile, and the other shapes
//! meet one tile of each family in turn.

use sceneloom::autograd::{Convolution, Family, Precision};

use crate::harness::{Case, Choice, Rows, Values, check, live};

const fn geometry(kernel: usize, stride: usize, padding: usize) -> Convolution {
    Convolution { kernel, stride, padding }
}

/// Calls `meet` with the offsets of the channels of every large pixel, filter tap and small pixel
/// that a convolution joins.
fn for_each_tap(
    [large, filter, small]: [&Values; 3],
    stride: usize,
    padding: [usize; 2],
    mut meet: impl FnMut([usize; 3]),
) {
    let ([rows, height, width, _], [_, small_height, small_width, _]) =
        (large.dimensions, small.dimensions);
    let taps_along = |axis: usize, small_side: usize, side: usize| -> Vec<[usize; 3]> {
        let (kernel, padding) = (filter.dimensions[axis], padding[axis]);
        let all = (0..small_side).flat_map(|at| (0..kernel).map(move |tap| (at, tap)));
        all.filter_map(|(at, tap)| Some([(at * stride + tap).checked_sub(padding)?, tap, at]))
            .filter(|[large_at, ..]| *large_at < side)
            .collect()
    };
    let (down, across) = (taps_along(0, small_height, height), taps_along(1, small_width, width));
    for row in 0..rows {
        for (y, x) in down.iter().flat_map(|y| across.iter().map(move |x| (y, x))) {
            meet([
                large.offset([row, y[0], x[0], 0]),
                filter.offset([y[1], x[1], 0, 0]),
                small.offset([row, y[2], x[2], 0]),
            ]);
        }
    }
}

pub fn conv(large: &Values, filter: &Values, convolution: Convolution) -> Values {
    correlate(large, filter, convolution.stride, [convolution.padding; 2])
}

fn correlate(large: &Values, filter: &Values, stride: usize, padding: [usize; 2]) -> Values {
    let side =
        |axis: usize, side| (side + 2 * padding[axis] - filter.dimensions[axis]) / stride + 1;
    let ([rows, height, width, inputs], outputs) = (large.dimensions, filter.channels());
    let small = Values::zeros([rows, side(0, height), side(1, width), outputs]);
    let mut data = small.data.clone();
    for_each_tap([large, filter, &small], stride, padding, |[from, tap, to]| {
        for (x, weights) in
            large.data[from..][..inputs].iter().zip(filter.data[tap..].chunks(outputs))
        {
            data[to..].iter_mut().zip(weights).for_each(|(sum, weight)| *sum += x * weight);
        }
    });
    Values { data, ..small }
}

fn conv_transposed(
    small: &Values,
    filter: &Values,
    convolution: Convolution,
    extra: usize,
) -> Values {
    let Convolution { kernel, stride, padding } = convolution;
    let side = |side: usize| (side - 1) * stride + kernel - 2 * padding + extra;
    let ([rows, height, width, inputs], outputs) = (small.dimensions, filter.dimensions[2]);
    let large = Values::zeros([rows, side(height), side(width), outputs]);
    let mut data = large.data.clone();
    for_each_tap([&large, filter, small], stride, [padding; 2], |[to, tap, from]| {
        for (sum, weights) in
            data[to..][..outputs].iter_mut().zip(filter.data[tap..].chunks(inputs))
        {
            *sum +=
                small.data[from..].iter().zip(weights).map(|(x, weight)| x * weight).sum::<f64>();
        }
    });
    Values { data, ..large }
}

fn forward(c: Convolution, rows: impl Into<Rows>, image: [usize; 3], outputs: usize) -> Case {
    Case::new(
        format!("{c:?} of {image:?} to {outputs} channels"),
        move |on| on.x[0].conv(on.x[1], c),
        move |on| conv(&on.x[0], &on.x[1], c),
    )
    .input(rows, image)
    .input(c.kernel, [c.kernel, image[2], outputs])
    .in_halves()
}

fn transposed(c: Convolution, rows: impl Into<Rows>, image: [usize; 3], outputs: usize) -> Case {
    Case::new(
        format!("transposed {c:?} of {image:?} to {outputs} channels"),
        move |on| on.x[0].conv_transposed(on.x[1], c),
        move |on| conv_transposed(&on.x[0], &on.x[1], c, 0),
    )
    .input(rows, image)
    .input(c.kernel, [c.kernel, outputs, image[2]])
    .in_halves()
}

fn rectangular([height, width]: [usize; 2], image: [usize; 3], outputs: usize) -> Case {
    Case::new(
        format!("{height}x{width} of {image:?} to {outputs} channels"),
        |on| on.x[0].conv_same(on.x[1]),
        move |on| correlate(&on.x[0], &on.x[1], 1, [height / 2, width / 2]),
    )
    .input(live(2, 3), image)
    .input(height, [width, image[2], outputs])
    .in_halves()
}

/// Odd tiles are planned for a GPU and even ones for a software driver, so that the sums of
/// splits take both forms.
fn tile(family: Family, tile: usize) -> Choice {
    let tile = tile % family.tiles();
    Choice {
        family: Some(family),
        tile: Some(tile),
        software: tile.is_multiple_of(2),
        ..Choice::GPU
    }
}

pub fn every_tile() -> impl Iterator<Item = Choice> {
    Family::ALL.into_iter().flat_map(|family| (0..family.tiles()).map(move |n| tile(family, n)))
}

/// Has each case meet one tile of each family, and the next case the next.
pub fn in_turn(cases: impl IntoIterator<Item = Case>) -> Vec<Case> {
    let cases = cases.into_iter().enumerate();
    cases.map(|(turn, case)| case.under(Family::ALL.map(|family| tile(family, turn)))).collect()
}

/// Between them, they have more rows and more columns than the largest tile, in every pass.
fn for_every_tile() -> Vec<Case> {
    let cases = [
        forward(Convolution::same(3), live(2, 3), [11, 7, 18], 7),
        transposed(Convolution::HALVING, live(3, 5), [5, 9, 8], 36),
        forward(Convolution::POINTWISE, live(131, 150), [1, 1, 133], 134),
    ];
    cases.map(|case| case.under(every_tile())).into()
}

fn geometries() -> Vec<Case> {
    in_turn([
        forward(geometry(5, 1, 2), 1, [9, 6, 3], 5),
        forward(geometry(3, 1, 0), 2, [5, 8, 1], 1),
        // The last row and column of the image are in no window.
        forward(geometry(3, 2, 0), live(2, 4), [8, 10, 5], 6),
        forward(geometry(5, 2, 1), 1, [11, 8, 4], 9),
        forward(geometry(4, 3, 2), live(1, 2), [10, 9, 6], 4),
        // Windows that skip pixels, and windows that hold only padding.
        forward(geometry(1, 2, 1), 3, [5, 4, 7], 3),
        forward(Convolution::POINTWISE, live(2, 3), [5, 7, 6], 10),
        transposed(geometry(4, 1, 0), live(5, 8), [1, 1, 10], 6),
        transposed(geometry(3, 2, 1), 1, [4, 5, 3], 2),
        transposed(geometry(5, 3, 4), 2, [4, 3, 5], 8),
    ])
}

/// Those of the discriminators, of pix2pixHD's generator, of AlexNet and of Inception.
fn published_geometries() -> Vec<Case> {
    let doubling = geometry(3, 2, 1);
    in_turn([
        forward(geometry(4, 2, 0), 2, [7, 10, 3], 6),
        forward(geometry(4, 2, 2), live(2, 3), [8, 9, 5], 4),
        forward(geometry(4, 1, 2), 1, [5, 6, 4], 1),
        forward(doubling, 1, [8, 7, 4], 5),
        forward(geometry(7, 1, 0), 1, [9, 8, 3], 3),
        forward(geometry(11, 4, 2), 1, [16, 13, 3], 4),
        Case::new(
            "a transposed convolution with output padding",
            move |on| on.x[0].conv_transposed_padded(on.x[1], doubling, 1),
            move |on| conv_transposed(&on.x[0], &on.x[1], doubling, 1),
        )
        .input(live(2, 3), [3, 4, 6])
        .input(3, [3, 5, 6])
        .in_halves(),
        rectangular([1, 7], [5, 9, 6], 5),
        rectangular([3, 1], [6, 4, 8], 7),
    ])
}

/// Long sums with few results: first of windows, then of positions.
fn split_sums() -> Vec<Case> {
    let tiled = [Family::Workgroup, Family::Matrix].map(|family| tile(family, family.tiles() - 1));
    vec![
        forward(Convolution::same(3), live(1, 2), [3, 2, 122], 5).under(tiled),
        transposed(Convolution::HALVING, 1, [2, 3, 250], 3).under(tiled),
        forward(Convolution::same(3), live(5, 7), [23, 21, 3], 5)
            .under(tiled.into_iter().chain([0, 1].map(|n| tile(Family::Register, n)))),
    ]
}

/// Patches of each chunk size, in several strips, with enough cells to split the weight gradient.
fn patches() -> Vec<Case> {
    let cases = [
        forward(Convolution::same(3), live(2, 3), [5, 37, 32], 33),
        forward(Convolution::same(3), live(2, 3), [19, 70, 8], 8),
        forward(Convolution::HALVING, live(2, 3), [10, 72, 8], 16),
    ];
    cases.map(|case| case.under([tile(Family::Matrix, 1)])).into()
}

/// As on a device whose driver chooses among several widths of subgroup.
fn spare_subgroups() -> Vec<Case> {
    let tiles = [1, Family::Matrix.tiles() - 1].map(|number| tile(Family::Matrix, number));
    let case = forward(Convolution::same(3), live(2, 3), [11, 7, 18], 7);
    vec![case.under(tiles.map(|tile| Choice { spares: true, ..tile }))]
}

/// No family is forced here.
fn by_the_table() -> Vec<Case> {
    let mixed = Choice { precision: Precision::Mixed, ..Choice::GPU };
    let many_rows = live(1_048_577, 1_048_600);
    vec![
        forward(Convolution::HALVING, live(2, 3), [8, 12, 24], 20).under([
            Choice::SOFTWARE,
            Choice::GPU,
            mixed,
        ]),
        // The software driver's workgroups of 16 take this past 65,535 of them.
        Case::new(
            "a convolution whose grid folds",
            |on| on.x[0].conv(on.x[1], Convolution::same(3)),
            |on| on.x[0].map(|x| x * on.x[1][[1, 1, 0, 0]]),
        )
        .input(many_rows, [1, 1, 1])
        .held()
        .input(3, [3, 1, 1])
        .held()
        .under([Choice::SOFTWARE]),
    ]
}

pub fn cases() -> Vec<Case> {
    [
        for_every_tile(),
        geometries(),
        published_geometries(),
        split_sums(),
        patches(),
        spare_subgroups(),
        by_the_table(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

#[test]
fn every_tile_of_every_family() {
    check(for_every_tile());
}

#[test]
fn patches_of_every_form() {
    check(patches());
}

#[test]
fn subgroups_that_are_spare() {
    check(spare_subgroups());
}

#[test]
fn kernels_strides_and_paddings() {
    check(geometries());
}

#[test]
fn the_geometries_of_published_networks() {
    check(published_geometries());
}

#[test]
fn sums_that_are_split() {
    for case in split_sums() {
        for choice in &case.choices {
            let plan = case.plan(choice.here()).unwrap();
            let splits = plan.variants().iter().any(|variant| variant.shader == "sum");
            assert!(splits, "{} [{choice}] is no longer split", case.name);
        }
    }
    check(split_sums());
}

#[test]
fn the_tables_own_choices() {
    check(by_the_table());
}

#[test]
fn a_slow_compiler_is_spared_the_workgroup_kernel_for_brief_work_only() {
    let mut options = Choice::GPU.options(None);
    options.target.device.slow_compiler = true;
    let shaders = |side| {
        let case = forward(Convolution::same(3), 1, [side, side, 128], 128).held();
        let plan = case.plan(options).unwrap();
        ["conv_register", "conv_workgroup"]
            .map(|name| plan.variants().iter().any(|v| v.shader == name))
    };
    assert_eq!([16, 64].map(shaders), [[true, false], [false, true]]);
}
