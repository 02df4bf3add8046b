//! From a map of classes to objects.

use std::collections::HashMap;
use std::ops::Range;

use super::legend::VOID;
use crate::data::segment::{Grid, Labels, Tracing};
use crate::scene::{Vocabulary, runs};

/// The instance of a pixel that no instance map assigns.
pub const NO_INSTANCE: u32 = u32::MAX;

/// A horizontal stretch of one class and one instance.
struct Run {
    class: u16,
    /// `None` for a thing that connectivity must delimit.
    instance: Option<u32>,
    row: usize,
    columns: Range<usize>,
}

/// The objects of a label map, in the order of their first pixels. Stuff is one object per class.
/// A thing is one per instance where `instances` says so, and else one per 8-connected piece.
pub fn find_objects(
    classes: &[u16],
    instances: Option<&[u32]>,
    shape: [usize; 2],
    vocabulary: &Vocabulary,
    size: usize,
) -> Labels {
    let runs = labelled_runs(classes, instances, shape[0], vocabulary);
    let mut groups = group(&runs);
    let grid = Grid::new(shape, size);
    let mut object_of_root = vec![0; runs.len()];
    let mut objects = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let root = groups.root(index);
        if root == index {
            object_of_root[root] = objects.len();
            objects.push((usize::from(run.class), Tracing::default()));
        }
        objects[object_of_root[root]].1.add(&grid, run.columns.clone(), run.row);
    }

    let labelled: usize = runs.iter().map(|run| run.columns.len()).sum();
    Labels {
        segments: objects
            .into_iter()
            .map(|(class, tracing)| tracing.into_segment(class, shape))
            .collect(),
        void_share: Some((classes.len() - labelled) as f64 / classes.len() as f64),
        ..Labels::new(shape)
    }
}

fn labelled_runs(
    classes: &[u16],
    instances: Option<&[u32]>,
    width: usize,
    vocabulary: &Vocabulary,
) -> Vec<Run> {
    let mut found = Vec::new();
    for (row, classes) in classes.chunks(width).enumerate() {
        for (class, columns) in runs(classes).filter(|run| run.0 != VOID) {
            let thing = vocabulary.classes()[usize::from(class)].thing;
            let Some(instances) = instances.filter(|_| thing) else {
                found.push(Run { class, instance: (!thing).then_some(0), row, columns });
                continue;
            };
            let start = columns.start;
            found.extend(runs(&instances[row * width..][columns]).map(|(instance, part)| Run {
                class,
                instance: (instance != NO_INSTANCE).then_some(instance),
                row,
                columns: start + part.start..start + part.end,
            }));
        }
    }
    found
}

fn group(runs: &[Run]) -> Groups {
    let mut groups = Groups((0..runs.len()).collect());
    let mut first_of_instance = HashMap::new();
    // The first run that can touch this one or a later one from the row above.
    let mut above = 0;
    for (index, run) in runs.iter().enumerate() {
        if let Some(instance) = run.instance {
            groups.join(index, *first_of_instance.entry((run.class, instance)).or_insert(index));
            continue;
        }
        while (runs[above].row + 1, runs[above].columns.end) < (run.row, run.columns.start) {
            above += 1;
        }
        let touches =
            |&k: &usize| runs[k].row + 1 == run.row && runs[k].columns.start <= run.columns.end;
        for other in (above..index).take_while(touches) {
            if (runs[other].class, runs[other].instance) == (run.class, None) {
                groups.join(index, other);
            }
        }
    }
    groups
}

/// Disjoint sets, each rooted at its lowest member.
struct Groups(Vec<usize>);

impl Groups {
    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
