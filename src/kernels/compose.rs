//! Images as sums of planes times vectors: `compose`, `compose_survey` and `compose_vectors`.

use super::{Job, Reduction};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    /// Groups.
    Survey,
    /// Planes, vectors, a survey with a row for each image, and one with a row for each plane.
    Forward,
    /// The same, then upstream, for both gradients.
    PlanesGradient,
    VectorsGradient,
}

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let start = |shader, entry| {
            job.launch(shader, entry, &["planes", "vectors", "by_image", "by_object", "upstream"])
                .parameter("items", job.output.shape.quads())
                .parameter("images", job.input(2).rows)
                .parameter("pixels", 4 * job.input(0).row_quads())
                .parameter("quads", job.input(1).pixel_quads())
        };
        match self {
            Self::Survey => job.push_per_quad(
                job.launch("compose_survey", "main", &["groups"])
                    .parameter("objects", job.input(0).rows),
            ),
            Self::Forward => job.push_per_quad(start("compose", "forward")),
            Self::PlanesGradient => job.push_per_quad(start("compose", "planes_gradient")),
            Self::VectorsGradient => {
                let (objects, images) = (job.input(0).rows, job.input(4));
                let reduction = Reduction::new(objects, images.row_pixels(), images.pixel_quads());
                job.push_reduction(start("compose_vectors", "reduce"), reduction);
            }
        }
    }
}
