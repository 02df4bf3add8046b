//! Measures of how good a model is.
//!
//! [`evaluate_layouts`] scores a layout model, and a [`PictureScorer`] scores whatever makes
//! pictures. Any two lists of images can also be compared directly:
//!
//! ```no_run
//! use sceneloom::eval::{Extractor, Inception, Pretrained};
//! use sceneloom::gpu::Gpu;
//! # let (photos, pictures): (Vec<image::RgbImage>, Vec<image::RgbImage>) = Default::default();
//!
//! let weights = Pretrained::download(Pretrained::INCEPTION, &|_, _, _| ())?;
//! let mut inception = Inception::open(&Gpu::new()?, &weights)?;
//! let (real, made) = (inception.features(&photos)?, inception.features(&pictures)?);
//! println!("FID {}, KID {}", made.fid(&real)?, made.kid(&real)?);
//! # Ok::<(), sceneloom::Error>(())
//! ```

mod feature_cache;
mod features;
mod flat_colors;
mod layout_metrics;
mod layout_report;
mod patch_distance;
mod picture_report;
mod picture_scorer;
mod shape_distance;

pub use features::{Extractor, Features};
pub use layout_metrics::{LayoutScorer, LayoutScores};
pub(crate) use layout_report::scene;
pub use layout_report::{LayoutReport, evaluate_layouts, score_true_layouts};
pub use patch_distance::patch_distance;
pub use picture_report::{Judges, PictureReport, evaluate_pictures};
pub use picture_scorer::{PictureScorer, PictureScores, PictureSettings, References};

pub use crate::family::Progress;
pub use crate::pretrained::{Inception, Lpips, Pretrained};
