//! The text form of a graph.
//!
//! ```text
//! graph  = clause { ("," | ";" | newline) clause }
//! clause = object { relation object }
//! object = class name [ "#" number ] { pin }
//! pin    = "at" x y | "size" share | "box" left top right bottom
//! ```
//!
//! Any other `#` starts a comment.

use super::names::excerpt;
use super::pin::{is_keyword, share};
use super::{Edge, Error, Graph, Pin, Prompt, Relation, Result, Vocabulary};

/// Names and relations are found by trying every split of a clause, so its length is bounded.
const MAX_CLAUSE_WORDS: usize = 256;
const MAX_CLAUSE_BYTES: usize = 4096;

impl Graph {
    /// Reads the text form, such as `sky above sea, tree#1 left of tree#2`.
    ///
    /// Objects are numbered in order of first mention, and `tree` is short for `tree#1`. A graph has
    /// no place for pins: [`Prompt::parse`] keeps them.
    pub fn parse(text: &str, vocabulary: &Vocabulary) -> Result<Self> {
        Ok(Prompt::parse(text, vocabulary)?.graph)
    }
}

impl Prompt {
    /// Reads the text form with its pins, such as `sky above sea, boat at 0.3 0.7 inside sea`.
    pub fn parse(text: &str, vocabulary: &Vocabulary) -> Result<Self> {
        let mut parser = Parser { vocabulary, prompt: Graph::default().into() };
        for clause in clauses(text) {
            parser.read_clause(clause.trim())?;
            parser.prompt.graph.check_limits()?;
        }
        parser.prompt.graph.validate(vocabulary)?;
        Ok(parser.prompt)
    }
}

/// The clauses of `text`. A comma between a pin's numbers does not end one.
fn clauses(text: &str) -> Vec<String> {
    let mut clauses: Vec<String> = Vec::new();
    let mut has_pin = false;
    for part in text.split('\n').map(without_comment).flat_map(|line| line.split([',', ';'])) {
        let starts_with_number = part.split_whitespace().next().and_then(share).is_some();
        match clauses.last_mut().filter(|_| has_pin && starts_with_number) {
            Some(clause) => clause.extend([" ", part.trim()]),
            None => {
                has_pin = part.split_whitespace().any(is_keyword);
                clauses.push(part.into());
            }
        }
    }
    clauses
}

/// A `#` starts a comment at the start of a line, or after a space if no number follows it.
pub(super) fn without_comment(line: &str) -> &str {
    let line = line.trim_start();
    let starts_comment = |&at: &usize| {
        let is_number = || line[at + 1..].trim_start().starts_with(|c: char| c.is_ascii_digit());
        at == 0 || line[..at].ends_with(char::is_whitespace) && !is_number()
    };
    &line[..line.match_indices('#').map(|(at, _)| at).find(starts_comment).unwrap_or(line.len())]
}

/// An object as the text names it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mention {
    pub class: usize,
    pub number: u32,
}

impl Mention {
    pub fn named(text: &str, vocabulary: &Vocabulary) -> Option<Self> {
        let (name, number) = text.split_once('#').unwrap_or((text, "1"));
        Some(Self {
            class: vocabulary.index_of(name)?,
            number: number.trim_matches([' ', '.']).parse().ok()?,
        })
    }
}

struct Parser<'a> {
    vocabulary: &'a Vocabulary,
    prompt: Prompt,
}

impl Parser<'_> {
    fn read_clause(&mut self, clause: &str) -> Result<()> {
        let all_words: Vec<_> = clause.split_whitespace().collect();
        if all_words.len() > MAX_CLAUSE_WORDS {
            return Err(Error::TooLarge { what: "words in a clause", limit: MAX_CLAUSE_WORDS });
        }
        if all_words.iter().map(|word| word.len()).sum::<usize>() > MAX_CLAUSE_BYTES {
            let problem = format!("a clause is limited to {MAX_CLAUSE_BYTES} bytes");
            return Err(Error::Syntax { clause: excerpt(clause), problem });
        }
        let mut words = all_words.as_slice();
        let mut open_edge = None;
        while !words.is_empty() || open_edge.is_some() {
            let (mention, pin, next) =
                self.leading_object(words).ok_or_else(|| self.diagnose(words, clause))?;
            let prompt = &mut self.prompt;
            let object = prompt.position(mention).unwrap_or_else(|| prompt.push(mention));
            prompt.pin(object, prompt.pins[object].updated(pin))?;
            if let Some((subject, relation)) = open_edge {
                prompt.graph.edges.push(Edge { subject, relation, object });
            }
            open_edge = next.map(|(relation, _)| (object, relation));
            words = next.map_or(&[], |(_, rest)| rest);
        }
        Ok(())
    }

    /// The object that `words` start with, its pin, and what follows. The longest name wins, so a
    /// class may have a relation's word in its name.
    fn leading_object<'w>(
        &self,
        words: &'w [&'w str],
    ) -> Option<(Mention, Pin, Option<Continuation<'w>>)> {
        (1..=words.len()).rev().find_map(|length| {
            let (name, rest) = words.split_at(length);
            let (pin, rest) = Pin::leading(rest);
            let next = if rest.is_empty() { None } else { Some(leading_relation(rest)?) };
            Some((self.mention(name)?, pin, next))
        })
    }

    fn mention(&self, words: &[&str]) -> Option<Mention> {
        Mention::named(&words.join(" "), self.vocabulary)
    }

    /// The likeliest reason why `words` do not start with an object.
    fn diagnose(&self, words: &[&str], clause: &str) -> Error {
        let syntax =
            |problem: &str| Error::Syntax { clause: excerpt(clause), problem: problem.into() };
        let relation_at = (0..words.len()).find(|&at| leading_relation(&words[at..]).is_some());
        let words = &words[..relation_at.unwrap_or(words.len())];
        if words.is_empty() {
            return syntax("a relation needs an object on each side");
        }

        if let Some(at) = words.iter().skip(1).position(|word| is_keyword(word)) {
            let name = &words[..=at];
            return match self.mention(name) {
                Some(_) => syntax(Prompt::PIN_FORMS),
                None => self.diagnose(name, clause),
            };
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
            ("# 2 things\nsky above sea # calm, blue\n  #tree", "sky above sea"),
            ("inside wall inside sky", "inside wall inside sky"),
        ] {
            assert_eq!(parse(typed).unwrap().describe(&vocabulary()), clean);
        }
    }

    #[test]
    fn pins_are_read_however_they_are_typed() {
        let clean = "tree#2 left of sea, tree#2 at 0.3 0.7 size 0.07, sky box 0 0 1 0.4";
        for typed in [
            clean,
            "tree#2 AT (30%, 70%) size 7% left of sea; sky box [0, 0, 1, .4].",
            "tree#2 box 0 0 1 1 left of sea, tree#2 size 0.07, sky box 0,0,1,0.4, tree#2 at .3,.7",
        ] {
            assert_eq!(Prompt::parse(typed, &vocabulary()).unwrap().describe(&vocabulary()), clean);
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
            ("tree at 0.3", "a pin is an object and then"),
            ("tree at 0,3 0,7 above sea", "a pin is an object and then"),
            ("tre at 0.3 0.7", r#"unknown class "tre""#),
            ("tree at 30 70", "from 0 to 1 or from 0% to 100%"),
            ("tree size nan", "from 0 to 1"),
            ("tree size 0", "more than 0"),
            ("tree box 0.5 0.5 0.2 0.2", "left, top, right and bottom"),
            ("tree box 0 0 1 1 size 0.5", "takes no"),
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
