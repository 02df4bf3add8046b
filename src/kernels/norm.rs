//! Batch, instance, SPADE and layer normalisation.

use super::{Job, Reduction, Shape};
use crate::gpu::{Extent, Launch};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    /// x, and the running moments if it tracks them.
    Moments { tracks: bool },
    /// x, moments, modulation. The moments are `measured` if they are those of x.
    Normalize { measured: bool },
    /// x, moments, blocks of modulation, their places.
    NormalizeInBlocks,
    /// x, moments, modulation, upstream.
    Sums,
    /// x, moments, modulation, upstream, and the sums if the moments were measured.
    InputGradient { measured: bool },
    /// x, moments, modulation, upstream.
    ModulationGradient,
    /// x.
    Layer,
    /// x, upstream.
    LayerGradient,
}

/// With this many, an invocation for each pixel is enough to keep a GPU busy.
const BUSY_PIXELS: usize = 4096;

impl Kernel {
    pub(super) fn launch(self, job: &mut Job) {
        let x = job.input(0);
        match self {
            Self::Moments { tracks } => {
                let moments = job.output.shape;
                let launch = (job.launch("norm_moments", "reduce", &["x", "running"]))
                    .constant("TRACKS", tracks)
                    .parameter("set_pixels", set_pixels(x, moments));
                job.push_reduction(launch, over_sets(x, moments));
            }
            Self::Normalize { .. } => {
                // To a software driver, a channel's four constants cost more than the pixel does.
                let shares = job.target.device.software && job.input(2).pixels() == 1.into();
                let run = if shares && x.row_pixels().is_multiple_of(4) { 4 } else { 1 };
                let launch = modulated(job, "norm", "forward", false).constant("RUN", run);
                job.push(launch.for_each(x.rows * (x.row_quads() / run)));
            }
            Self::NormalizeInBlocks => job.push(
                modulated(job, "norm_blocks", "main", false)
                    .bind("places", job.inputs[3].slot)
                    .parameter("side", job.input(2).width)
                    .parameter("count", job.input(2).rows)
                    .parameter("across", job.input(3).width),
            ),
            Self::Sums => {
                let launch = modulated(job, "norm_sums", "reduce", false);
                job.push_reduction(launch, over_sets(x, job.input(1)));
            }
            Self::InputGradient { measured } => {
                job.push(modulated(job, "norm", "input_gradient", measured));
            }
            Self::ModulationGradient => {
                job.push(modulated(job, "norm", "modulation_gradient", false))
            }
            Self::Layer | Self::LayerGradient => {
                let entry = if matches!(self, Self::Layer) { "forward" } else { "gradient" };
                let is_busy = job.target.device.software || x.pixels().capacity() >= BUSY_PIXELS;
                let run = if is_busy { x.pixel_quads() } else { 1 };
                let launch = (job.launch("layer_norm", entry, &["x", "upstream"]))
                    .parameter("quads", x.pixel_quads())
                    .parameter("channels", x.channels)
                    .parameter("run", run);
                job.push(launch.for_each(x.pixels() * (x.pixel_quads() / run)));
            }
        }
    }
}

fn is_per_image(moments: Shape) -> bool {
    moments.rows != 1.into()
}

fn set_pixels(x: Shape, moments: Shape) -> Extent {
    if is_per_image(moments) { x.row_pixels().into() } else { x.pixels() }
}

fn over_sets(x: Shape, moments: Shape) -> Reduction {
    Reduction::new(moments.rows, set_pixels(x, moments), x.pixel_quads())
}

fn modulated(job: &Job, shader: &'static str, entry: &'static str, measured: bool) -> Launch {
    let (x, moments, modulation) = (job.input(0), job.input(1), job.input(2));
    job.launch(shader, entry, &["x", "moments", "modulation", "upstream", "sums"])
        .constant("PER_IMAGE", is_per_image(moments))
        .constant("PER_PIXEL", modulation.pixels() != 1.into())
        .constant("MEASURED", measured)
        .constant("RUN", 1_usize)
        .parameter("quads", x.pixel_quads())
        .parameter("set_pixels", set_pixels(x, moments))
        .for_each(x.quads())
}
