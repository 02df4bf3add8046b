//! Text in GNU Unifont, a bitmap font of nearly every script.

use image::RgbImage;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::INK;

/// The width of a Latin letter, in pixels. Wide scripts take twice that.
pub const GLYPH: u32 = 8;
/// The height of a line.
pub const LINE: u32 = 16;

/// Draws one line with its top left corner at `left`, `top`, clipped to the image.
pub fn draw(image: &mut RgbImage, left: u32, top: u32, line: &str) {
    let mut right = left;
    for character in line.nfc() {
        let Some(glyph) = glyph(character) else { continue };
        right += advance(character);
        // An accent does not advance, so it lands on the letter before it.
        let left = right.saturating_sub(glyph.get_width() as u32);
        for (x, y) in (0..2 * GLYPH).flat_map(|x| (0..LINE).map(move |y| (x, y))) {
            if glyph.get_pixel(x as usize, y as usize)
                && let Some(pixel) = image.get_pixel_mut_checked(left + x, top + y)
            {
                *pixel = INK;
            }
        }
    }
}

fn glyph(character: char) -> Option<&'static unifont::Glyph> {
    unifont::get_glyph(character).or_else(|| unifont::get_glyph(char::REPLACEMENT_CHARACTER))
}

fn advance(character: char) -> u32 {
    let glyph = glyph(character).filter(|_| !is_combining_mark(character));
    glyph.map_or(0, |glyph| glyph.get_width() as u32)
}

/// The width of `line`, in pixels.
pub fn width(line: &str) -> u32 {
    line.nfc().map(advance).sum()
}

/// Breaks `text` at newlines and between words into lines of at most `pixels`.
pub fn wrap(text: &str, pixels: u32) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in paragraph.split_whitespace() {
            if width(&line) + GLYPH + width(word) <= pixels && !line.is_empty() {
                line.push(' ');
            } else if !line.is_empty() {
                lines.push(std::mem::take(&mut line));
            }
            for character in word.chars() {
                if width(&line) + advance(character) > pixels && !line.is_empty() {
                    lines.push(std::mem::take(&mut line));
                }
                line.push(character);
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
        let lines = wrap("sky above sea\nstreetlights\n空と海と山", 9 * GLYPH);
        assert_eq!(lines, ["sky above", "sea", "streetlig", "hts", "空と海と", "山"]);
    }

    #[test]
    fn every_script_has_its_own_letters() {
        let drawn = |line: &str| {
            let mut image = RgbImage::new(8 * GLYPH, LINE);
            draw(&mut image, 0, 0, line);
            image.into_raw()
        };
        let letters = ["?", "\u{fffd}", " ", "н", "б", "空", "海", "ł", "ą", "하", "λ"].map(drawn);
        assert_eq!(std::collections::HashSet::from(letters).len(), 11);
        assert_eq!(drawn("cafe\u{301}"), drawn("café"));
    }
}
