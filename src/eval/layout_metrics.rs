//! The metrics of layouts, gathered one scene at a time.

use serde::Serialize;

use super::shape_distance::Shapes;
use crate::scene::{Graph, Layout, SoftLayout};

/// An object holds the pixels on which its claim is at least this.
const THRESHOLD: f32 = 0.5;

/// The scores of a set of layouts. A share of nothing is 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LayoutScores {
    /// The share of pixels held by at least one object.
    pub coverage: f64,
    /// The share of pixels held by two or more.
    pub overlap: f64,
    /// The mean of 4 (l - 0.5)² over objects and pixels.
    pub decisiveness: f64,
    /// The share of edges whose relation holds. An empty object fails its edges.
    pub relation_score: f64,
    /// The share of objects with at least one pixel.
    pub visibility: f64,
    /// The mean of 1 - IoU between an object's layouts under two seeds, if two were given.
    pub layout_diversity: Option<f64>,
    /// How far the objects' shapes are from real ones, if some class has 20 real objects.
    pub shape_distance: Option<f64>,
}

impl LayoutScores {
    /// The scores that are present, by their names in JSON.
    pub fn named(&self) -> Vec<(String, f64)> {
        let scores = [
            ("coverage", Some(self.coverage)),
            ("overlap", Some(self.overlap)),
            ("decisiveness", Some(self.decisiveness)),
            ("relation_score", Some(self.relation_score)),
            ("visibility", Some(self.visibility)),
            ("layout_diversity", self.layout_diversity),
            ("shape_distance", self.shape_distance),
        ];
        scores.into_iter().filter_map(|(name, score)| Some((name.to_owned(), score?))).collect()
    }
}

/// Gathers [`LayoutScores`].
#[derive(Clone, Debug, Default)]
pub struct LayoutScorer {
    coverage: Mean,
    overlap: Mean,
    decisiveness: Mean,
    relations: Mean,
    visibility: Mean,
    diversity: Mean,
    shapes: Shapes,
}

impl LayoutScorer {
    /// Scores `soft` as a layout of `graph`. `second_seed` is another layout of the same graph,
    /// which only counts towards diversity.
    pub fn add(&mut self, graph: &Graph, soft: &SoftLayout, second_seed: Option<&SoftLayout>) {
        let masks = thresholded(soft);
        for pixel in 0..soft.size.pow(2) {
            let holders = masks.iter().filter(|mask| mask.owners[pixel] != 0).count();
            self.coverage.add(holders >= 1);
            self.overlap.add(holders >= 2);
        }
        for &claim in &soft.values {
            self.decisiveness.add(4.0 * (f64::from(claim) - 0.5).powi(2));
        }

        let regions: Vec<_> = masks.iter().map(|mask| mask.regions()[0]).collect();
        for edge in &graph.edges {
            self.relations.add(edge.holds(&regions));
        }
        for ((&class, mask), &region) in graph.objects.iter().zip(&masks).zip(&regions) {
            self.visibility.add(region.is_some());
            self.shapes.add(class, mask, region);
        }
        for (first, second) in masks.iter().zip(second_seed.map(thresholded).unwrap_or_default()) {
            self.diversity.add(jaccard_distance(first, &second));
        }
    }

    /// The scores so far. `reference` has been given the true layouts of the evaluated split.
    pub fn finish(&self, reference: &Self) -> LayoutScores {
        LayoutScores {
            coverage: self.coverage.value().unwrap_or(0.0),
            overlap: self.overlap.value().unwrap_or(0.0),
            decisiveness: self.decisiveness.value().unwrap_or(0.0),
            relation_score: self.relations.value().unwrap_or(0.0),
            visibility: self.visibility.value().unwrap_or(0.0),
            layout_diversity: self.diversity.value(),
            shape_distance: self.shapes.distance_to(&reference.shapes),
        }
    }
}

/// Each object as a layout of its own, since the objects may overlap.
fn thresholded(soft: &SoftLayout) -> Vec<Layout> {
    let mask = |plane: &[f32]| Layout {
        size: soft.size,
        classes: vec![0],
        owners: plane.iter().map(|&claim| u8::from(claim >= THRESHOLD)).collect(),
    };
    soft.planes().map(mask).collect()
}

/// 1 - IoU. Two empty masks are the same.
fn jaccard_distance(a: &Layout, b: &Layout) -> f64 {
    let mut differing = Mean::default();
    for (a, b) in a.owners.iter().zip(&b.owners).filter(|&(a, b)| a | b != 0) {
        differing.add(a != b);
    }
    differing.value().unwrap_or(0.0)
}

#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    fn add(&mut self, value: impl Into<f64>) {
        self.sum += value.into();
        self.count += 1;
    }

    fn value(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Vocabulary;

    #[test]
    fn scores_of_a_small_scene() {
        let graph =
            Graph::parse("a above b, c below a", &Vocabulary::of(&["a", "b", "c"])).unwrap();
        let soft =
            |planes: [[f32; 4]; 3]| SoftLayout { size: 2, objects: 3, values: planes.concat() };
        let first = soft([[1.0, 0.0, 0.5, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 0.25]]);
        let second = soft([[1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0], [0.0; 4]]);
        let mut scorer = LayoutScorer::default();
        scorer.add(&graph, &first, Some(&second));
        let expected = LayoutScores {
            coverage: 0.5,
            overlap: 0.25,
            decisiveness: 10.25 / 12.0,
            relation_score: 0.5,
            visibility: 2.0 / 3.0,
            layout_diversity: Some(0.5),
            shape_distance: None,
        };
        assert_eq!(scorer.finish(&scorer), expected);
    }
}
