//! A scene, and the edits that lead from one to the next.

use std::collections::BTreeSet;
use std::sync::Arc;

use sceneloom::scene::{Edge, Error, Graph, Layout, Pin, Prompt, Result, Steering, Vocabulary};

/// A layout, with the prompt whose objects it has.
pub struct Drawing {
    pub prompt: Prompt,
    pub layout: Layout,
}

/// All that undo restores. Objects go by [name], which unlike an index survives other edits.
#[derive(Clone)]
pub struct Scene {
    pub prompt: Prompt,
    pub locked: BTreeSet<String>,
    pub seed: u64,
    pub style: u64,
    /// The scene's own layout or, while it is [stale](Self::stale), the one to start from.
    pub drawing: Option<Arc<Drawing>>,
    /// If the layout has yet to follow an edit: the objects that are to be drawn again.
    pub stale: Option<BTreeSet<String>>,
}

/// A change to a scene. Numbers other than seeds and classes are indices into its graph.
#[derive(Clone)]
pub enum Edit {
    Retype(Prompt),
    Add { class: usize },
    Remove(usize),
    Connect(Edge),
    Disconnect(usize),
    Pin(usize, Pin),
    Lock(usize, bool),
    Redraw(usize),
    Seed(u64),
    Style(u64),
}

/// Where a scene's layout comes from.
pub enum Source {
    Drawn(Arc<Drawing>),
    Steered(Steering),
}

/// An object's label without `#1`, which comes and goes with its twins.
pub fn name(prompt: &Prompt, object: usize, vocabulary: &Vocabulary) -> String {
    prompt.label(object, vocabulary).trim_end_matches("#1").to_owned()
}

impl Scene {
    pub fn new(prompt: Prompt) -> Self {
        let (locked, stale) = (BTreeSet::new(), Some(BTreeSet::new()));
        Self { prompt, locked, seed: 0, style: 0, drawing: None, stale }
    }

    pub fn is_empty(&self) -> bool {
        self.prompt.graph().objects.is_empty()
    }

    pub fn is_locked(&self, object: usize, vocabulary: &Vocabulary) -> bool {
        self.locked.contains(&name(&self.prompt, object, vocabulary))
    }

    /// The scene after `edit`, or `None` if that changes nothing.
    pub fn edited(&self, edit: Edit, vocabulary: &Vocabulary) -> Result<Option<Self>> {
        let mut scene = self.clone();
        let mut outline = Outline::of(&self.prompt, vocabulary);
        let name = |object| name(&self.prompt, object, vocabulary);
        let mut redrawn = BTreeSet::new();
        match edit {
            Edit::Retype(prompt) => outline = Outline::of(&prompt, vocabulary),
            Edit::Add { class } => outline.add(class, vocabulary),
            Edit::Remove(object) => outline.remove(object),
            Edit::Connect(edge) => outline.connect(edge),
            Edit::Disconnect(edge) => drop(outline.edges.remove(edge)),
            Edit::Pin(object, pin) => outline.objects[object].1 = pin,
            Edit::Lock(object, true) => drop(scene.locked.insert(name(object))),
            Edit::Lock(object, false) => drop(scene.locked.remove(&name(object))),
            Edit::Redraw(object) => drop(redrawn.insert(name(object))),
            Edit::Seed(seed) => scene.seed = seed,
            Edit::Style(style) => scene.style = style,
        }
        scene.prompt = outline.prompt(vocabulary)?;
        let names: BTreeSet<_> = outline.objects.into_iter().map(|(name, _)| name).collect();
        scene.locked.retain(|name| names.contains(name));
        if scene.seed != self.seed {
            redrawn = &names - &scene.locked;
        }
        if scene.is_empty() || (scene.seed != self.seed && scene.locked.is_empty()) {
            scene.drawing = None;
        }
        if scene.prompt != self.prompt || scene.seed != self.seed || !redrawn.is_empty() {
            scene.stale.get_or_insert_default().extend(redrawn);
        } else if scene.locked == self.locked && scene.style == self.style {
            return Ok(None);
        }
        Ok(Some(scene))
    }

    /// Makes this an edit of the layout of an `earlier` scene.
    pub fn start_from(&mut self, earlier: &Self) {
        self.drawing = earlier.drawing.clone();
        self.stale = Some(earlier.stale.clone().unwrap_or_default());
    }

    pub fn source(&self, vocabulary: &Vocabulary) -> Result<Source> {
        let (earlier, redrawn) = match (&self.drawing, &self.stale) {
            (None, _) => return Ok(Source::Steered(self.prompt.clone().into())),
            (Some(drawing), None) => return Ok(Source::Drawn(drawing.clone())),
            (Some(drawing), Some(redrawn)) => (drawing, redrawn),
        };
        let mut steering =
            Steering::editing(self.prompt.clone(), &earlier.prompt, &earlier.layout)?;
        let find = |name: &String| self.prompt.find(name, vocabulary).ok();
        redrawn.iter().filter_map(find).try_for_each(|object| steering.redraw(object))?;
        self.locked.iter().filter_map(find).try_for_each(|object| steering.lock(object))?;
        Ok(Source::Steered(steering))
    }
}

/// A prompt taken apart. It is put together through the text form, which checks it.
struct Outline {
    objects: Vec<(String, Pin)>,
    edges: Vec<Edge>,
}

impl Outline {
    fn of(prompt: &Prompt, vocabulary: &Vocabulary) -> Self {
        let pins = prompt.pins().iter().enumerate();
        let objects = pins.map(|(object, &pin)| (name(prompt, object, vocabulary), pin)).collect();
        Self { objects, edges: prompt.graph().edges.clone() }
    }

    fn add(&mut self, class: usize, vocabulary: &Vocabulary) {
        let first = Graph { objects: vec![class], edges: Vec::new() }.label(0, vocabulary);
        let mut names = [first.clone()].into_iter().chain((2..).map(|n| format!("{first}#{n}")));
        let unused = names.find(|name| self.objects.iter().all(|(taken, _)| taken != name));
        self.objects.extend(unused.map(|name| (name, Pin::default())));
    }

    fn remove(&mut self, object: usize) {
        self.objects.remove(object);
        self.edges.retain(|edge| edge.subject != object && edge.object != object);
        for end in self.edges.iter_mut().flat_map(|edge| [&mut edge.subject, &mut edge.object]) {
            *end -= usize::from(*end > object);
        }
    }

    /// Only one relation can hold for a pair, so this replaces those that it has.
    fn connect(&mut self, new: Edge) {
        let pair = |edge: &Edge| BTreeSet::from([edge.subject, edge.object]);
        let place = self.edges.iter().position(|edge| pair(edge) == pair(&new));
        self.edges.retain(|edge| pair(edge) != pair(&new));
        self.edges.insert(place.unwrap_or(self.edges.len()), new);
    }

    fn prompt(&self, vocabulary: &Vocabulary) -> Result<Prompt> {
        let objects = self.objects.iter().map(|(name, pin)| format!("{name} {pin}"));
        let edges = self.edges.iter().map(|&Edge { subject, relation, object }| {
            format!("{} {relation} {}", self.objects[subject].0, self.objects[object].0)
        });
        parse(&objects.chain(edges).collect::<Vec<_>>().join(","), vocabulary)
    }
}

/// As [`Prompt::parse`], but a scene may be empty.
pub fn parse(text: &str, vocabulary: &Vocabulary) -> Result<Prompt> {
    match Prompt::parse(text, vocabulary) {
        Err(Error::EmptyGraph) => Ok(Graph::default().into()),
        other => other,
    }
}
