//! Work along each pixel's channels.

use super::Job;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    /// x, y.
    Join,
    /// x.
    Slice { first: usize },
    /// x.
    UnitLength,
}

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let (x, output) = (job.input(0), job.output.shape);
        let (entry, split, items) = match self {
            Self::Join => ("join", x.channels, output.quads()),
            Self::Slice { first } => ("slice", first, output.quads()),
            Self::UnitLength => ("unit_length", 0, output.pixels()),
        };
        job.push(
            job.launch("channels", entry, &["x", "y"])
                .constant("ALIGNED", split.is_multiple_of(4))
                .parameter("quads", output.pixel_quads())
                .parameter("x_quads", x.pixel_quads())
                .parameter("y_quads", job.inputs.get(1).map_or(0, |y| y.shape.pixel_quads()))
                .parameter("split", split)
                .for_each(items),
        );
    }
}
