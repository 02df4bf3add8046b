//! Fixed-width text.

use font8x8::{BASIC_FONTS, GREEK_FONTS, LATIN_FONTS, UnicodeFonts};
use image::RgbImage;

use super::INK;

/// The width and height of a character, in pixels.
pub const GLYPH: u32 = 8;
/// The distance from one line to the next.
pub const LINE: u32 = 11;

/// Draws one line with its top left corner at `left`, `top`, clipped to the image.
pub fn draw(image: &mut RgbImage, left: u32, top: u32, line: &str) {
    for (left, character) in (left..image.width()).step_by(GLYPH as usize).zip(line.chars()) {
        for (y, bits) in (top..).zip(glyph(character)) {
            for x in (0..GLYPH).filter(|x| bits >> x & 1 == 1) {
                if let Some(pixel) = image.get_pixel_mut_checked(left + x, y) {
                    *pixel = INK;
                }
            }
        }
    }
}

fn glyph(character: char) -> [u8; 8] {
    let found = BASIC_FONTS.get(character).or_else(|| LATIN_FONTS.get(character));
    found
        .or_else(|| GREEK_FONTS.get(character))
        .or_else(|| BASIC_FONTS.get('?'))
        .unwrap_or_default()
}

/// The width of `line`, in pixels.
pub fn width(line: &str) -> u32 {
    line.chars().count() as u32 * GLYPH
}

/// Breaks `text` at newlines and between words into lines of at most `pixels`.
pub fn wrap(text: &str, pixels: u32) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in paragraph.split_whitespace() {
            let letters: Vec<_> = word.chars().collect();
            for piece in letters.chunks((pixels / GLYPH).max(1) as usize).map(String::from_iter) {
                if line.is_empty() {
                    line = piece;
                } else if width(&line) + GLYPH + width(&piece) <= pixels {
                    line = format!("{line} {piece}");
                } else {
                    lines.push(std::mem::replace(&mut line, piece));
                }
            }
        }
        lines.push(line);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_breaks_between_words_and_inside_long_ones() {
        let lines = wrap("sky above sea\nstreetlights", 9 * GLYPH);
        assert_eq!(lines, ["sky above", "sea", "streetlig", "hts"]);
    }
}
