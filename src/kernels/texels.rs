//! Images as bytes for a texture. The input is the images, and each word of the output a texel.

use super::Job;

/// A byte is the floor of `scale` times a value, plus `offset`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rounding {
    pub scale: f32,
    pub offset: f32,
}

impl Rounding {
    pub(super) fn launch(self, job: &mut Job) {
        let images = job.input(0);
        job.push(
            job.launch("texels", "main", &["x"])
                .parameter("width", images.width)
                .parameter("pitch", job.output.shape.channels)
                .parameter("channels", images.channels)
                .parameter("scale", self.scale)
                .parameter("offset", self.offset)
                .for_each(images.pixels()),
        );
    }
}
