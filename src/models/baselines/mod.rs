//! The two models that COLoR is compared with: SG2Im (Johnson, Gupta and Fei-Fei, 2018) and Grid2Im
//! (Ashual and Wolf, 2019).
//!
//! Both predict a box and a mask for each object, warp the masks into their boxes, and paint the
//! result with a network of their own. A [`BaselineRecipe`] trains either in the
//! [usual loop](crate::train), and a [`BaselineSampler`] runs it.

mod architecture;
mod discriminators;
mod grid2im;
mod inputs;
mod losses;
mod objects;
mod recipe;
mod sample;
mod sampler;
pub(super) mod sg2im;
mod truth;

pub use architecture::{Baseline, BaselineArchitecture, BaselineModel};
pub use discriminators::BaselineDiscriminators;
pub use inputs::Placement;
pub use losses::BaselineLosses;
pub use recipe::{Attributes, BaselineRecipe};
pub use sample::BaselineSample;
pub use sampler::BaselineSampler;
