//! Tensors made from integers: `noise` and `unpack`.

use super::Job;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    /// Keys.
    Noise { stream: usize },
    /// Byte maps, selectors.
    Masks,
    /// RGBA bytes.
    Colors,
}

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let unpack = |entry| {
            job.launch("unpack", entry, &["bytes", "selectors"])
                .parameter("map_count", job.input(0).rows)
                .parameter("map_words", job.input(0).row_pixels())
        };
        job.push_per_quad(match self {
            Self::Noise { stream } => job
                .launch("noise", "main", &["keys"])
                .parameter("row_quads", job.output.shape.row_quads())
                .parameter("stream", stream),
            Self::Masks => unpack("masks"),
            Self::Colors => unpack("colors"),
        });
    }
}
