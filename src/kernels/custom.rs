//! Operations that users write in WGSL.

use std::sync::Arc;

use super::Job;
use crate::gpu::{Error, Launch, Result};

/// An operation of your own, with its gradients, for [`Tape::apply`](crate::autograd::Tape::apply).
///
/// Its WGSL defines `fn value(at: At) -> f32`, which gives one value of the output, and for each
/// input that has a gradient, `fn NAME_gradient(at: At) -> f32`, which gives one value of that. The
/// other inputs are constants to it. These are declared for it:
///
/// | Declaration | Meaning |
/// |---|---|
/// | `struct At { row: i32, y: i32, x: i32, channel: i32 }` | A place in a tensor |
/// | `fn NAME(at: At) -> f32` | An input's value, which is 0 outside it |
/// | `fn output(at: At) -> f32` | In a gradient: the output's value |
/// | `fn upstream(at: At) -> f32` | In a gradient: the output's gradient |
/// | `fn NAME_shape() -> At`, `fn output_shape() -> At` | The sizes, with the live rows |
///
/// ```
/// use sceneloom::autograd::{Operation, Precision, Shape, Tape};
/// use sceneloom::gpu::Gpu;
///
/// let square = Operation::new("square", &["x"], "
///     fn value(at: At) -> f32 { return x(at) * x(at); }
///     fn x_gradient(at: At) -> f32 { return 2.0 * x(at) * upstream(at); }
/// ")?;
/// let tape = Tape::new();
/// let x = tape.constant(Shape::vectors(1, 2), &[3.0, -4.0]);
/// let y = tape.apply(&square, &[x], x.shape()).port();
///
/// let mut program = tape.compile(&Gpu::new()?, Precision::Full)?;
/// program.run()?;
/// assert_eq!(program.read(y)?, [9.0, 16.0]);
/// # Ok::<(), sceneloom::gpu::Error>(())
/// ```
#[derive(Clone)]
pub struct Operation {
    pub(crate) name: &'static str,
    value: Launch,
    /// One place for each input.
    pub(crate) gradients: Vec<Option<Launch>>,
}

/// One use of an operation. The inputs are its own, and for a gradient, its output and upstream.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    /// Its number among the tape's operations.
    pub operation: usize,
    /// The input whose gradient to make, in place of the output.
    pub gradient: Option<usize>,
}

/// Starts the names in `shaders/custom.wgsl` that are not for users.
const PREFIX: &str = "sceneloom_";

impl Operation {
    /// The most inputs that one can have. With three more tensors, a gradient then binds the eight
    /// buffers that every device allows.
    pub const MAX_INPUTS: usize = 5;

    /// Checks `wgsl`, which knows its inputs by the names in `inputs`. `name` is for messages and
    /// profiles.
    ///
    /// # Errors
    /// [`Error::Shader`] with the compiler's message, if it is wrong.
    pub fn new(name: &'static str, inputs: &[&str], wgsl: &str) -> Result<Self> {
        let refuse = |problem: String| Err(Error::Shader { shader: name, problem });
        if inputs.len() > Self::MAX_INPUTS {
            return refuse(format!("an operation has at most {} inputs", Self::MAX_INPUTS));
        }
        if inputs.iter().chain([&wgsl]).any(|text| text.contains(PREFIX)) {
            return refuse(format!("names with `{PREFIX}` are the engine's"));
        }
        let tensors = [inputs, &["output", "upstream"]].concat();
        let launch = |function: &str, result: usize| {
            let text = Arc::from(wgsl.to_owned() + &glue(&tensors, function, result));
            Launch::of_user(name, text).constant("TENSORS", tensors.len())
        };

        let value = launch("value", inputs.len());
        let survey = value.variant.survey()?;
        if (inputs.len()..tensors.len()).any(|later| survey.buffers.contains(&buffer(later))) {
            return refuse("only a gradient can read `output` or `upstream`".into());
        }
        let gradients = inputs.iter().enumerate().map(|(index, input)| {
            let function = format!("{input}_gradient");
            let launch = survey.functions.contains(&function).then(|| launch(&function, index));
            launch.map(|launch| launch.variant.survey().map(|_| launch)).transpose()
        });
        Ok(Self { name, value, gradients: gradients.collect::<Result<_>>()? })
    }
}

/// Gives the tensors their names, and has `function` fill one with the shape of tensor `result`.
fn glue(tensors: &[&str], function: &str, result: usize) -> String {
    let accessors = tensors.iter().enumerate().map(|(index, name)| {
        format!(
            "\nfn {name}(at: At) -> f32 {{ return {PREFIX}read_{index}(at); }}\
             \nfn {name}_shape() -> At {{ return {PREFIX}shape_{index}(); }}"
        )
    });
    let entry = format!(
        "\nfn {PREFIX}value({PREFIX}at: At) -> f32 {{ return {function}({PREFIX}at); }}\
         \nfn {PREFIX}result_shape() -> At {{ return {PREFIX}shape_{result}(); }}\n"
    );
    accessors.chain([entry]).collect()
}

fn buffer(tensor: usize) -> String {
    format!("{PREFIX}tensor_{tensor}")
}

impl Call {
    pub(super) fn launch(self, job: &mut Job) {
        let Operation { name, value, gradients } = &job.operations[self.operation];
        let gradient = self.gradient.and_then(|input| gradients[input].as_ref());
        let mut launch =
            gradient.unwrap_or(value).clone().bind("sceneloom_result", job.output.slot);
        launch.label = format!("{name} -> {}", job.output.shape);
        for index in 0..gradients.len() + 2 {
            // Outside a gradient, only the shapes of the last two are used.
            let tensor = job.inputs.get(index).unwrap_or(&job.output);
            launch = launch
                .bind(buffer(index), tensor.slot)
                .parameter(format!("rows_{index}"), tensor.shape.rows)
                .parameter(format!("height_{index}"), tensor.shape.height)
                .parameter(format!("width_{index}"), tensor.shape.width)
                .parameter(format!("channels_{index}"), tensor.shape.channels);
        }
        job.push_per_quad(launch);
    }
}
