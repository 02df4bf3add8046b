//! A loop through the layouts of several seeds, as a GIF.

use image::buffer::ConvertBuffer;
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame, RgbImage, imageops};
use sceneloom::scene::{Layout, Morph};
use sceneloom::{Generator, Sample};

use super::output::{Origin, Request, images};
use super::up_to;

/// Past this side, a GIF is too slow to make and too large to share.
pub const MAX_SIZE: usize = 1024;
const MOST_FRAMES: u64 = 1000;
const FRAME_MILLISECONDS: u32 = 60;
/// From 1 to 30: how coarsely a frame's 256 colours are chosen.
const QUANTISER_SPEED: i32 = 10;

#[derive(clap::Args)]
#[command(next_help_heading = "Animation")]
#[group(id = "animation")]
pub struct Arguments {
    /// Also write a GIF of each result, which glides through the layouts of these seeds and back
    #[arg(long, value_name = "SEED,...", value_delimiter = ',')]
    pub interpolate: Vec<u64>,
    /// The frames from one seed to the next
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = up_to(MOST_FRAMES), requires = "interpolate")]
    frames: usize,
}

impl Arguments {
    /// The GIF that starts at `first`, if one is asked for. Every frame has the request's style, so
    /// the light holds still.
    pub fn gif(
        &self,
        generator: &mut Generator,
        request: &Request,
        first: &Layout,
    ) -> anyhow::Result<Option<Vec<u8>>> {
        if self.interpolate.is_empty() {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        let mut encoder = GifEncoder::new_with_speed(&mut bytes, QUANTISER_SPEED);
        encoder.set_repeat(Repeat::Infinite)?;
        let mut from = first.clone();
        for seed in self.interpolate.iter().map(Some).chain([None]) {
            let to = match seed {
                Some(&seed) => {
                    generator.layout(request.steering, Origin { seed, ..request.origin }.key())?
                }
                None => first.clone(),
            };
            let morph = Morph::new(&from, &to, generator.vocabulary())?;
            for step in 0..self.frames {
                // Eased, so that it lingers on each seed.
                let time = step as f64 / self.frames as f64;
                let layout = morph.at(time * time * (3.0 - 2.0 * time));
                let sample =
                    Sample { picture: generator.paint(&layout, request.style.key())?, layout };
                encoder.encode_frame(frame(&images(&sample, generator.vocabulary())))?;
            }
            from = to;
        }
        drop(encoder);
        Ok(Some(bytes))
    }
}

/// The images side by side.
fn frame(images: &[RgbImage]) -> Frame {
    let height = images.iter().map(RgbImage::height).max().unwrap_or(0);
    let mut row = RgbImage::new(images.iter().map(RgbImage::width).sum(), height);
    images.iter().fold(0, |left, image| {
        imageops::replace(&mut row, image, left, 0);
        left + i64::from(image.width())
    });
    Frame::from_parts(row.convert(), 0, 0, Delay::from_numer_denom_ms(FRAME_MILLISECONDS, 1))
}
