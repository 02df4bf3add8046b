//! Training: recipes, the one loop that runs them all, and checkpoints.
//!
//! A [`Recipe`] records a generator, its discriminator and their losses on a tape. A [`Trainer`]
//! compiles that once and steps it. A [`Run`] drives a trainer and keeps its folder. The
//! processes of a [`Team`] can share a run.

mod checkpoint;
mod events;
mod files;
mod fingerprint;
mod folder;
mod layout;
mod log;
mod patch_distance;
mod prefetch;
mod recipe;
mod renderer;
mod run;
mod sketch;
mod spade;
mod step;
mod team;
mod trainer;

pub use checkpoint::{Checkpoint, held_out_of, kind_of_run};
pub use files::relocated;
pub use layout::{EdgeCounts, LayoutLosses, LayoutRecipe};
pub use patch_distance::patch_distance;
pub use recipe::{Recipe, Schedule, Settings, base_of_recipe};
pub use renderer::{AdaptLosses, AdaptRecipe, DrawnLayouts, RendererLosses, RendererRecipe};
pub use run::{Progress, Run, Splits, Start};
pub use sketch::{SketchExamples, SketchLosses, SketchRecipe};
pub use spade::{SpadeLosses, SpadeRecipe};
pub use team::{Job, Team};
pub use trainer::{Batch, Trainer};
pub(crate) use {
    recipe::ensure_weights,
    trainer::{Game, Networks, Term},
};

pub use crate::models::multi_scale_discriminator::MultiScaleDiscriminator;
pub use crate::models::pair_discriminator::PairDiscriminator;
pub use crate::models::patch_discriminator::PatchDiscriminator;
pub use crate::models::scene_discriminator::SceneDiscriminator;
