//! A trained network and its file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::autograd::Tape;
use crate::error::{Error, Result, ensure};
use crate::hold_out::HoldOut;
use crate::nn::{Array, Mode, Scope, Weights};
use crate::scene::Vocabulary;
use crate::weights::WeightFile;

/// The version of the model and checkpoint files that this release writes.
const FORMAT: u32 = 1;

/// Model files that are built in, by name.
pub type Bundle = &'static [(&'static str, &'static [u8])];

/// The shape of one kind of network.
pub trait Architecture: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync {
    /// What files and messages call this kind.
    const KIND: &str;
    /// The models of this kind that are built in, by name.
    const BUNDLED: Bundle = &[];
    /// Whether its files round the weights to `f16`.
    const COMPACT: bool = true;

    /// Fails unless a file of that `kind`, with these `settings`, holds a model of this one.
    fn recognise(kind: &str, _settings: &Value) -> Result<(), String> {
        ensure_kind(kind, Self::KIND)
    }

    /// The side of what it makes.
    fn size(&self) -> usize;

    /// Changes that side.
    fn set_size(&mut self, size: usize);

    /// Checks that every setting is in range.
    fn validate(&self) -> Result<()>;

    /// Records the network on its smallest input, so that its layers ask `net` for their weights.
    fn declare_weights(&self, net: &Scope, classes: usize);
}

pub(crate) fn ensure_size(size: usize) -> Result<()> {
    ensure([32, 64, 128, 256].contains(&size), "size", "32, 64, 128 or 256")
}

pub(crate) fn ensure_widths(setting: &str, widths: &[usize]) -> Result<()> {
    let fits = |width: &usize| (4..=4096).contains(width) && width.is_multiple_of(4);
    ensure(
        !widths.is_empty() && widths.iter().all(fits),
        setting,
        "in multiples of 4, from 4 to 4096",
    )
}

#[cfg(feature = "train")]
pub(crate) fn ensure_gain(gain: f32) -> Result<()> {
    ensure((0.1..=10.0).contains(&gain), "discriminator.gain", "from 0.1 to 10")
}

/// A trained network, with all that is needed to run it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Model<A> {
    /// Its shape.
    pub architecture: A,
    /// The classes that it knows.
    pub vocabulary: Vocabulary,
    /// How many objects of each class its training scenes had.
    pub class_counts: Vec<usize>,
    /// What its training held out, if the data had no validation split of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out: Option<HoldOut>,
    /// Its weights.
    #[serde(skip)]
    pub arrays: BTreeMap<String, Array>,
}

/// What a [`Model`] needs of its architecture to have a file: one family's, or any's with a role.
#[doc(hidden)]
pub trait Stored: Sized {
    const BUNDLED: Bundle;

    /// Makes sense of a file of that `kind`, and checks it.
    fn read(kind: &str, model: Model<Value>) -> Result<Model<Self>, String>;

    fn write(model: &Model<Self>) -> Result<Vec<u8>>;
}

impl<A: Architecture> Stored for A {
    const BUNDLED: Bundle = A::BUNDLED;

    fn read(kind: &str, model: Model<Value>) -> Result<Model<A>, String> {
        A::recognise(kind, &model.architecture)?;
        let architecture = A::deserialize(&model.architecture).map_err(unreadable)?;
        architecture.validate().map_err(|error| error.to_string())?;
        // The arrays must be exactly those that the layers need. This takes no device.
        let (tape, weights) = (Tape::new(), Weights::loaded(model.arrays.clone()));
        architecture
            .declare_weights(&weights.scope(&tape, Mode::Inference), model.vocabulary.len());
        let unused = || weights.unused().map(|name| format!("no layer uses `{name}`"));
        match tape.check().err().map(|mistake| mistake.to_string()).or_else(unused) {
            Some(problem) => Err(format!("it does not fit its own architecture ({problem})")),
            None => Ok(model.with(architecture)),
        }
    }

    fn write(model: &Model<A>) -> Result<Vec<u8>> {
        encode(model, A::KIND, model.arrays.clone(), A::COMPACT)
    }
}

impl<A: Stored> Model<A> {
    /// The bundled model of that name, or else the model in that file.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&read_model::<A>(name.as_ref())?, name)
    }

    /// The names of the bundled models.
    pub fn bundled() -> impl Iterator<Item = &'static str> {
        A::BUNDLED.iter().map(|model| model.0)
    }

    /// Whether [`open`](Self::open) takes `name` for a bundled model's.
    pub fn is_bundled(name: &Path) -> bool {
        Self::bundled().any(|own| Path::new(own) == name)
    }

    /// Reads a model file's bytes. Errors call it `name`.
    pub fn from_bytes(bytes: &[u8], name: impl AsRef<Path>) -> Result<Self> {
        let (kind, file) = open_file(bytes).map_err(Error::in_file(&name))?;
        let model = content::<Model<Value>>(&file.description).map_err(|problem| {
            // Only a checkpoint has other content.
            if kind.contains("checkpoint") { wrong_kind(&kind, "model") } else { problem }
        });
        let model = model.and_then(|model| A::read(&kind, Model { arrays: file.arrays, ..model }));
        model.map_err(Error::in_file(&name))
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        A::write(self)
    }
}

impl<A> Model<A> {
    /// A model of whose training nothing is known.
    pub fn new(architecture: A, vocabulary: Vocabulary, arrays: BTreeMap<String, Array>) -> Self {
        Self { architecture, vocabulary, class_counts: Vec::new(), held_out: None, arrays }
    }

    /// The same classes and weights, under another architecture.
    pub fn with<B>(self, architecture: B) -> Model<B> {
        let Self { vocabulary, class_counts, held_out, arrays, .. } = self;
        Model { architecture, vocabulary, class_counts, held_out, arrays }
    }
}

/// The bytes of the bundled model of that name, or else of that file.
pub(crate) fn read_model<A: Stored>(path: &Path) -> Result<Cow<'static, [u8]>> {
    if let Some(&(_, bytes)) = A::BUNDLED.iter().find(|(name, _)| Path::new(name) == path) {
        return Ok(bytes.into());
    }
    let bytes = std::fs::read(path).map_err(|error| {
        let bundled = Vec::from_iter(Model::<A>::bundled()).join(", ");
        format!("{error}; name a model file, or one of the bundled [{bundled}]")
    });
    Ok(bytes.map_err(Error::in_file(path))?.into())
}

/// The kind that a file says it holds.
#[cfg(feature = "train")]
pub(crate) fn kind_of(bytes: &[u8]) -> Option<String> {
    let header: Header = serde_json::from_str(&WeightFile::description_of(bytes).ok()?).ok()?;
    Some(header.kind)
}

/// What a file says of itself. It is read alone first, since the rest depends on it.
#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    kind: String,
}

#[derive(Serialize, Deserialize)]
struct Description<T> {
    #[serde(flatten)]
    header: Header,
    content: T,
}

pub(crate) fn encode(
    content: &impl Serialize,
    kind: &str,
    arrays: BTreeMap<String, Array>,
    compact: bool,
) -> Result<Vec<u8>> {
    let description = Description { header: Header { format: FORMAT, kind: kind.into() }, content };
    let description = serde_json::to_string(&description).map_err(Error::in_file(kind))?;
    WeightFile { arrays, description }.to_bytes(compact).map_err(Error::in_file(kind))
}

type Problem = Box<dyn std::error::Error>;

#[cfg(feature = "train")]
pub(crate) fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    kind: &str,
) -> Result<(T, BTreeMap<String, Array>), Problem> {
    let (found, file) = open_file(bytes)?;
    ensure_kind(&found, kind)?;
    Ok((content(&file.description)?, file.arrays))
}

/// A file of a format that this release reads, and its kind.
fn open_file(bytes: &[u8]) -> Result<(String, WeightFile), Problem> {
    let file = WeightFile::from_bytes(bytes)?;
    match serde_json::from_str(&file.description).map_err(|_| "sceneloom did not write it")? {
        Header { format: ..=FORMAT, kind } => Ok((kind, file)),
        Header { format, .. } => Err(format!(
            "it has format {format}, and this release reads {FORMAT}; upgrade sceneloom"
        )
        .into()),
    }
}

pub(crate) fn ensure_kind(found: &str, needed: &str) -> Result<(), String> {
    (found == needed).then_some(()).ok_or_else(|| wrong_kind(found, needed))
}

pub(crate) fn wrong_kind(found: &str, needed: &str) -> String {
    format!("it holds a {found}, where a {needed} is needed")
}

fn content<T: DeserializeOwned>(description: &str) -> Result<T, String> {
    Ok(serde_json::from_str::<Description<T>>(description).map_err(unreadable)?.content)
}

/// A new setting has a default, so it needs no new format.
fn unreadable(error: serde_json::Error) -> String {
    let is_unknown = error.to_string().starts_with("unknown ");
    format!("{error}{}", if is_unknown { "; a newer sceneloom may have written it" } else { "" })
}
