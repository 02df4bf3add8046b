use super::{Error, Prompt, Relation, Result, Vocabulary};

/// A statement about two objects of a graph, such as "0 is above 1".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// An index into [`Graph::objects`].
    pub subject: usize,
    /// How the subject lies relative to the object.
    pub relation: Relation,
    /// An index into [`Graph::objects`].
    pub object: usize,
}

/// The objects of a scene and the relations asked of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Graph {
    /// Each object's class, as an index into the vocabulary.
    pub objects: Vec<usize>,
    /// The relations. Repeats are allowed.
    pub edges: Vec<Edge>,
}

impl Graph {
    /// The most objects that a graph can have.
    pub const MAX_OBJECTS: usize = 64;
    /// The most edges that a graph can have.
    pub const MAX_EDGES: usize = 1024;

    /// Checks that the graph has an object, is within the limits, and that every index is valid.
    pub fn validate(&self, vocabulary: &Vocabulary) -> Result<()> {
        if self.objects.is_empty() {
            return Err(Error::EmptyGraph);
        }
        self.check_limits()?;
        let (objects, classes) = (self.objects.len(), vocabulary.len());
        if let Some(&index) = self.objects.iter().find(|&&class| class >= classes) {
            return Err(Error::ClassOutOfRange { index, classes });
        }
        for (edge, &Edge { subject, object, .. }) in self.edges.iter().enumerate() {
            let index = subject.max(object);
            if index >= objects {
                return Err(Error::ObjectOutOfRange { edge, index, objects });
            }
            if subject == object {
                let name = vocabulary.name(self.objects[subject]).to_owned();
                return Err(Error::SelfRelation { name });
            }
        }
        Ok(())
    }

    pub(super) fn check_limits(&self) -> Result<()> {
        if self.objects.len() > Self::MAX_OBJECTS {
            return Err(Error::TooLarge { what: "objects", limit: Self::MAX_OBJECTS });
        }
        if self.edges.len() > Self::MAX_EDGES {
            return Err(Error::TooLarge { what: "relationships", limit: Self::MAX_EDGES });
        }
        Ok(())
    }

    /// The text form, which [`parse`](Self::parse) reads: the edges, then any unrelated objects.
    pub fn describe(&self, vocabulary: &Vocabulary) -> String {
        Prompt::from(self.clone()).describe(vocabulary)
    }

    /// One edge in the text form.
    pub fn describe_edge(&self, edge: &Edge, vocabulary: &Vocabulary) -> String {
        Prompt::from(self.clone()).describe_edge(edge, vocabulary)
    }

    /// What the text form calls an object: its class, numbered if the graph has several.
    pub fn label(&self, object: usize, vocabulary: &Vocabulary) -> String {
        Prompt::from(self.clone()).label(object, vocabulary)
    }
}
