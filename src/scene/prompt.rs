use super::names::{PUNCTUATION, excerpt, hint};
use super::syntax::Mention;
use super::{Edge, Error, Graph, Layout, Pin, Result, Vocabulary};

/// A graph as it was typed: with its pins, and with the numbers that tell objects of one class
/// apart. `tree#2` keeps its number when `tree#1` is taken out, so an edit knows which one is meant.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    pub(super) graph: Graph,
    /// One for each object, as are the pins.
    pub(super) numbers: Vec<u32>,
    pub(super) pins: Vec<Pin>,
}

/// Something that a prompt asks for and a layout lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// This object has no pixel.
    Hidden(usize),
    /// This relation does not hold.
    Broken(Edge),
    /// This object is too far from its pin.
    Unpinned(usize),
}

impl From<Graph> for Prompt {
    fn from(graph: Graph) -> Self {
        let number = |(k, class)| graph.objects[..=k].iter().filter(|&c| c == class).count() as u32;
        let numbers = graph.objects.iter().enumerate().map(number).collect();
        Self { numbers, pins: vec![Pin::default(); graph.objects.len()], graph }
    }
}

impl Prompt {
    /// The objects and their relations.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Each object's pin.
    pub fn pins(&self) -> &[Pin] {
        &self.pins
    }

    /// Replaces an object's pin. The default pin frees it.
    pub fn pin(&mut self, object: usize, pin: Pin) -> Result<()> {
        pin.validate()?;
        let objects = self.pins.len();
        *self.pins.get_mut(object).ok_or(Error::NoSuchObject { index: object, objects })? = pin;
        Ok(())
    }

    /// Adds pins in the text form, such as `boat at 0.3 0.7, sky size 40%`.
    pub fn add_pins(&mut self, text: &str, vocabulary: &Vocabulary) -> Result<()> {
        let added = Self::parse(text, vocabulary)?;
        if !added.graph.edges.is_empty() || added.pins.iter().any(Pin::is_free) {
            return Err(Error::Syntax { clause: excerpt(text), problem: Self::PIN_FORMS.into() });
        }
        for (k, &pin) in added.pins.iter().enumerate() {
            let object = self.find(&added.label(k, vocabulary), vocabulary)?;
            self.pin(object, self.pins[object].updated(pin))?;
        }
        Ok(())
    }

    pub(super) const PIN_FORMS: &str = "a pin is an object and then \"at X Y\", \"size SHARE\" or \
        \"box LEFT TOP RIGHT BOTTOM\", as in \"boat at 0.3 0.7\"";

    /// The object that is called `name`, such as `tree#2`.
    pub fn find(&self, name: &str, vocabulary: &Vocabulary) -> Result<usize> {
        Mention::named(name, vocabulary).and_then(|mention| self.position(mention)).ok_or_else(
            || {
                let labels: Vec<_> =
                    (0..self.numbers.len()).map(|k| self.label(k, vocabulary)).collect();
                let hint = hint(name, &labels.iter().map(String::as_str).collect::<Vec<_>>());
                Error::UnknownObject { name: excerpt(name), hint }
            },
        )
    }

    pub(super) fn mention(&self, object: usize) -> Mention {
        Mention { class: self.graph.objects[object], number: self.numbers[object] }
    }

    pub(super) fn position(&self, mention: Mention) -> Option<usize> {
        (0..self.numbers.len()).find(|&object| self.mention(object) == mention)
    }

    /// Adds an object without a pin, and gives its index.
    pub(super) fn push(&mut self, Mention { class, number }: Mention) -> usize {
        self.graph.objects.push(class);
        self.numbers.push(number);
        self.pins.push(Pin::default());
        self.numbers.len() - 1
    }

    /// What the text form calls an object: its class, with its number unless that goes without
    /// saying.
    pub fn label(&self, object: usize, vocabulary: &Vocabulary) -> String {
        let Some(&class) = self.graph.objects.get(object) else {
            return "?".to_owned();
        };
        let name = vocabulary.name(class).replace(PUNCTUATION, " ");
        let count = self.graph.objects.iter().filter(|&&other| other == class).count();
        match (count, self.numbers[object]) {
            (1, 1) => name,
            (_, number) => format!("{name}#{number}"),
        }
    }

    /// The text form, which [`parse`](Self::parse) reads: the edges, then the objects that have a
    /// pin or no edge.
    pub fn describe(&self, vocabulary: &Vocabulary) -> String {
        let edges = &self.graph.edges;
        let related = |k| edges.iter().any(|edge| edge.subject == k || edge.object == k);
        let others = (0..self.pins.len()).filter(|&k| !related(k) || !self.pins[k].is_free());
        let edges = edges.iter().map(|edge| self.describe_edge(edge, vocabulary));
        let clauses = edges.chain(others.map(|k| self.describe_object(k, vocabulary)));
        clauses.collect::<Vec<_>>().join(", ")
    }

    pub(super) fn describe_edge(&self, edge: &Edge, vocabulary: &Vocabulary) -> String {
        let [subject, object] = [edge.subject, edge.object].map(|k| self.label(k, vocabulary));
        format!("{subject} {} {object}", edge.relation)
    }

    fn describe_object(&self, object: usize, vocabulary: &Vocabulary) -> String {
        let pin = self.pins.get(object).copied().unwrap_or_default();
        format!("{} {pin}", self.label(object, vocabulary)).trim_end().to_owned()
    }

    /// What `layout` lacks of this prompt.
    pub fn faults(&self, layout: &Layout) -> Vec<Fault> {
        let regions = layout.regions();
        let hidden = (0..regions.len()).filter(|&k| regions[k].is_none()).map(Fault::Hidden);
        let broken = self.graph.edges.iter().filter(|edge| !edge.holds(&regions));
        let missed = self.unpinned(layout).into_iter().map(Fault::Unpinned);
        hidden.chain(broken.copied().map(Fault::Broken)).chain(missed).collect()
    }

    /// The objects that miss their pins.
    pub(super) fn unpinned(&self, layout: &Layout) -> Vec<usize> {
        let holds =
            self.pins.iter().zip(layout.regions()).map(|(pin, r)| pin.holds(r, layout.size));
        holds.enumerate().filter(|(_, holds)| !holds).map(|(object, _)| object).collect()
    }

    /// What a layout with that fault does, such as ``breaks `sky above sea` ``.
    pub fn describe_fault(&self, fault: Fault, vocabulary: &Vocabulary) -> String {
        match fault {
            Fault::Hidden(object) => format!("does not show `{}`", self.label(object, vocabulary)),
            Fault::Broken(edge) => format!("breaks `{}`", self.describe_edge(&edge, vocabulary)),
            Fault::Unpinned(k) => format!("misses `{}`", self.describe_object(k, vocabulary)),
        }
    }
}
