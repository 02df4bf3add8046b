//! Images as bytes.

use sceneloom::autograd::{Shape, Tape};
use sceneloom::gpu::Result;

use crate::harness::{Choice, Values, gpu};

/// The values reach past both ends of a byte, and the widths lie around a line's alignment.
#[test]
fn they_are_the_rounded_values() -> Result<()> {
    for (width, channels, low) in [(1, 1, 0.0), (64, 3, -1.0), (67, 4, -0.5)] {
        let tape = Tape::new();
        let rows = tape.rows(3);
        let x = tape.input(Shape::new(rows, 5, width, channels));
        let (x, texels) = (x.port(), x.texels(low..=1.0));
        let values = Values::random([2, 5, width, channels], 0).map(|value| 1.2 * value).to_f32();

        let mut program = tape.compile_with(gpu(), Choice::GPU.here())?;
        program.set_rows(rows, 2)?;
        program.write(x, &values)?;
        program.run()?;
        program.check_sentinels()?;

        let byte =
            |&value: &f32| (255.0 * f64::from(value - low) / f64::from(1.0 - low)).round() as u8;
        let expected = values.chunks(channels).flat_map(|pixel| match pixel {
            [red, green, blue, alpha] => [red, green, blue, alpha].map(byte),
            [red, green, blue] => [red, green, blue, &1.0].map(byte),
            grey => [&grey[0], &grey[0], &grey[0], &1.0].map(byte),
        });
        assert_eq!(program.read_texels(texels)?, expected.collect::<Vec<_>>());
    }
    Ok(())
}
