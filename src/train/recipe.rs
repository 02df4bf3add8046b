//! Recipes: plain data that picks an architecture, losses and a schedule.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use image::RgbImage;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::trainer::{Networks, Objective};
use crate::autograd::{Precision, Tape};
use crate::data::{Augment, Dataset, Need, Options};
use crate::error::{Error, Result, ensure};
use crate::family::{Architecture, Model, NoiseKey, Progress};
use crate::gpu::Gpu;
use crate::nn::{Array, Batch, Mode, Weights};
use crate::scene::{Vocabulary, read_text};

/// What one kind of model needs to be trained. The loop does the rest.
pub trait Recipe: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync {
    /// The kind of network that it trains.
    type Architecture: Architecture;
    /// The built-in recipes, by name, as TOML.
    const BUILT_IN: &[(&str, &str)];
    /// What it reads of the data.
    const NEED: Need;
    /// The `base` of a file that names none.
    const USUAL: &str = "default";
    /// What its checkpoints say that they train. No two types of recipe share one.
    const KIND: &str = Self::Architecture::KIND;
    /// Whether its losses run the model that training started from, which checkpoints then keep.
    #[doc(hidden)]
    const CONSULTS_INITIAL: bool = false;

    /// The network to train.
    fn architecture(&self) -> &Self::Architecture;

    /// The same, to change it.
    fn architecture_mut(&mut self) -> &mut Self::Architecture;

    /// The network that this recipe trains when it starts from a model of the `initial` one. Any
    /// layers that it adds start at random.
    fn architecture_from(&self, initial: &Self::Architecture) -> Self::Architecture {
        initial.clone()
    }

    /// Checks the settings that are particular to this kind.
    fn validate(settings: &Settings<Self>) -> Result<()>;

    /// Adds to the training split what the batches need of it. It comes before the first batch, also
    /// of a resumed run. Only [`AdaptRecipe`](super::AdaptRecipe) needs anything.
    fn prepare(_: &Settings<Self>, _: &Gpu, _: &mut Dataset, _: Progress) -> Result<()> {
        Ok(())
    }

    /// The files that these settings make it read, such as a pretrained network.
    fn files(&mut self) -> Vec<&mut PathBuf> {
        Vec::new()
    }

    /// The weights of any pretrained network that the losses use.
    #[doc(hidden)]
    fn frozen_weights(&self) -> Result<BTreeMap<String, Array>> {
        Ok(BTreeMap::new())
    }

    /// The generator's weights as the model's file holds them, from those that training keeps.
    #[doc(hidden)]
    fn saved_weights(arrays: BTreeMap<String, Array>) -> BTreeMap<String, Array> {
        arrays
    }

    /// The weights with which training on `vocabulary` starts from `model`.
    #[doc(hidden)]
    fn initial_weights(
        model: Model<Self::Architecture>,
        vocabulary: &Vocabulary,
    ) -> Result<BTreeMap<String, Array>> {
        ensure(model.vocabulary == *vocabulary, "--init", "a model of the data's classes")?;
        Ok(model.arrays)
    }

    /// Today's name for an array of a checkpoint.
    #[doc(hidden)]
    fn migrate(name: String) -> String {
        name
    }

    /// Records the forward pass and the losses.
    #[doc(hidden)]
    fn record<'t>(
        settings: &Settings<Self>,
        networks: &Networks<'t>,
        classes: usize,
    ) -> Objective<'t>;

    /// Draws a batch, with an array for each of the objective's inputs.
    #[doc(hidden)]
    fn sample(settings: &Settings<Self>, data: &Dataset, key: NoiseKey) -> Result<Batch>;

    /// Runs `model` as a user would, on held-out data: a sheet of pictures, and named scores.
    fn review(
        gpu: &Gpu,
        model: Model<Self::Architecture>,
        data: &Dataset,
    ) -> Result<(RgbImage, Vec<(String, f64)>)>;

    /// One number for a [review](Self::review)'s scores, by which a run keeps its best model.
    /// Higher is better. For layouts it is the relation score less the shape distance, and for
    /// pictures alone it is the negative of the [`patch_distance`](super::patch_distance).
    fn merit(scores: &[(String, f64)]) -> Option<f64> {
        let score = |name| scores.iter().find(|score| score.0 == name).map(|score| score.1);
        match score("relation_score") {
            Some(relations) => Some(relations - score("shape_distance").unwrap_or(0.0)),
            None => score("patch_distance").map(|distance| -distance),
        }
    }

    /// Anything that a user should know before training with these settings.
    fn notice(&self) -> Option<String> {
        None
    }
}

/// How long and how fast to train.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Schedule {
    /// The number of steps.
    pub steps: usize,
    /// The scenes or pictures in a batch.
    pub batch: usize,
    /// How many batches each step averages. The processes of a [`Team`](super::Team) share them.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub accumulate: usize,
    /// Whether the generator keeps the batch statistics of the model that it starts from.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fixed_statistics: bool,
    /// The seed of the initial weights, the batches and the noise.
    pub seed: u64,
    /// The generator's learning rate.
    pub generator_rate: f32,
    /// The discriminator's learning rate.
    pub discriminator_rate: f32,
    /// The share of the steps after which both rates fall linearly to zero. At 1 they never do.
    pub decay_from: f32,
    /// Adam's two decays.
    pub betas: [f32; 2],
    /// The decay of the weight average, which is the model that is saved.
    pub average_decay: f32,
    /// Whether that decay holds from the first step. Otherwise the initial weights are soon forgotten.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub average_keeps_start: bool,
    /// Whether to use tensor cores.
    pub precision: Precision,
}

fn one() -> usize {
    1
}

fn is_one(count: &usize) -> bool {
    *count == 1
}

impl Schedule {
    /// The share of the learning rates that applies to step `step`, counted from 0.
    pub(super) fn rate_share(&self, step: usize) -> f32 {
        let left = 1.0 - step as f32 / self.steps as f32;
        if left >= 1.0 - self.decay_from { 1.0 } else { left.max(0.0) / (1.0 - self.decay_from) }
    }

    fn validate(&self) -> Result<()> {
        let is_decay = |value: &f32| (0.0..1.0).contains(value);
        ensure(self.steps > 0, "steps", "at least 1")?;
        ensure((1..=4096).contains(&self.batch), "batch", "from 1 to 4096")?;
        ensure((1..=4096).contains(&self.accumulate), "accumulate", "from 1 to 4096")?;
        ensure(is_decay(&self.generator_rate), "generator_rate", "from 0 to below 1")?;
        ensure(is_decay(&self.discriminator_rate), "discriminator_rate", "from 0 to below 1")?;
        ensure((0.0..=1.0).contains(&self.decay_from), "decay_from", "from 0 to 1")?;
        ensure(self.betas.iter().all(is_decay), "betas", "from 0 to below 1")?;
        ensure(is_decay(&self.average_decay), "average_decay", "from 0 to below 1")
    }
}

/// Everything that decides a run's result, apart from the data itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings<R> {
    /// How long and how fast to train.
    pub schedule: Schedule,
    /// Which of the data to use.
    #[serde(default)]
    pub data: Options,
    /// How samples may differ from their scenes.
    pub augment: Augment,
    /// The networks and losses.
    #[serde(flatten)]
    pub recipe: R,
}

impl<R: Recipe> Settings<R> {
    /// The built-in recipe of that name, or else the one in that TOML file.
    ///
    /// A file gives only what differs from its `base`, a built-in recipe that is the
    /// [usual](Recipe::USUAL) one unless it says otherwise.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        let path = name.as_ref();
        let table = match path.to_str().and_then(built_in::<R>) {
            Some(text) => with_base::<R>(text, None),
            None => read_text(path)
                .map_err(|error| match error.kind() {
                    ErrorKind::InvalidData => error.into(),
                    _ => format!("{error}; name a TOML file, or one of {}", names::<R>()).into(),
                })
                .and_then(|text| with_base::<R>(&text, Some(R::USUAL))),
        };
        let settings: Self = table.and_then(parse).map_err(Error::in_file(path))?;
        settings.validate().map_err(Error::in_file(path))?;
        Ok(settings)
    }

    /// The batch of step `step`. It depends on nothing but the seed, the step and the data, so any
    /// thread can make it, and a resumed run gets the same one.
    pub fn batch(&self, data: &Dataset, step: usize) -> Result<Batch> {
        self.nth_batch(data, step, 0)
    }

    /// Batch `nth` of those that step `step` [accumulates](Schedule::accumulate).
    pub fn nth_batch(&self, data: &Dataset, step: usize, nth: usize) -> Result<Batch> {
        let key = NoiseKey::new(self.schedule.seed).child(step as u64);
        // Recipes number a key's children from 0 up, so further batches take them from the top.
        R::sample(self, data, if nth == 0 { key } else { key.child(!(nth as u64)) })
    }

    /// The generator's weights for a run on `vocabulary` that starts from `model`.
    pub(super) fn starting_weights(
        &self,
        model: Model<R::Architecture>,
        vocabulary: &Vocabulary,
    ) -> Result<BTreeMap<String, Array>> {
        let architecture = self.recipe.architecture();
        let fits = self.recipe.architecture_from(&model.architecture) == *architecture;
        let grows = model.architecture != *architecture;
        let known = R::initial_weights(model, vocabulary)?;
        ensure(fits, "--init", "a model of the run's size and architecture")?;
        let (tape, fresh) = (Tape::new(), Weights::random(self.schedule.seed));
        if grows {
            architecture.validate()?;
            architecture.declare_weights(&fresh.scope(&tape, Mode::Training), vocabulary.len());
        }
        Ok(fresh.arrays()?.into_iter().chain(known).collect())
    }

    /// The first setting that has another value in `other`, as `section.key`. Files may have
    /// moved.
    pub fn first_difference(&self, other: &Self) -> Option<String> {
        let [ours, theirs] =
            [self, other].map(|x| serde_json::to_value(x.without_paths()).unwrap_or_default());
        // Both ways, since a setting at its default may be left out.
        [(&ours, &theirs), (&theirs, &ours)].into_iter().find_map(|(ours, theirs)| {
            ours.as_object()?.iter().find_map(|(section, keys)| {
                let differs = |(key, value): &(&String, &_)| theirs[section][key] != **value;
                let (key, _) = keys.as_object()?.iter().find(differs)?;
                Some(format!("{section}.{key}"))
            })
        })
    }

    /// Checks that every setting is in range.
    pub fn validate(&self) -> Result<()> {
        let crop = self.augment.min_crop;
        ensure(crop > 0.0 && crop <= 1.0, "min_crop", "above 0 and at most 1")?;
        self.schedule.validate()?;
        self.recipe.architecture().validate()?;
        R::validate(self)
    }
}

/// The `base` that the recipe in a TOML file names, which tells what kind of [`Recipe`] it is.
pub fn base_of_recipe(file: &Path) -> Option<String> {
    let table: toml::Table = read_text(file).ok()?.parse().ok()?;
    table.get("base")?.as_str().map(Into::into)
}

pub(crate) fn ensure_weights(weights: &[f32]) -> Result<()> {
    let usable = weights.iter().all(|weight| (0.0..1e6).contains(weight));
    ensure(
        usable && weights.iter().any(|&weight| weight > 0.0),
        "losses",
        "0 or more, and not all 0",
    )
}

type Problem = Box<dyn std::error::Error>;

fn built_in<R: Recipe>(name: &str) -> Option<&'static str> {
    R::BUILT_IN.iter().find(|recipe| recipe.0 == name).map(|recipe| recipe.1)
}

fn names<R: Recipe>() -> String {
    R::BUILT_IN.iter().map(|recipe| recipe.0).collect::<Vec<_>>().join(", ")
}

fn with_base<R: Recipe>(text: &str, usual_base: Option<&str>) -> Result<toml::Table, Problem> {
    let mut changes: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(start).filter(|&byte| byte == b'\n').count();
        format!("line {line}: {}", error.message())
    })?;
    let named = changes.remove("base").map(|base| base.try_into::<String>()).transpose()?;
    let Some(base) = named.as_deref().or(usual_base) else { return Ok(changes) };
    let text =
        built_in::<R>(base).ok_or_else(|| format!("`base` must be one of {}", names::<R>()))?;
    let mut table = with_base::<R>(text, None)?;
    for (section, change) in changes {
        let keys = match change {
            toml::Value::Table(keys) if table.contains_key(&section) => keys,
            _ => {
                let sections = table.keys().map(|name| format!("[{name}]")).collect::<Vec<_>>();
                let sections = sections.join(", ");
                return Err(format!("`{section}` is not one of the sections {sections}").into());
            }
        };
        // One key at a time, since serde cannot say where in a flattened struct it failed.
        for (key, value) in keys {
            if let Some(toml::Value::Table(old)) = table.get_mut(&section) {
                old.insert(key.clone(), value);
            }
            parse::<R>(table.clone()).map_err(|error| format!("`{section}.{key}`: {error}"))?;
        }
    }
    Ok(table)
}

fn parse<R: Recipe>(table: toml::Table) -> Result<Settings<R>, Problem> {
    Ok(table.try_into().map_err(|error| error.message().trim().replace('\n', " "))?)
}
