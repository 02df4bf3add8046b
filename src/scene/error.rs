use std::path::PathBuf;

/// The result of working with graphs and vocabularies.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can be wrong with a graph or a vocabulary. Each message is complete by itself.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// A name that the vocabulary lacks.
    #[error("unknown class {name:?}; {hint}")]
    UnknownClass { name: String, hint: String },

    /// A word that is none of the six relations.
    #[error("unknown relation {name:?}; {hint}")]
    UnknownRelation { name: String, hint: String },

    /// A clause of the text form that does not follow the grammar.
    #[error("cannot read {clause:?}: {problem}")]
    Syntax { clause: String, problem: String },

    /// A name that none of a graph's objects has.
    #[error("the graph has no object {name:?}; {hint}")]
    UnknownObject { name: String, hint: String },

    /// An index that none of a graph's objects has.
    #[error("there is no object {index}: the graph's {objects} objects are numbered from 0")]
    NoSuchObject { index: usize, objects: usize },

    /// A pin that no object could satisfy.
    #[error("cannot pin an object with {pin:?}: {problem}")]
    Pin { pin: String, problem: &'static str },

    /// A layout that does not go with the graph or the layout that it is used with.
    #[error("{0}")]
    Misfit(&'static str),

    /// A word that names no export.
    #[error("unknown export {name:?}; {hint}")]
    UnknownExport { name: String, hint: String },

    /// A layout that an export cannot hold.
    #[error("cannot export: {0}")]
    Export(String),

    /// A graph without objects.
    #[error("the graph is empty; write one like \"sky above sea, boat inside sea\"")]
    EmptyGraph,

    /// A graph past [`Graph::MAX_OBJECTS`](super::Graph::MAX_OBJECTS) or
    /// [`Graph::MAX_EDGES`](super::Graph::MAX_EDGES).
    #[error("the graph has more than the limit of {limit} {what}")]
    TooLarge { what: &'static str, limit: usize },

    /// An edge whose end is not an object of its graph.
    #[error(
        "relationship {edge} refers to object {index}, which is out of range: \
         the graph's {objects} objects are numbered from 0"
    )]
    ObjectOutOfRange { edge: usize, index: usize, objects: usize },

    /// A class index past the end of the vocabulary.
    #[error("class index {index} is out of range: the vocabulary has {classes} classes")]
    ClassOutOfRange { index: usize, classes: usize },

    /// An edge from an object to itself.
    #[error(
        "{name:?} is related to itself; two objects of a class are \"{name}#1\" and \"{name}#2\""
    )]
    SelfRelation { name: String },

    /// A list of classes that cannot serve as a vocabulary.
    #[error("invalid class list: {0}")]
    Vocabulary(String),

    /// JSON that does not have sg2im's form.
    #[error(
        "{0}; a graph looks like \
         {{\"objects\": [\"sky\", \"sea\"], \"relationships\": [[0, \"above\", 1]]}}"
    )]
    Json(serde_json::Error),

    /// A file that cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: std::io::Error },

    /// Another error, with the file, line or graph that it is in.
    #[error("{place}: {cause}")]
    Within { place: String, cause: Box<Error> },
}

impl Error {
    pub(super) fn within(self, place: impl ToString) -> Self {
        Self::Within { place: place.to_string(), cause: Box::new(self) }
    }
}
