//! The options that every command which reads a data set shares.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};
use sceneloom::data::{self, Augment, Dataset, Format, Need, Options, Summary};

/// Changes to [`Options`]. What is not given stays as it is.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Data")]
pub struct DataOptions {
    /// The format to read, in a folder that holds several
    #[arg(long)]
    format: Option<Format>,
    /// Keep the objects whose box exceeds this share of the image [default: 0.02]
    #[arg(long, value_name = "SHARE")]
    min_object_share: Option<f32>,
    /// That share for things alone [default: the same]
    #[arg(long, value_name = "SHARE")]
    min_thing_share: Option<f32>,
    /// Skip images with fewer kept objects [default: 3]
    #[arg(long, value_name = "N")]
    min_objects: Option<usize>,
    /// Skip images with more kept objects [default: 8]
    #[arg(long, value_name = "N")]
    max_objects: Option<usize>,
    /// Skip label maps with a larger share of void [default: 0.25]
    #[arg(long, value_name = "SHARE")]
    max_void: Option<f32>,
    /// Keep only objects of these classes
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only_classes: Option<Vec<String>>,
    /// Keep COCO-Stuff's class "other"
    #[arg(long)]
    keep_other: bool,
    /// Keep COCO-Stuff images that have no stuff annotation
    #[arg(long)]
    keep_without_stuff: bool,
    /// Use only the images whose ids or names this file lists, one a line
    #[arg(long, value_name = "FILE")]
    image_list: Option<PathBuf>,
    /// The label maps' class list, in place of the one in the folder
    #[arg(long, value_name = "FILE")]
    class_file: Option<PathBuf>,
    #[command(flatten)]
    legend: LegendOptions,
    /// The share of images to hold out where the data has no val split [default: the model's, or 0.1]
    #[arg(long, value_name = "SHARE")]
    val_share: Option<f32>,
    /// The seed that chooses the images to hold out [default: the model's, or 0]
    #[arg(long, value_name = "N")]
    split_seed: Option<u64>,
    /// Where to keep decoded scenes [default: sceneloom/scenes in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Neither read nor write the cache
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
}

impl DataOptions {
    /// `base` with what the command line changes, and with the user's cache unless that is refused.
    pub fn apply(&self, base: Options) -> Options {
        let mut base = self.legend.apply(base);
        let users_cache = || Some(dirs::cache_dir()?.join("sceneloom").join("scenes"));
        base.format = self.format.or(base.format);
        base.min_object_share = self.min_object_share.unwrap_or(base.min_object_share);
        base.min_thing_share = self.min_thing_share.or(base.min_thing_share);
        base.min_objects = self.min_objects.unwrap_or(base.min_objects);
        base.max_objects = self.max_objects.unwrap_or(base.max_objects);
        base.max_void = self.max_void.unwrap_or(base.max_void);
        base.only_classes = self.only_classes.clone().unwrap_or(base.only_classes);
        base.keep_other = self.keep_other || base.keep_other;
        base.keep_without_stuff = self.keep_without_stuff || base.keep_without_stuff;
        base.image_list = self.image_list.clone().or(base.image_list);
        base.class_file = self.class_file.clone().or(base.class_file);
        base.val_share = self.val_share.unwrap_or(base.val_share);
        base.split_seed = self.split_seed.unwrap_or(base.split_seed);
        base.cache =
            self.cache.clone().or(base.cache).or_else(users_cache).filter(|_| !self.no_cache);
        base
    }

    /// Whether the command line says which images to hold out.
    pub fn chooses_split(&self) -> bool {
        self.val_share.is_some() || self.split_seed.is_some()
    }
}

/// The [`Options`] that say what a label map's values mean.
#[derive(Clone, clap::Args)]
pub struct LegendOptions {
    /// What to add to a label map's value to get the category id [default: by format]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    id_offset: Option<i32>,
    /// A label map value that means void, besides an unclaimed 0 or 255
    #[arg(long, value_name = "N")]
    void_value: Option<u32>,
}

impl LegendOptions {
    /// `base` with what the command line changes.
    pub fn apply(&self, mut base: Options) -> Options {
        base.id_offset = self.id_offset.or(base.id_offset);
        base.void_value = self.void_value.or(base.void_value);
        base
    }
}

/// Changes to an [`Augment`]. What is not given stays as it is.
#[derive(Default, clap::Args)]
#[command(next_help_heading = "Augmentation")]
pub struct AugmentOptions {
    /// Mirror half of the samples
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    flip: Option<bool>,
    /// The smallest side of a random crop, as a share of the scene's; 1 never crops
    #[arg(long, value_name = "SHARE", value_parser = crop_share)]
    min_crop: Option<f32>,
    /// Give void pixels to the nearest object
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    fill_void: Option<bool>,
}

impl AugmentOptions {
    /// `base` with what the command line changes.
    pub fn apply(&self, mut base: Augment) -> Augment {
        base.flip = self.flip.unwrap_or(base.flip);
        base.min_crop = self.min_crop.unwrap_or(base.min_crop);
        base.fill_void = self.fill_void.unwrap_or(base.fill_void);
        base
    }
}

fn crop_share(text: &str) -> Result<f32, &'static str> {
    let share = text.parse().ok().filter(|&share| share > 0.0 && share <= 1.0);
    share.ok_or("it must be above 0 and at most 1")
}

/// Opens a split, with a progress bar on standard error.
pub fn open_dataset(
    folder: &Path,
    split: &str,
    size: usize,
    options: &Options,
    need: Need,
) -> data::Result<Dataset> {
    let style = ProgressStyle::with_template("reading {msg} {wide_bar} {pos}/{len} {eta}")
        .expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style).with_message(split.to_owned());
    let dataset =
        Dataset::open_with_progress(folder, split, size, options, need, &|done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        });
    bar.finish_and_clear();
    dataset
}

/// Opens a split of the data in `folder`, or of the built-in scenes, and gives its warnings.
pub fn open_split(
    folder: Option<&Path>,
    split: &str,
    size: usize,
    options: &Options,
    need: Need,
) -> anyhow::Result<Dataset> {
    // A command may open one split several times.
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let dataset = match folder {
        Some(folder) => open_dataset(folder, split, size, options, need)?,
        None => Dataset::procedural(split, size, options)?,
    };
    let mut said = SAID.lock().unwrap_or_else(PoisonError::into_inner);
    let mut warnings = dataset.summary().warnings.clone();
    warnings.retain(|warning| said.insert(warning.clone()));
    Summary::first_warnings(&warnings).for_each(|line| say!("{line}"));
    Ok(dataset)
}
