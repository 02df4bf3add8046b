//! What several families use.

#[cfg(feature = "train")]
pub(super) mod adversarial;
#[cfg(feature = "train")]
pub(super) mod coco_stuff;
pub(crate) mod graph_batch;
pub(crate) mod graph_network;
pub(super) mod graph_sampler;
pub(super) mod layers;
#[cfg(feature = "train")]
pub(super) mod multi_scale_discriminator;
pub(super) mod tokens;
#[cfg(feature = "train")]
pub(super) mod training_graphs;

use crate::family::Bundle;

pub(super) const BUNDLED_LAYOUTS: Bundle = &[
    #[cfg(feature = "bundled")]
    ("outdoor", include_bytes!("../../../assets/outdoor-layout.safetensors")),
    #[cfg(feature = "bundled")]
    ("coco", include_bytes!("../../../assets/coco-layout.safetensors")),
];

pub(super) const BUNDLED_RENDERERS: Bundle = &[
    #[cfg(feature = "bundled")]
    ("outdoor", include_bytes!("../../../assets/outdoor-renderer.safetensors")),
];

/// The kind of file that COLoR and the sketching model share. The second has `sketch_steps`.
pub(super) const LAYOUT_KIND: &str = "layout model";
