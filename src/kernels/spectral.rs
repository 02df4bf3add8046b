//! Spectral normalisation. The shader `spectral` explains t, s and u.

use super::{Job, Reduction};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    /// Matrix, u. Gives t.
    Project,
    /// Matrix, t. Gives s.
    Reflect,
    /// s, u. Gives the factors, and moves u on.
    Settle,
    /// Matrix, factors, t, s.
    Shrink,
    /// The shrunk matrix, upstream.
    Alignment,
    /// Upstream, factors, t, s, alignment.
    Gradient,
}

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let first = job.input(0);
        let quads = first.pixel_quads();
        let each = |entry, names| job.launch("spectral", entry, names).parameter("quads", quads);
        let sums = |alignment| {
            job.launch("spectral_sums", "reduce", &["matrix", "other"])
                .constant("ALIGNMENT", alignment)
        };
        match self {
            Self::Project => job.push_per_quad(each("project", &["matrix", "u"])),
            Self::Reflect => {
                job.push_reduction(sums(false), Reduction::new(1, first.pixels(), quads))
            }
            Self::Settle => job.push(each("settle", &["s", "next_u"]).for_each(quads.into())),
            Self::Shrink => job.push_per_quad(each("shrink", &["matrix", "factors"])),
            Self::Alignment => job.push_reduction(sums(true), Reduction::new(1, first.quads(), 1)),
            Self::Gradient => {
                job.push_per_quad(each(
                    "gradient",
                    &["upstream", "factors", "t", "s", "alignment"],
                ));
            }
        }
    }
}
