//! Moving vectors and channels by index: `gather`, `scatter` and `pick`.

use super::{Job, Reduction, Shape};
use crate::gpu::Launch;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    /// Table, indices.
    Gather { mean: bool },
    /// Vectors, indices.
    Scatter { mean: bool },
    /// x, indices.
    Pick,
    /// Upstream, indices.
    PickGradient,
}

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let (input, output) = (job.input(0), job.output.shape);
        match self {
            Self::Gather { mean } => {
                let (entry, items) =
                    if mean { ("share", output.pixels()) } else { ("main", output.quads()) };
                job.push(
                    job.launch("gather", entry, &["table", "indices"])
                        .parameter("quads", input.pixel_quads())
                        .parameter("table_rows", input.rows)
                        .for_each(items),
                );
            }
            Self::Scatter { mean } => {
                let words = input.pixels().capacity().div_ceil(32);
                let members = job.scratch(Shape::vectors(output.rows, words)).slot;
                job.push(
                    Launch::new("members", "main")
                        .bind("indices", job.inputs[1].slot)
                        .bind("members", members)
                        .parameter("words", words)
                        .parameter("vectors", input.pixels())
                        .parameter("table_rows", output.rows)
                        .for_each(output.rows * words),
                );
                job.push_reduction(
                    job.launch("scatter", "reduce", &["x"])
                        .bind("members", members)
                        .constant("MEAN", mean)
                        .parameter("quads", input.pixel_quads())
                        .parameter("words", words),
                    Reduction::new(output.rows, words, input.pixel_quads()),
                );
            }
            Self::Pick | Self::PickGradient => {
                let (entry, wide) = match self {
                    Self::Pick => ("forward", input),
                    _ => ("gradient", output),
                };
                job.push_per_quad(
                    job.launch("pick", entry, &["x", "indices"])
                        .parameter("quads", wide.pixel_quads())
                        .parameter("channels", wide.channels),
                );
            }
        }
    }
}
