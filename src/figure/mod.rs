//! Contact sheets and plots, drawn on the CPU with a built-in font.

mod plot;
mod sheet;
mod text;

pub use plot::{Series, plot};
pub use sheet::{Tile, sheet};

use image::Rgb;

const PAPER: Rgb<u8> = Rgb([255, 255, 255]);
const INK: Rgb<u8> = Rgb([32, 32, 32]);
