//! A trained network and its file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{LayoutArchitecture, RendererArchitecture};
use crate::autograd::Tape;
use crate::error::{Error, Result, ensure};
use crate::nn::{Array, Mode, Scope, WeightFile, Weights};
use crate::scene::Vocabulary;

/// The version of the model and checkpoint files that this release writes.
const FORMAT: u32 = 1;

/// The shape of one kind of network.
pub trait Architecture: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync {
    /// What files and messages call this kind.
    const KIND: &str;
    /// The models of this kind that are built in, by name.
    const BUNDLED: &[(&str, &[u8])] = &[];
    /// Whether its files round the weights to `f16`.
    const COMPACT: bool = true;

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

/// A network that turns scene graphs into layouts.
pub type LayoutModel = Model<LayoutArchitecture>;
/// A small network that paints layouts.
pub type RendererModel = Model<RendererArchitecture>;

/// A trained network, with all that is needed to run it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

/// Which images were held out of training, in data that has no validation split.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldOut {
    /// The share that was asked for.
    pub val_share: f32,
    /// The seed by which the images' names are ranked.
    pub split_seed: u64,
    /// The highest ranks that were held out, in order. No image up to the last was trained on, and
    /// data that has none of them is another set.
    pub(crate) last_ranks: Vec<u64>,
}

impl HoldOut {
    /// Whether every image that this holds out was held out by `other` too.
    pub fn is_within(&self, other: &Self) -> bool {
        let is_fewer = match other.last_ranks.last() {
            Some(last) => self.last_ranks.last() <= Some(last),
            None => self.val_share <= other.val_share,
        };
        self.split_seed == other.split_seed && is_fewer
    }
}

impl<A: Architecture> Model<A> {
    /// The bundled model of that name, or else the model in that file.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&read_model::<A>(name.as_ref())?, name)
    }

    /// Whether [`open`](Self::open) takes `name` for a bundled model's.
    pub fn is_bundled(name: &Path) -> bool {
        bundled::<A>(name).is_some()
    }

    /// Reads a model file's bytes. Errors call it `name`.
    pub fn from_bytes(bytes: &[u8], name: impl AsRef<Path>) -> Result<Self> {
        let (model, arrays): (Self, _) = decode(bytes, A::KIND).map_err(Error::in_file(&name))?;
        let model = Self { arrays, ..model };
        model.architecture.validate().map_err(Error::in_file(&name))?;
        let misfit = |problem| format!("it does not fit its own architecture ({problem})");
        model.check_weights().map_err(misfit).map_err(Error::in_file(&name))?;
        Ok(model)
    }

    /// Checks that the arrays are exactly those that the layers need. This needs no device.
    fn check_weights(&self) -> Result<(), String> {
        let (tape, weights) = (Tape::new(), Weights::loaded(self.arrays.clone()));
        let net = weights.scope(&tape, Mode::Inference);
        self.architecture.declare_weights(&net, self.vocabulary.len());
        tape.check().map_err(|mistake| mistake.to_string())?;
        weights.unused().map_or(Ok(()), |name| Err(format!("no layer uses `{name}`")))
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode(self, A::KIND, self.arrays.clone(), A::COMPACT)
    }
}

fn bundled<A: Architecture>(name: &Path) -> Option<&'static [u8]> {
    A::BUNDLED.iter().find(|model| Path::new(model.0) == name).map(|model| model.1)
}

/// The bytes of the bundled model of that name, or else of that file.
pub(crate) fn read_model<A: Architecture>(path: &Path) -> Result<Cow<'static, [u8]>> {
    if let Some(bytes) = bundled::<A>(path) {
        return Ok(bytes.into());
    }
    let bytes = std::fs::read(path).map_err(|error| {
        let bundled: Vec<&str> = A::BUNDLED.iter().map(|model| model.0).collect();
        format!("{error}; name a model file, or one of the bundled [{}]", bundled.join(", "))
    });
    Ok(bytes.map_err(Error::in_file(path))?.into())
}

/// The kind that a file says it holds.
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

pub(crate) fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    kind: &str,
) -> Result<(T, BTreeMap<String, Array>), Box<dyn std::error::Error>> {
    let WeightFile { arrays, description } = WeightFile::from_bytes(bytes)?;
    let header: Header =
        serde_json::from_str(&description).map_err(|_| "sceneloom did not write it")?;
    if header.format > FORMAT {
        let newer = header.format;
        return Err(format!(
            "it has format {newer}, and this release reads {FORMAT}; upgrade sceneloom"
        )
        .into());
    }
    if header.kind != kind {
        return Err(format!("it holds a {}, where a {kind} is needed", header.kind).into());
    }
    // A new setting has a default, so it needs no new format.
    let described = serde_json::from_str::<Description<T>>(&description).map_err(|error| {
        let is_unknown = error.to_string().starts_with("unknown ");
        format!(
            "{error}{}",
            if is_unknown { "; a newer sceneloom may have written it" } else { "" }
        )
    });
    Ok((described?.content, arrays))
}
