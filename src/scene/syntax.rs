//! The text form of a graph.
//!
//! ```text
//! graph  = clause { ("," | ";" | newline) clause }
//! clause = object { relation object }
//! object = class name [ "#" number ]
//! ```

use super::{Edge, Error, Graph, Relation, Result, Vocabulary};

/// Names and relations are found by trying every split of a clause, so its length is bounded.
const MAX_CLAUSE_WORDS: usize = 256;

impl Graph {
    /// Reads the text form, such as `sky above sea, tree#1 left of tree#2`.
    ///
    /// Objects are numbered in order of first mention, and `tree` is short for `tree#1`.
    pub fn parse(text: &str, vocabulary: &Vocabulary) -> Result<Self> {
        let mut parser = Parser { vocabulary, mentions: Vec::new(), graph: Self::default() };
        for clause in text.split([',', ';', '\n']) {
            parser.read_clause(clause.trim())?;
            parser.graph.check_limits()?;
        }
        parser.graph.validate(vocabulary)?;
        Ok(parser.graph)
    }
}

/// An object as the text names it.
#[derive(Clone, Copy, PartialEq)]
struct Mention {
    class: usize,
    number: u32,
}

struct Parser<'a> {
    vocabulary: &'a Vocabulary,
    /// One for each object of `graph`.
    mentions: Vec<Mention>,
    graph: Graph,
}

impl Parser<'_> {
    fn read_clause(&mut self, clause: &str) -> Result<()> {
        let all_words: Vec<_> = clause.split_whitespace().collect();
        if all_words.len() > MAX_CLAUSE_WORDS {
            return Err(Error::TooLarge { what: "words in a clause", limit: MAX_CLAUSE_WORDS });
        }
        let mut words = all_words.as_slice();
        let mut open_edge = None;
        while !words.is_empty() || open_edge.is_some() {
            let (mention, next) =
                self.leading_object(words).ok_or_else(|| self.diagnose(words, clause))?;
            let object = self.object_for(mention);
            if let Some((subject, relation)) = open_edge {
                self.graph.edges.push(Edge { subject, relation, object });
            }
            open_edge = next.map(|(relation, _)| (object, relation));
            words = next.map_or(&[], |(_, rest)| rest);
        }
        Ok(())
    }

    /// The object that `words` start with, and what follows it. The longest name wins, so a class
    /// may have a relation's word in its name.
    fn leading_object<'w>(
        &self,
        words: &'w [&'w str],
    ) -> Option<(Mention, Option<Continuation<'w>>)> {
        (1..=words.len()).rev().find_map(|length| {
            let (name, rest) = words.split_at(length);
            let next = if rest.is_empty() { None } else { Some(leading_relation(rest)?) };
            Some((self.mention(name)?, next))
        })
    }

    fn mention(&self, words: &[&str]) -> Option<Mention> {
        let text = words.join(" ");
        let (name, number) = text.split_once('#').unwrap_or((&text, "1"));
        Some(Mention {
            class: self.vocabulary.index_of(name)?,
            number: number.trim_matches([' ', '.']).parse().ok()?,
        })
    }

    fn object_for(&mut self, mention: Mention) -> usize {
        self.mentions.iter().position(|&other| other == mention).unwrap_or_else(|| {
            self.mentions.push(mention);
            self.graph.objects.push(mention.class);
            self.mentions.len() - 1
        })
    }

    /// The likeliest reason why `words` do not start with an object.
    fn diagnose(&self, words: &[&str], clause: &str) -> Error {
        let syntax =
            |problem: &str| Error::Syntax { clause: clause.into(), problem: problem.into() };
        let relation_at = (0..words.len()).find(|&at| leading_relation(&words[at..]).is_some());
        let words = &words[..relation_at.unwrap_or(words.len())];
        if words.is_empty() {
            return syntax("a relation needs an object on each side");
        }

        // After a known object, whatever comes before the next one was meant as a relation.
        let is_object = |words: &[&str]| self.mention(words).is_some();
        if let Some(start) = (1..words.len()).rfind(|&end| is_object(&words[..end])) {
            let end = (start..words.len()).find(|&at| is_object(&words[at..]));
            if end == Some(start) {
                return syntax("two objects need a relation or a comma between them");
            }
            if let Some(end) = end.or((words.len() - start > 1).then_some(words.len() - 1))
                && let Err(unknown) = words[start..end].join(" ").parse::<Relation>()
            {
                return unknown;
            }
        }
        let text = words.join(" ");
        let name = text.split('#').next().unwrap_or_default();
        let unknown = self.vocabulary.find(name).err();
        unknown.unwrap_or_else(|| syntax("\"#\" takes a number, as in tree#2"))
    }
}

/// A relation and the words after it.
type Continuation<'w> = (Relation, &'w [&'w str]);

fn leading_relation<'w>(words: &'w [&'w str]) -> Option<Continuation<'w>> {
    [1, 2].into_iter().find_map(|length| {
        let (name, rest) = words.split_at_checked(length)?;
        Some((Relation::named(&name.join(" "))?, rest))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn vocabulary() -> Vocabulary {
        Vocabulary::of(&["sky", "sea", "tree", "traffic light", "inside wall", "pole, post"])
    }

    fn parse(text: &str) -> Result<Graph> {
        Graph::parse(text, &vocabulary())
    }

    #[test]
    fn objects_are_numbered_by_first_mention() {
        let graph = parse("sky above sea, tree#1 left of tree#2, tree below sky").unwrap();
        assert_eq!(graph.objects, [0, 1, 2, 2]);
        let edges: Vec<_> = graph.edges.iter().map(|e| (e.subject, e.relation, e.object)).collect();
        assert_eq!(
            edges,
            [(0, Relation::Above, 1), (2, Relation::LeftOf, 3), (2, Relation::Below, 0)]
        );
    }

    #[test]
    fn a_lone_name_is_a_graph() {
        assert_eq!(parse("sky").unwrap(), Graph { objects: vec![0], edges: vec![] });
    }

    #[test]
    fn other_spellings_mean_the_same() {
        for (typed, clean) in [
            ("  SKY   Above sea ,", "sky above sea"),
            ("Traffic_Light left_of tree #2", "traffic light left of tree"),
            ("Sky above sea#1.", "sky above sea"),
            ("sky above tree above sea", "sky above tree, tree above sea"),
            ("sky above sea;tree\r\n", "sky above sea, tree"),
            ("inside wall inside sky", "inside wall inside sky"),
        ] {
            assert_eq!(parse(typed).unwrap().describe(&vocabulary()), clean);
        }
    }

    #[test]
    fn mistakes_are_named() {
        let crowd: Vec<_> = (0..65).map(|k| format!("tree#{k}")).collect();
        for (text, expected) in [
            ("skye above sea", r#"unknown class "skye"; did you mean "sky"?"#),
            ("sky above see", r#"unknown class "see"; did you mean "sea""#),
            ("sky abov sea", r#"unknown relation "abov"; did you mean "above"?"#),
            ("tree next to sea", r#"unknown relation "next to"; choose from left of,"#),
            ("tree on grass", r#"unknown relation "on""#),
            ("sky sea", "a relation or a comma"),
            ("sky above", "an object on each side"),
            ("above sea", "an object on each side"),
            ("tree#x above sea", "takes a number"),
            ("tree left of tree", r#""tree#1" and "tree#2""#),
            (" , ", "the graph is empty"),
            (&crowd.join(","), "limit of 64 objects"),
            (&"sky above sea,".repeat(1025), "limit of 1024 relationships"),
            (&"sky ".repeat(300), "limit of 256 words"),
        ] {
            let message = parse(text).unwrap_err().to_string();
            assert!(message.contains(expected), "{text}: {message}");
        }
    }

    fn graphs() -> impl Strategy<Value = Graph> {
        let edges = prop::collection::vec((0..64usize, 0..6usize, 0..64usize), 0..12);
        (prop::collection::vec(0..6usize, 1..10), edges).prop_map(|(objects, edges)| {
            let edge = |(subject, relation, object): (usize, usize, usize)| Edge {
                subject: subject % objects.len(),
                relation: Relation::ALL[relation],
                object: object % objects.len(),
            };
            let edges = edges.into_iter().map(edge).filter(|e| e.subject != e.object).collect();
            Graph { objects, edges }
        })
    }

    /// The graph with its objects in the order in which its description mentions them.
    fn in_order_of_mention(graph: &Graph) -> Graph {
        let ends = graph.edges.iter().flat_map(|edge| [edge.subject, edge.object]);
        let mut order = Vec::new();
        for object in ends.chain(0..graph.objects.len()) {
            if !order.contains(&object) {
                order.push(object);
            }
        }
        let rank = |object| order.iter().position(|&other| other == object).unwrap();
        let renumbered = |e: &Edge| Edge { subject: rank(e.subject), object: rank(e.object), ..*e };
        Graph {
            objects: order.iter().map(|&object| graph.objects[object]).collect(),
            edges: graph.edges.iter().map(renumbered).collect(),
        }
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn a_description_parses_back(graph in graphs()) {
            let text = graph.describe(&vocabulary());
            let expected = in_order_of_mention(&graph);
            prop_assert_eq!(&parse(&text).unwrap(), &expected);
            prop_assert_eq!(&parse(&text.to_uppercase().replace(' ', " \t")).unwrap(), &expected);
        }

        #[test]
        fn any_text_gives_a_valid_graph_or_an_error(
            text in "((sky|tree|above|left|of|inside|wall|é|2)?[ ,#_]){0,12}"
        ) {
            match parse(&text) {
                Ok(graph) => prop_assert!(graph.validate(&vocabulary()).is_ok()),
                Err(error) => prop_assert!(!error.to_string().contains('\n')),
            }
        }
    }
}
