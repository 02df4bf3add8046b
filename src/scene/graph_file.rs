//! Graphs as a command line gives them: sg2im's JSON or the text form, in a file or in place.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::names::excerpt;
use super::syntax::{Mention, without_comment};
use super::{Edge, Error, Graph, Pin, Prompt, Result, Vocabulary, read_text};

const FOLDER: &str = "it is a folder; name a file of graphs, or type a graph";

impl Graph {
    /// Reads the graphs in the file that `argument` names, or else in `argument` itself.
    ///
    /// The content is sg2im's JSON (one graph or a list), or the text form with one graph a line.
    /// There is at least one graph in the result, and all are valid.
    pub fn read_all(argument: &str, vocabulary: &Vocabulary) -> Result<Vec<Self>> {
        Ok(Prompt::read_all(argument, vocabulary)?.into_iter().map(|p| p.graph).collect())
    }
}

impl Prompt {
    /// As [`Graph::read_all`], with the pins.
    pub fn read_all(argument: &str, vocabulary: &Vocabulary) -> Result<Vec<Self>> {
        let path = Path::new(argument);
        let unreadable = |cause| Error::Read { path: path.to_owned(), cause };
        if path.exists() && !path.is_dir() {
            let content = read_text(path).map_err(unreadable)?;
            return read_content(&content, vocabulary).map_err(|error| error.within(argument));
        }
        let has_extension = |name| path.extension().is_some_and(|e| e.eq_ignore_ascii_case(name));
        if has_extension("json") || has_extension("txt") {
            return Err(unreadable(io::Error::new(ErrorKind::NotFound, "no such file")));
        }
        // A folder may happen to have a class's name.
        read_content(argument, vocabulary).map_err(|error| match path.is_dir() {
            true => unreadable(io::Error::new(ErrorKind::IsADirectory, FOLDER)),
            false => error,
        })
    }
}

fn read_content(content: &str, vocabulary: &Vocabulary) -> Result<Vec<Prompt>> {
    let graphs = match content.trim_start().chars().next() {
        Some('{') => vec![from_json::<JsonGraph>(content)?.resolve(vocabulary)?],
        Some('[') => from_json::<Vec<JsonGraph>>(content)?
            .iter()
            .enumerate()
            .map(|(k, graph)| graph.resolve(vocabulary).map_err(|e| e.within(format!("graph {k}"))))
            .collect::<Result<_>>()?,
        _ if !content.trim().contains('\n') => vec![Prompt::parse(content, vocabulary)?],
        _ => (1..)
            .zip(content.lines())
            .filter(|(_, line)| !without_comment(line).is_empty())
            .map(|(n, line)| {
                Prompt::parse(line, vocabulary).map_err(|e| e.within(format!("line {n}")))
            })
            .collect::<Result<_>>()?,
    };
    if graphs.is_empty() { Err(Error::EmptyGraph) } else { Ok(graphs) }
}

fn from_json<'a, T: Deserialize<'a>>(content: &'a str) -> Result<T> {
    serde_json::from_str(content).map_err(Error::Json)
}

#[derive(Deserialize)]
#[serde(expecting = "a graph")]
struct JsonGraph {
    objects: Vec<String>,
    #[serde(alias = "relations", alias = "edges", alias = "triples")]
    relationships: Option<Vec<(usize, String, usize)>>,
    pins: Option<Vec<(usize, Pin)>>,
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

impl JsonGraph {
    fn resolve(&self, vocabulary: &Vocabulary) -> Result<Prompt> {
        // Other keys are passed over, but relations must not be lost to a slip.
        let is_relation = |item: &Value| {
            item[1].is_string() && item[0].is_number() || item.get("subject").is_some()
        };
        let stray = self.others.iter().find(|(_, value)| is_relation(&value[0]));
        if let (None, Some((key, _))) = (&self.relationships, stray) {
            let problem = format!("{:?} seems to hold relations, under another key", excerpt(key));
            return Err(Error::Json(serde::de::Error::custom(problem)));
        }
        let edges = self.relationships.iter().flatten().map(|(from, r, to)| (*from, &r[..], *to));
        let pins = self.pins.iter().flatten().copied();
        Prompt::of_parts(self.objects.iter().map(String::as_str), edges, pins, vocabulary)
    }
}

impl Prompt {
    /// Each object has the number in its name, or else the next that is free in its class.
    pub(super) fn of_parts<'a>(
        names: impl Iterator<Item = &'a str>,
        edges: impl Iterator<Item = (usize, &'a str, usize)>,
        pins: impl Iterator<Item = (usize, Pin)>,
        vocabulary: &Vocabulary,
    ) -> Result<Self> {
        let mut prompt = Self::from(Graph::default());
        for name in names {
            let unnumbered = || vocabulary.find(name).map(|class| Mention { class, number: 1 });
            let whole = vocabulary.classes().iter().any(|class| class.name == name);
            let numbered = Mention::named(name, vocabulary).filter(|_| !whole);
            let mut mention = numbered.map_or_else(unnumbered, Ok)?;
            while prompt.position(mention).is_some() {
                mention.number = mention.number.wrapping_add(1);
            }
            prompt.push(mention);
            prompt.graph.check_limits()?;
        }
        for (subject, relation, object) in edges {
            prompt.graph.edges.push(Edge { subject, relation: relation.parse()?, object });
        }
        prompt.graph.validate(vocabulary)?;
        for (object, pin) in pins {
            prompt.pin(object, pin)?;
        }
        Ok(prompt)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe_all(argument: &str) -> Result<Vec<String>> {
        let vocabulary = Vocabulary::of(&["sky", "sea", "palm tree"]);
        let graphs = Graph::read_all(argument, &vocabulary)?;
        Ok(graphs.iter().map(|graph| graph.describe(&vocabulary)).collect())
    }

    fn describe_file(content: &str) -> Result<Vec<String>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        describe_all(file.path().to_str().unwrap())
    }

    #[test]
    fn every_form_gives_the_same_graph() {
        let json = r#"{"objects": ["Palm  Tree", "SEA"], "relationships": [[0, "left_of", 1]]}"#;
        for content in
            [json, &format!("\u{feff}[\r\n{json}\r\n]"), "\u{feff}palm tree left of sea\r\n"]
        {
            assert_eq!(describe_file(content).unwrap(), ["palm tree left of sea"]);
        }
        assert_eq!(describe_all(json).unwrap(), ["palm tree left of sea"]);
        assert_eq!(describe_all("palm tree left of sea").unwrap(), ["palm tree left of sea"]);
    }

    #[test]
    fn a_file_can_hold_several_graphs() {
        let json = r#"[{"objects": ["sky"], "note": 1}, {"objects": ["sea", "sea"]}]"#;
        assert_eq!(describe_file(json).unwrap(), ["sky", "sea#1, sea#2"]);
        assert_eq!(
            describe_file("sky\r\n\r\nsea below sky\r\n").unwrap(),
            ["sky", "sea below sky"]
        );
    }

    #[test]
    fn json_can_number_and_pin_objects() {
        let vocabulary = Vocabulary::of(&["sky", "tree"]);
        let json = r#"{"objects": ["tree#2", "tree", "tree"], "pins": [[1, {"at": [0, 1]}]]}"#;
        let prompts = Prompt::read_all(json, &vocabulary).unwrap();
        assert_eq!(prompts[0].describe(&vocabulary), "tree#2, tree#1 at 0 1, tree#3");
    }

    #[test]
    fn errors_say_where() {
        let out_of_range =
            r#"[{"objects": ["sky"]}, {"objects": ["sky"], "relationships": [[0, "above", 1]]}]"#;
        for (content, expected) in [
            (out_of_range, "graph 1: relationship 0 refers to object 1, which is out of range"),
            ("sky\n\nsee", "line 3: unknown class"),
            (r#"{"objects": ["sky""#, "line 1 column"),
            (r#"{"objects": ["sky"], "pins": [[1, {}]]}"#, "there is no object 1"),
            (r#"{"objects": ["sky"], "pins": [[0, {"area": 1}]]}"#, "expected one of `at`"),
            ("[]", "empty"),
            ("", "empty"),
        ] {
            let message = describe_file(content).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
        let message = describe_all("missing.json").unwrap_err().to_string();
        assert_eq!(message, "cannot read missing.json: no such file");
    }
}
