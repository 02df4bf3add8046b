//! An operation of one's own, with its gradient: `cargo run --example custom`.

use sceneloom::autograd::{Operation, Precision, Shape, Tape};
use sceneloom::gpu::{Gpu, Result};

/// Each pixel less the one to its left. Outside an image, values are zero.
const DIFFERENCE: &str = "
    fn beside(at: At, step: i32) -> At {
        return At(at.row, at.y, at.x + step, at.channel);
    }
    fn value(at: At) -> f32 {
        return image(at) - image(beside(at, -1));
    }
    fn image_gradient(at: At) -> f32 {
        return upstream(at) - upstream(beside(at, 1));
    }
";

fn main() -> Result<()> {
    let difference = Operation::new("difference", &["image"], DIFFERENCE)?;

    let tape = Tape::new();
    let image = tape.constant(Shape::new(1, 1, 4, 1), &[1.0, 3.0, 2.0, 5.0]);
    let steps = tape.apply(&difference, &[image], image.shape());
    let roughness = steps.l1_loss(tape.constant(steps.shape(), &[0.0; 4]));
    let gradient = tape.gradients(roughness, tape.scalar(1.0), &[image])[0];
    let ports = [steps, gradient.expect("the roughness depends on the image")].map(|t| t.port());

    let mut program = tape.compile(&Gpu::new()?, Precision::Full)?;
    program.run()?;
    let (steps, gradient) = (program.read(ports[0])?, program.read(ports[1])?);
    println!("steps {steps:?}, and the gradient of their mean size {gradient:?}");
    assert_eq!([steps, gradient], [[1.0, 2.0, -1.0, 3.0], [0.0, 0.5, -0.5, 0.25]]);
    Ok(())
}
