use image::{RgbImage, imageops};

use super::{PAPER, text};

const MARGIN: u32 = 12;
const GAP: u32 = 4;
/// Leaves room for a caption under small images.
const MIN_TILE_WIDTH: u32 = 16 * text::GLYPH;
const MAX_CAPTION_LINES: usize = 24;

/// One cell of a [`sheet`].
#[derive(Clone, Debug, Default)]
pub struct Tile {
    /// Drawn side by side, at their own size.
    pub images: Vec<RgbImage>,
    /// Drawn under the images, wrapped to the cell's width.
    pub caption: String,
}

impl Tile {
    fn width(&self) -> u32 {
        self.images.iter().map(|image| image.width() + GAP).sum::<u32>().saturating_sub(GAP)
    }

    fn draw(&self, width: u32) -> RgbImage {
        let mut lines = text::wrap(&self.caption, width);
        if lines.len() > MAX_CAPTION_LINES {
            lines.splice(MAX_CAPTION_LINES - 1.., ["...".to_owned()]);
        }
        let caption_top = self.images.iter().map(RgbImage::height).max().unwrap_or(0) + GAP;
        let height = caption_top + lines.len() as u32 * text::LINE;
        let mut cell = RgbImage::from_pixel(width, height, PAPER);
        let mut left = 0;
        for image in &self.images {
            imageops::replace(&mut cell, image, left.into(), 0);
            left += image.width() + GAP;
        }
        for (row, line) in (0..).zip(&lines) {
            text::draw(&mut cell, 0, caption_top + row * text::LINE, line);
        }
        cell
    }
}

/// Lays `tiles` out row by row, at most `columns` to a row.
pub fn sheet(tiles: &[Tile], columns: usize) -> RgbImage {
    let width = tiles.iter().map(Tile::width).fold(MIN_TILE_WIDTH, u32::max);
    let cells: Vec<_> = tiles.iter().map(|tile| tile.draw(width)).collect();
    let columns = columns.clamp(1, cells.len().max(1));
    let pitch = |row: &[RgbImage]| row.iter().map(RgbImage::height).max().unwrap_or(0) + MARGIN;

    let height = MARGIN + cells.chunks(columns).map(pitch).sum::<u32>();
    let mut sheet = RgbImage::from_pixel(MARGIN + columns as u32 * (width + MARGIN), height, PAPER);
    let mut top = MARGIN;
    for row in cells.chunks(columns) {
        for (column, cell) in (0..).zip(row) {
            let left = MARGIN + column * (width + MARGIN);
            imageops::replace(&mut sheet, cell, left.into(), top.into());
        }
        top += pitch(row);
    }
    sheet
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;
    use crate::figure::INK;

    #[test]
    fn tiles_fill_rows_with_their_captions_below() {
        let tile = |red| Tile {
            images: vec![RgbImage::from_pixel(100, 20, Rgb([red, 0, 0])); 2],
            caption: "sky".into(),
        };
        let image = sheet(&[tile(1), tile(2), tile(3)], 2);
        let (across, down) = (200 + GAP + MARGIN, 20 + GAP + text::LINE + MARGIN);
        assert_eq!(image.dimensions(), (MARGIN + 2 * across, MARGIN + 2 * down));
        assert_eq!(image[(MARGIN + across, MARGIN)], Rgb([2, 0, 0]));
        assert_eq!(image[(MARGIN + 100 + GAP, MARGIN + down)], Rgb([3, 0, 0]));
        assert!((0..image.width()).any(|x| image[(x, MARGIN + 20 + GAP + 8)] == INK));
    }

    #[test]
    fn no_tiles_give_a_blank_sheet() {
        assert!(sheet(&[], 0).pixels().all(|&pixel| pixel == PAPER));
    }
}
