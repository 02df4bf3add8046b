use rand::{Rng, RngExt};

use super::region::{RegionBuilder, runs};
use super::resample::nearest_samples;
use super::{Edge, Graph, Region, Relation};

/// A square map that gives each pixel to at most one object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The side, in pixels.
    pub size: usize,
    /// Each object's class, as an index into the vocabulary.
    pub classes: Vec<usize>,
    /// `size * size` values, row by row: 0 is void, and `k + 1` is object `k`.
    pub owners: Vec<u8>,
}

impl Layout {
    /// The most objects that `owners` can tell apart.
    pub const MAX_OBJECTS: usize = u8::MAX as usize;

    /// The owner of a pixel; void outside the map.
    pub fn owner(&self, x: usize, y: usize) -> u8 {
        let owner = (x.max(y) < self.size).then(|| self.owners.get(y * self.size + x));
        owner.flatten().copied().unwrap_or(0)
    }

    /// The class of the object that `owner` stands for; `None` for void.
    pub fn class_of(&self, owner: u8) -> Option<usize> {
        self.classes.get(usize::from(owner).checked_sub(1)?).copied()
    }

    /// Each object's region, or `None` if it has no pixel.
    pub fn regions(&self) -> Vec<Option<Region>> {
        let mut builders = vec![RegionBuilder::default(); self.classes.len() + 1];
        for (y, row) in self.owners.chunks(self.size.max(1)).enumerate() {
            for (owner, columns) in runs(row) {
                if let Some(builder) = builders.get_mut(usize::from(owner)) {
                    builder.add(columns, y);
                }
            }
        }
        builders[1..].iter().map(RegionBuilder::finish).collect()
    }

    /// The number of pixel edges around the object that has this `region`, the border included.
    #[cfg(feature = "train")]
    pub(crate) fn perimeter(&self, owner: u8, region: &Region) -> usize {
        let owners = &self.owners[region.top * self.size..region.bottom * self.size];
        let own_runs = owners.chunks(self.size).flat_map(runs).filter(|run| run.0 == owner).count();
        let stacked =
            owners.iter().zip(&owners[self.size..]).filter(|&(&a, &b)| (a == owner) & (b == owner));
        2 * own_runs + 2 * (region.area - stacked.count())
    }

    /// Turns the objects that are not `kept` into void, and renumbers the rest.
    #[cfg(feature = "train")]
    pub(crate) fn retain(&mut self, kept: &[bool]) {
        if !kept.contains(&false) {
            return;
        }
        let (mut renumbered, classes) = ([0; 256], std::mem::take(&mut self.classes));
        for (index, class) in classes.into_iter().enumerate().filter(|&(index, _)| kept[index]) {
            self.classes.push(class);
            renumbered[index + 1] = self.classes.len() as u8;
        }
        self.owners.iter_mut().for_each(|owner| *owner = renumbered[usize::from(*owner)]);
    }

    /// Whether each edge of `graph` holds. An object without pixels fails its edges.
    pub fn holds(&self, graph: &Graph) -> Vec<bool> {
        let regions = self.regions();
        graph.edges.iter().map(|edge| edge.holds(&regions)).collect()
    }

    /// A graph that this layout satisfies, drawn as sg2im does: each object gets one edge to a
    /// random partner, in a random direction. Objects without pixels take no part.
    pub fn random_graph(&self, rng: &mut impl Rng) -> Graph {
        let regions = self.regions().into_iter().enumerate();
        let visible: Vec<_> = regions.filter_map(|(k, region)| Some((k, region?))).collect();
        let count = visible.len();
        let edge = |own: usize| {
            let partner = (own + rng.random_range(1..count)) % count;
            let ends = if rng.random() { [own, partner] } else { [partner, own] };
            let [(subject, from), (object, to)] = ends.map(|end| visible[end]);
            Edge { subject, relation: Relation::between(&from, &to), object }
        };
        let edges = if count > 1 { (0..count).map(edge).collect() } else { Vec::new() };
        Graph { objects: self.classes.clone(), edges }
    }

    /// Gives each void pixel to the object that owns the nearest pixel, by Euclidean distance.
    pub fn fill_void(&self) -> Self {
        let mut filled = self.clone();
        let all_void = self.owners.iter().all(|&owner| owner == 0);
        if self.size == 0 || all_void || !self.owners.contains(&0) {
            return filled;
        }
        let nearest = self.nearest_in_column();
        for (row, nearest) in filled.owners.chunks_mut(self.size).zip(nearest.chunks(self.size)) {
            for (x, owner) in row.iter_mut().enumerate().filter(|(_, owner)| **owner == 0) {
                // Search outwards, until the columns alone are further away than the best find.
                let mut best = (u64::MAX, 0);
                for dx in 0..self.size {
                    let across = (dx as u64).pow(2);
                    if across >= best.0 {
                        break;
                    }
                    let sides = [x.wrapping_sub(dx), x + dx].map(|column| nearest.get(column));
                    for &(dy, other) in sides.into_iter().flatten().filter(|found| found.1 != 0) {
                        best = best.min((across + u64::from(dy).pow(2), other));
                    }
                }
                *owner = best.1;
            }
        }
        filled
    }

    /// For each pixel, the distance to the nearest owned pixel of its column, and that one's owner.
    fn nearest_in_column(&self) -> Vec<(u32, u8)> {
        let start = |&owner: &u8| (if owner == 0 { u32::MAX } else { 0 }, owner);
        let mut nearest: Vec<_> = self.owners.iter().map(start).collect();
        let mut relax = |to: usize, from: usize| {
            let (distance, owner) = nearest[from];
            if distance.saturating_add(1) < nearest[to].0 {
                nearest[to] = (distance + 1, owner);
            }
        };
        let below_top_row = self.size..self.owners.len();
        below_top_row.clone().for_each(|at| relax(at, at - self.size));
        below_top_row.rev().for_each(|at| relax(at - self.size, at));
        nearest
    }

    /// The same layout with another side, sampled at pixel centres.
    pub fn resized(&self, size: usize) -> Self {
        let samples = nearest_samples(0..self.size, size);
        self.sampled(&samples, &samples)
    }

    /// The square layout of the pixels where `columns` and `rows` cross.
    pub(crate) fn sampled(&self, columns: &[usize], rows: &[usize]) -> Self {
        let mut owners = Vec::with_capacity(columns.len() * rows.len());
        for y in rows {
            let row = self.owners.get(y * self.size..(y + 1) * self.size).unwrap_or_default();
            owners.extend(columns.iter().map(|&x| row.get(x).copied().unwrap_or(0)));
        }
        Self { size: rows.len(), classes: self.classes.clone(), owners }
    }
}

impl Edge {
    /// Whether the relation holds, given each object's region.
    pub fn holds(&self, regions: &[Option<Region>]) -> bool {
        match (regions.get(self.subject), regions.get(self.object)) {
            (Some(Some(from)), Some(Some(to))) => Relation::between(from, to) == self.relation,
            _ => false,
        }
    }
}

#[cfg(test)]
impl Layout {
    /// A layout from rows of owner digits, separated by spaces.
    pub(crate) fn drawn(classes: &[usize], rows: &str) -> Self {
        let owners: Vec<_> = rows.bytes().filter(u8::is_ascii_digit).map(|b| b - b'0').collect();
        Self { size: owners.len().isqrt(), classes: classes.to_vec(), owners }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;

    use super::*;

    #[test]
    fn regions_have_boxes_centroids_and_areas() {
        let regions = Layout::drawn(&[0, 0, 0], "1111 0220 0200 0000").regions();
        let centroid = [11.0 / 6.0; 2];
        assert_eq!(
            regions[1],
            Some(Region { left: 1, top: 1, right: 3, bottom: 3, centroid, area: 3 })
        );
        assert_eq!(regions[0].unwrap().centroid, [2.0, 0.5]);
        assert_eq!(regions[2], None);
    }

    #[test]
    fn an_empty_object_fails_its_edges() {
        let edge = |object| Edge { subject: 0, relation: Relation::Above, object };
        let graph = Graph { objects: vec![0; 3], edges: vec![edge(1), edge(2), edge(9)] };
        assert_eq!(Layout::drawn(&[0; 3], "11 22").holds(&graph), [true, false, false]);
    }

    #[test]
    fn random_graphs_hold_and_relate_every_visible_object() {
        let layout = Layout::drawn(&[4, 5, 6, 7], "1111 2222 2422 2222");
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for _ in 0..20 {
            let graph = layout.random_graph(&mut rng);
            assert_eq!(layout.holds(&graph), [true; 3]);
            for (edge, own) in graph.edges.iter().zip([0, 1, 3]) {
                assert!((edge.subject == own) != (edge.object == own));
            }
        }
        assert_eq!(Layout::drawn(&[0], "1").random_graph(&mut rng).edges, []);
    }

    #[test]
    fn resizing_samples_pixel_centres() {
        let layout = Layout::drawn(&[0, 1], "12 01");
        assert_eq!(layout.resized(4), Layout::drawn(&[0, 1], "1122 1122 0011 0011"));
        assert_eq!(layout.resized(6).resized(2), layout);
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn void_goes_to_a_nearest_object(seeds in prop::collection::vec((0..81usize, 1..4u8), 1..6)) {
            let mut layout = Layout { size: 9, classes: vec![0; 3], owners: vec![0; 81] };
            seeds.iter().for_each(|&(at, owner)| layout.owners[at] = owner);
            for (at, &chosen) in layout.fill_void().owners.iter().enumerate() {
                let distance = |to: usize| (at % 9).abs_diff(to % 9).pow(2) + (at / 9).abs_diff(to / 9).pow(2);
                let owned = (0..81).filter(|&to| layout.owners[to] != 0);
                let by_chosen = owned.clone().filter(|&to| layout.owners[to] == chosen);
                prop_assert_eq!(by_chosen.map(distance).min(), owned.map(distance).min());
            }
        }
    }
}
