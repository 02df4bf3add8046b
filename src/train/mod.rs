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
mod log;
mod prefetch;
mod recipe;
mod review;
mod run;
pub(crate) mod step;
mod team;
mod trainer;

pub use checkpoint::Checkpoint;
pub use recipe::{Recipe, Schedule, Settings};
pub use run::{Run, Splits, Start, StepReport};
pub use team::{Job, Team};
pub use trainer::Trainer;
#[doc(hidden)]
pub use {
    checkpoint::{held_out_of, kind_of_run},
    files::relocated,
    recipe::base_of_recipe,
};
pub(crate) use {
    recipe::ensure_weights,
    review::{PREVIEW_SIDE, PREVIEWED_SCENES, REVIEWED_SCENES, review_layouts, review_renderer},
    trainer::{Networks, Objective, Term},
};

pub use crate::eval::patch_distance;
pub use crate::models::recipes::{
    AdaptLosses, AdaptRecipe, DrawnLayouts, EdgeCounts, LayoutLosses, LayoutRecipe,
    MultiScaleDiscriminator, PairDiscriminator, PatchDiscriminator, RendererLosses, RendererRecipe,
    SceneDiscriminator, SketchExamples, SketchLosses, SketchRecipe, SpadeLosses, SpadeRecipe,
};
pub use crate::nn::Batch;
