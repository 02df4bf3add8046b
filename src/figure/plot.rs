use image::{Rgb, RgbImage};

use super::{PAPER, Tile, sheet, text};

const COLUMNS: usize = 3;
/// The area that the curve fills, which has room for labels to its left, above and below.
const WIDTH: u32 = 240;
const HEIGHT: u32 = 120;
const LEFT: u32 = 8 * text::GLYPH + 4;
const TOP: u32 = text::LINE + text::LINE / 2;
const GRID: Rgb<u8> = Rgb([220, 220, 220]);
const CURVE: Rgb<u8> = Rgb([31, 119, 180]);

/// A named curve, such as a loss by step.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// The panel's title.
    pub name: String,
    /// The x and y of each point, in the order in which to join them.
    pub points: Vec<(f64, f64)>,
}

/// Draws a grid of panels, one per series, each on its own scale and titled with its last value.
/// Points that are not finite are left out.
pub fn plot(series: &[Series]) -> RgbImage {
    let tile = |series| Tile { images: vec![panel(series)], caption: String::new() };
    sheet(&series.iter().map(tile).collect::<Vec<_>>(), COLUMNS)
}

fn panel(series: &Series) -> RgbImage {
    let mut image = RgbImage::from_pixel(LEFT + WIDTH + 2, TOP + HEIGHT + text::LINE + 6, PAPER);
    let mut points = series.points.clone();
    points.retain(|(x, y)| x.is_finite() && y.is_finite());
    let Some(&(_, last)) = points.last() else {
        text::draw(&mut image, LEFT, 0, &format!("{}: no data", series.name));
        return image;
    };
    text::draw(&mut image, LEFT, 0, &format!("{}: {}", series.name, label(last)));

    let across = Axis::spanning(points.iter().map(|point| point.0));
    let up = Axis::spanning(points.iter().map(|point| point.1));
    for share in [0.0, 0.5, 1.0] {
        line(&mut image, (0.0, share), (1.0, share), GRID);
        line(&mut image, (share, 0.0), (share, 1.0), GRID);
        let value = label(up.value_at(share));
        let top = pixel((0.0, share)).1 - text::LINE / 2;
        text::draw(&mut image, (LEFT - 4).saturating_sub(text::width(&value)), top, &value);
    }
    for share in [0.0, 1.0] {
        let value = label(across.value_at(share));
        let left = pixel((share, 0.0)).0 - (share * f64::from(text::width(&value))) as u32;
        text::draw(&mut image, left, TOP + HEIGHT + 6, &value);
    }

    let shares: Vec<_> =
        points.iter().map(|&(x, y)| (across.share_of(x), up.share_of(y))).collect();
    for pair in shares.windows(2) {
        line(&mut image, pair[0], pair[1], CURVE);
    }
    // A dot on the last point, which may be the only one.
    let (x, y) = pixel(shares[shares.len() - 1]);
    (0..9).for_each(|k| image.put_pixel(x + k % 3 - 1, y + k / 3 - 1, CURVE));
    image
}

/// The range of values that one side of a panel shows.
struct Axis {
    low: f64,
    high: f64,
}

impl Axis {
    fn spanning(values: impl Iterator<Item = f64> + Clone) -> Self {
        Self { low: values.clone().fold(f64::MAX, f64::min), high: values.fold(f64::MIN, f64::max) }
    }

    fn share_of(&self, value: f64) -> f64 {
        if self.high > self.low { (value - self.low) / (self.high - self.low) } else { 0.5 }
    }

    fn value_at(&self, share: f64) -> f64 {
        self.low * (1.0 - share) + self.high * share
    }
}

/// The pixel at the given shares of the way across and up.
fn pixel((across, up): (f64, f64)) -> (u32, u32) {
    let scaled = |share: f64, length: u32| ((share * f64::from(length)).round() as u32).min(length);
    (LEFT + scaled(across, WIDTH), TOP + HEIGHT - scaled(up, HEIGHT))
}

fn line(image: &mut RgbImage, from: (f64, f64), to: (f64, f64), color: Rgb<u8>) {
    let (start, end) = (pixel(from), pixel(to));
    let steps = start.0.abs_diff(end.0).max(start.1.abs_diff(end.1)).max(1);
    for step in 0..=steps {
        let share = f64::from(step) / f64::from(steps);
        let (x, y) = pixel((from.0 + (to.0 - from.0) * share, from.1 + (to.1 - from.1) * share));
        image.put_pixel(x, y, color);
    }
}

/// A number in about eight characters.
fn label(value: f64) -> String {
    match value.abs() {
        size if size < 1e7 && (size >= 100.0 || size.fract() == 0.0) => format!("{value:.0}"),
        0.01..100.0 => format!("{value:.3}"),
        _ => format!("{value:.1e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn panel_of(points: &[(f64, f64)]) -> RgbImage {
        panel(&Series { name: "loss".into(), points: points.to_vec() })
    }

    #[test]
    fn a_curve_spans_its_panel_and_skips_what_is_not_finite() {
        let image = panel_of(&[(0.0, 4.0), (1.0, f64::NAN), (100.0, 2.0)]);
        for shares in [(0.0, 1.0), (0.5, 0.5), (1.0, 0.0)] {
            assert_eq!(image[pixel(shares)], CURVE);
        }
        assert_eq!(image[pixel((0.25, 0.25))], PAPER);
    }

    #[test]
    fn one_point_is_a_dot_and_none_is_blank() {
        assert_eq!(panel_of(&[(3.0, 7.0)])[pixel((0.5, 0.5))], CURVE);
        assert!(panel_of(&[]).pixels().all(|&pixel| pixel != CURVE));
    }

    #[test]
    fn labels_are_short() {
        let labels = [0.0, 6000.0, 0.98765, -0.00012, 3.2e9].map(label);
        assert_eq!(labels, ["0", "6000", "0.988", "-1.2e-4", "3.2e9"]);
    }
}
