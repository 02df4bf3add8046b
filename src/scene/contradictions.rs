//! Sets of edges that no layout can satisfy together.

use std::collections::BTreeMap;

use super::{Edge, Graph, Relation, Vocabulary};

impl Graph {
    /// One sentence for each set of edges that cannot all hold: two relations asked of one pair,
    /// or a circle such as "a above b, b above c, c above a". An invalid graph has none.
    pub fn contradictions(&self, vocabulary: &Vocabulary) -> Vec<String> {
        if self.validate(vocabulary).is_err() {
            return Vec::new();
        }
        let mut conflicts = self.conflicting_pairs();
        for relation in [Relation::LeftOf, Relation::Above, Relation::Inside] {
            // A circle of two edges is a conflicting pair, and has been found already.
            conflicts.extend(self.circles(relation).filter(|circle| circle.len() > 2));
        }
        let sentence = |edges: Vec<Edge>| {
            let quote = |edge| format!("\"{}\"", self.describe_edge(edge, vocabulary));
            let quoted: Vec<_> = edges.iter().map(quote).collect();
            format!("{} contradict each other", quoted.join(" and "))
        };
        conflicts.into_iter().map(sentence).collect()
    }

    /// The edges, without those that repeat an earlier one in either direction.
    fn distinct_edges(&self) -> impl Iterator<Item = Edge> {
        let is_new = |&(k, edge): &(usize, &Edge)| {
            !self.edges[..k].iter().any(|earlier| earlier == edge || *earlier == mirrored(edge))
        };
        self.edges.iter().enumerate().filter(is_new).map(|(_, edge)| *edge)
    }

    /// Exactly one relation holds for a pair, so any two distinct edges on it conflict.
    fn conflicting_pairs(&self) -> Vec<Vec<Edge>> {
        let mut by_pair = BTreeMap::<_, Vec<_>>::new();
        for edge in self.distinct_edges() {
            let pair = (edge.subject.min(edge.object), edge.subject.max(edge.object));
            by_pair.entry(pair).or_default().push(edge);
        }
        by_pair.into_values().filter(|edges| edges.len() > 1).collect()
    }

    /// The edges of each group of objects that `relation` and its converse order in a circle.
    fn circles(&self, relation: Relation) -> impl Iterator<Item = Vec<Edge>> {
        let along = |edge: Edge| {
            let forward = [edge, mirrored(&edge)].into_iter().find(|e| e.relation == relation)?;
            Some((edge, forward.subject, forward.object))
        };
        let arrows: Vec<_> = self.distinct_edges().filter_map(along).collect();

        // Warshall's transitive closure, with one bit per object.
        let mut reach = [0u64; Self::MAX_OBJECTS];
        for &(_, from, to) in &arrows {
            reach[from] |= 1 << to;
        }
        for via in 0..reach.len() {
            let onward = reach[via];
            reach.iter_mut().filter(|set| **set >> via & 1 == 1).for_each(|set| *set |= onward);
        }

        // Objects on circles reach the same set exactly if they are in the same group.
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (edge, from, to) in arrows {
            if reach[to] >> from & 1 == 1 {
                groups.entry(reach[from]).or_default().push(edge);
            }
        }
        groups.into_values()
    }
}

fn mirrored(edge: &Edge) -> Edge {
    Edge { subject: edge.object, relation: edge.relation.converse(), object: edge.subject }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contradictions(text: &str) -> Vec<String> {
        let vocabulary = Vocabulary::of(&["a", "b", "c", "d"]);
        Graph::parse(text, &vocabulary).unwrap().contradictions(&vocabulary)
    }

    #[test]
    fn repeats_and_chains_are_consistent() {
        assert!(
            contradictions("a above b, b below a, a above b, b above c, c left of a").is_empty()
        );
    }

    #[test]
    fn a_pair_has_one_relation() {
        let expected = r#""a above b" and "b above a" contradict each other"#;
        assert_eq!(contradictions("a above b, b above a"), [expected]);
        assert_eq!(contradictions("a inside b, a left of b").len(), 1);
    }

    #[test]
    fn a_circle_is_reported_without_its_bystanders() {
        let expected =
            r#""a left of b" and "c right of b" and "c left of a" contradict each other"#;
        assert_eq!(
            contradictions("a left of b, c right of b, c left of a, c left of d"),
            [expected]
        );
    }
}
