//! A graph as SVG. The objects stand in a ring, so that no arrow runs through one, each on the side
//! where the layout has it.

use std::collections::HashSet;
use std::f64::consts::TAU;

use crate::scene::{Edge, Layout, Prompt, Vocabulary};

/// The width of a character of the monospaced font, at its size of 14.
const CHARACTER: f64 = 8.5;
const OBJECT_HEIGHT: f64 = 32.0;
const RELATION_HEIGHT: f64 = 20.0;
/// The length of arrow between two neighbours in the ring, with room for its relation.
const ARROW: f64 = 130.0;
const MARGIN: f64 = 16.0;
const INK: &str = "#333333";
const BROKEN: &str = "#c62828";

type Point = [f64; 2];

/// A line of text and the rectangle around it.
struct Label {
    text: String,
    centre: Point,
    half: Point,
}

impl Label {
    fn new(text: String, height: f64) -> Self {
        // Wide scripts take two columns.
        let columns: f64 = text.chars().map(|c| if c < '\u{1100}' { 1.0 } else { 2.0 }).sum();
        Self {
            text,
            centre: [0.0; 2],
            half: [(columns * CHARACTER + height * 0.6) / 2.0, height / 2.0],
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        let apart = |axis: usize| (self.centre[axis] - other.centre[axis]).abs();
        (0..2).all(|axis| apart(axis) < self.half[axis] + other.half[axis] + 6.0)
    }

    /// Whether the line through two points runs through the rectangle.
    fn meets(&self, [from, to]: [Point; 2]) -> bool {
        let normal = [to[1] - from[1], from[0] - to[0]];
        let offset: f64 = (0..2).map(|k| normal[k] * (self.centre[k] - from[k])).sum();
        offset.abs() < (0..2).map(|k| normal[k].abs() * self.half[k]).sum()
    }

    /// Where a line towards `point` leaves the rectangle.
    fn exit(&self, point: Point) -> Point {
        let reach = |axis: usize| (self.half[axis] + 3.0) / (point[axis] - self.centre[axis]).abs();
        between(self.centre, point, reach(0).min(reach(1)).min(1.0))
    }

    fn svg(&self, fill: &str, ink: &str) -> String {
        let ([x, y], [across, down]) = (self.centre, self.half);
        let (left, top, width, height) = (x - across, y - down, 2.0 * across, 2.0 * down);
        format!(
            "<rect x='{left:.1}' y='{top:.1}' width='{width:.1}' height='{height}' rx='8' fill='{fill}'/>\
             <text x='{x:.1}' y='{:.1}' fill='{ink}'>{}</text>\n",
            y + 5.0,
            escaped(&self.text)
        )
    }
}

/// The drawing. Relations that `layout` breaks are red and dashed.
pub(super) fn svg(prompt: &Prompt, layout: &Layout, vocabulary: &Vocabulary) -> String {
    let (graph, regions) = (prompt.graph(), layout.regions());
    let label = |object| Label::new(prompt.label(object, vocabulary), OBJECT_HEIGHT);
    let mut labels: Vec<_> = (0..graph.objects.len()).map(label).collect();
    let middle = layout.size as f64 / 2.0;
    let offsets = regions.iter().map(|r| r.map_or([0.0; 2], |r| r.centroid.map(|c| c - middle)));
    form_ring(&mut labels, &offsets.collect::<Vec<_>>());

    let (mut arrows, mut texts) = (String::new(), String::new());
    for (label, &class) in labels.iter().zip(&graph.objects) {
        let [red, green, blue] = vocabulary.classes()[class].color;
        let light = 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue) > 140.0;
        let fill = format!("#{red:02x}{green:02x}{blue:02x}");
        texts += &label.svg(&fill, if light { "#000000" } else { "#ffffff" });
    }
    let mut seen = HashSet::new();
    let edges: Vec<_> = graph.edges.iter().filter(|&edge| seen.insert(edge)).collect();
    let line = |edge: &&Edge| [edge.subject, edge.object].map(|end| labels[end].centre);
    let lines: Vec<_> = edges.iter().map(line).collect();
    for (index, edge) in edges.into_iter().enumerate() {
        let (from, to) = (&labels[edge.subject], &labels[edge.object]);
        let label = place(edge.relation.name(), index, &lines, &labels);
        // The control point that takes the curve through the label.
        let bend = between(between(from.centre, to.centre, 0.5), label.centre, 2.0);
        let ([x0, y0], [x1, y1]) = (from.exit(bend), to.exit(bend));
        let [x, y] = between(between([x0, y0], [x1, y1], 0.5), label.centre, 2.0);
        let (ink, dashes) = if edge.holds(&regions) { (INK, "none") } else { (BROKEN, "6 4") };
        arrows += &format!(
            "<path d='M{x0:.1} {y0:.1}Q{x:.1} {y:.1} {x1:.1} {y1:.1}' stroke='{ink}' \
             stroke-dasharray='{dashes}' marker-end='url(#head)'/>\n"
        );
        texts += &label.svg("#ffffff", ink);
        labels.push(label);
    }

    let [[left, width], [top, height]] = [0, 1].map(|axis| {
        let ends =
            labels.iter().flat_map(|l| [-1.0, 1.0].map(|end| l.centre[axis] + end * l.half[axis]));
        let (low, high) = (ends.clone().fold(f64::MAX, f64::min), ends.fold(f64::MIN, f64::max));
        [(low - MARGIN).floor(), (high - low + 2.0 * MARGIN).ceil()]
    });
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         viewBox='{left} {top} {width} {height}' font-family='monospace' font-size='14' \
         text-anchor='middle'>\n<title>{}</title>\n\
         <marker id='head' markerWidth='7' markerHeight='6' refX='6' refY='3' orient='auto'>\
         <path d='M0 0L7 3L0 6z' fill='{INK}'/></marker>\n\
         <rect x='{left}' y='{top}' width='{width}' height='{height}' fill='#ffffff'/>\n\
         <g fill='none' stroke-width='1.5'>\n{arrows}</g>\n{texts}</svg>",
        escaped(&prompt.describe(vocabulary))
    )
}

/// Spaces the labels evenly around a ring, in the order of their `offsets`' directions.
fn form_ring(labels: &mut [Label], offsets: &[Point]) {
    let direction = |object: usize| offsets[object][1].atan2(offsets[object][0]);
    let mut order: Vec<_> = (0..labels.len()).collect();
    order.sort_by(|&a, &b| direction(a).total_cmp(&direction(b)));
    let step = TAU / labels.len() as f64;
    // The turn of the whole ring that best agrees with the offsets.
    let pull = |part: fn(f64) -> f64| -> f64 {
        let pull = |(k, &object): (usize, &usize)| {
            offsets[object][0].hypot(offsets[object][1]) * part(direction(object) - k as f64 * step)
        };
        order.iter().enumerate().map(pull).sum()
    };
    let turn = pull(f64::sin).atan2(pull(f64::cos));
    let widest = labels.iter().map(|label| 2.0 * label.half[0]).fold(0.0, f64::max);
    let radius = (widest + ARROW) / (2.0 * (step / 2.0).min(TAU / 4.0).sin());
    for (k, &object) in order.iter().enumerate() {
        let (sin, cos) = (turn + k as f64 * step).sin_cos();
        labels[object].centre = [radius * cos, radius * sin];
    }
}

/// The label of one of the `lines`: near its middle, and if it can be, clear of the `others` and
/// then of the other lines.
fn place(text: &str, own: usize, lines: &[[Point; 2]], others: &[Label]) -> Label {
    let [from, to] = lines[own];
    let length = (to[0] - from[0]).hypot(to[1] - from[1]);
    let normal = [(to[1] - from[1]) / length, (from[0] - to[0]) / length];
    let label_at = |(aside, share): (f64, f64)| {
        let point = between(from, to, share);
        let centre = [0, 1].map(|k| point[k] + normal[k] * aside * RELATION_HEIGHT);
        Label { centre, ..Label::new(text.into(), RELATION_HEIGHT) }
    };
    let asides = [0.0, 1.0, -1.0, 2.0, -2.0, 3.5, -3.5].into_iter();
    let places =
        asides.flat_map(|aside| [0.5, 0.4, 0.6, 0.3, 0.7, 0.2].map(|share| (aside, share)));
    let mut free = places.map(label_at).filter(|l| !others.iter().any(|other| l.overlaps(other)));
    let is_clear = |label: &Label| (0..lines.len()).all(|k| k == own || !label.meets(lines[k]));
    free.clone().find(is_clear).or_else(|| free.next()).unwrap_or_else(|| label_at((0.0, 0.5)))
}

fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
}

/// Text that XML takes as text. It has no way to write control characters.
fn escaped(text: &str) -> String {
    let is_unwritable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let text = text.replace(is_unwritable, "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
