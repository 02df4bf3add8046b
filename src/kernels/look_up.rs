//! Convolutions of one-hot maps. The inputs are the tokens, the filter and the bias.

use super::Job;

pub(super) fn launch(job: &mut Job) {
    let (filter, output) = (job.input(1), job.output.shape);
    job.push_per_quad(
        job.launch("look_up", "main", &["tokens", "weights", "bias"])
            .constant("TAPS", 9)
            .parameter("quads", output.pixel_quads())
            .parameter("height", output.height)
            .parameter("width", output.width)
            .parameter("classes", filter.width - 1),
    );
}
