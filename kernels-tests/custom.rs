//! Users' operations.

use sceneloom::autograd::{Operation, Shape, Tape};
use sceneloom::gpu::{Error, Result};

use crate::harness::{Case, Choice, Values, borrowed_gpu, check, gpu, live};

/// It reads past an edge, uses a shape and its own output, and has an input of another shape.
const SHIFTED_GAIN: &str = "
    fn gain_at(at: At) -> f32 { return gain(At(0, 0, 0, at.channel)); }
    fn value(at: At) -> f32 { return x(At(at.row, at.y - 1, at.x + 1, at.channel)) * gain_at(at); }
    fn x_gradient(at: At) -> f32 {
        return upstream(At(at.row, at.y + 1, at.x - 1, at.channel)) * gain_at(at);
    }
    fn gain_gradient(at: At) -> f32 {
        let size = output_shape();
        var sum = 0.0;
        for (var i = 0; i < size.row * size.y * size.x; i++) {
            let place = At(i / size.x / size.y, i / size.x % size.y, i % size.x, at.channel);
            sum += upstream(place) * output(place) / gain(at);
        }
        return sum;
    }";

pub fn cases() -> Vec<Case> {
    let operation = Operation::new("shifted gain", &["x", "gain"], SHIFTED_GAIN).unwrap();
    let case = Case::new(
        "a user's operation",
        move |on| on.x[0].tape().apply(&operation, &on.x, on.x[0].shape()),
        |on| {
            Values::from_fn(on.x[0].dimensions, |[row, y, x, channel]| match y > 0 && x < 4 {
                true => on.x[0][[row, y - 1, x + 1, channel]] * on.x[1][[0, 0, 0, channel]],
                false => 0.0,
            })
        },
    );
    vec![case.input(live(2, 3), [3, 5, 6]).input(1, [1, 1, 6]).ranging(0.5, 1.5)]
}

#[test]
fn match_their_references() {
    check(cases());
}

#[test]
fn the_most_inputs_fit_the_default_limits() -> Result<()> {
    let names: [_; Operation::MAX_INPUTS] = ["a", "b", "c", "d", "e"];
    let wgsl = "fn value(at: At) -> f32 { return a(at) * b(at) * c(at) * d(at) * e(at); }
        fn a_gradient(at: At) -> f32 { return upstream(at) * (output(at) + value(at)) / 2 / a(at); }";
    let tape = Tape::new();
    let inputs = [2.0, 3.0, 4.0, 5.0, 6.0].map(|value| tape.scalar(value));
    let product = tape.apply(&Operation::new("product", &names, wgsl)?, &inputs, Shape::scalar());
    let gradients = tape.gradients(product, tape.scalar(1.0), &inputs[..2]);
    assert!(gradients[1].is_none());
    let gradient = gradients[0].unwrap().port();
    let mut program = tape.compile_with(borrowed_gpu(), Choice::GPU.options(None))?;
    program.run()?;
    assert_eq!(program.read(gradient)?, [360.0]);
    Ok(())
}

#[test]
fn wild_indices_reach_nothing_and_the_padding_stays_zero() -> Result<()> {
    let wgsl = "
        var<private> scratch: array<f32, 4>;
        fn value(at: At) -> f32 {
            let far = 1 << (u32(at.channel) + 29u);
            scratch[far] = 0.0;
            let outside = x(At(far, 0, 0, 0)) + x(At(0, -1, 0, 0)) + x(At(0, 0, 1, 0)) + x(At(0, 0, 0, 3));
            return 1.0 + outside + scratch[-far] + f32(far / (at.row * 2) * 0);
        }";
    let tape = Tape::new();
    let x = tape.input(Shape::vectors(1, 3));
    let y = tape.apply(&Operation::new("wild", &["x"], wgsl)?, &[x], x.shape());
    let sum = y.l1_loss_per(tape.constant(x.shape(), &[0.0; 3]), 1.into()).port();
    let mut program = tape.compile_with(gpu(), Choice::GPU.here())?;
    program.run()?;
    assert_eq!(program.read(sum)?, [3.0]);
    program.check_sentinels()
}

#[test]
fn a_bad_shader_is_an_error_that_says_why() {
    const FINE: &str = "\nfn value(at: At) -> f32 { return x(at); }";
    let mistakes = [
        ("\nfn value(at: At) -> f32 { return y(at); }".to_owned(), "wgsl:2:34"),
        ("fn value(at: At) -> f32 { return at.x; }".into(), "fn value"),
        ("fn other() {}".into(), "`value`"),
        ("fn value(at: At) -> f32 { return upstream(at); }".into(), "only a gradient"),
        (format!("fn x_gradient() {{}}{FINE}"), "x_gradient"),
        (format!("{FINE} /*"), "error"),
        (format!("fn f() {{ sceneloom_result[0] = vec4f(); }}{FINE}"), "are the engine's"),
        (format!("@group(0) @binding(9) var<storage> own: f32;{FINE}"), "var<private>"),
        (format!("var<workgroup> own: f32;{FINE}"), "var<private>"),
        (format!("fn f() {{ var huge: array<f32, 100000000>; }}{FINE}"), "variables exceed"),
        (format!("fn f() {{ {} }}{FINE}", "{".repeat(10_000)), "nesting"),
    ];
    for (wgsl, words) in mistakes {
        let error = Operation::new("mine", &["x"], &wgsl).err();
        let says = |problem: &String| problem.contains(words);
        let is_right =
            matches!(&error, Some(Error::Shader { shader: "mine", problem }) if says(problem));
        assert!(is_right, "not `{words}`: {error:?}");
    }
    assert!(Operation::new("mine", &["x", "x"], FINE).is_err());
    assert!(Operation::new("mine", &["x", "a", "b", "c", "d", "e"], FINE).is_err());
}
