//! A renderer of either kind.

use std::path::Path;

use super::model::{kind_of, read_model};
use super::{
    Architecture, HoldOut, Model, RendererArchitecture, RendererModel, SpadeArchitecture,
    SpadeModel,
};
use crate::error::Result;
use crate::scene::Vocabulary;

/// A network that paints layouts.
#[derive(Clone, Debug, PartialEq)]
pub enum Renderer {
    /// Our own small kind.
    Small(RendererModel),
    /// A full-size SPADE generator.
    Spade(SpadeModel),
}

impl Renderer {
    /// The bundled renderer of that name, or else the one in that file.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        let bytes = read_model::<RendererArchitecture>(name.as_ref())?;
        match kind_of(&bytes).as_deref() {
            Some(SpadeArchitecture::KIND) => Model::from_bytes(&bytes, name).map(Self::Spade),
            _ => Model::from_bytes(&bytes, name).map(Self::Small),
        }
    }

    /// The classes that it knows.
    pub fn vocabulary(&self) -> &Vocabulary {
        match self {
            Self::Small(model) => &model.vocabulary,
            Self::Spade(model) => &model.vocabulary,
        }
    }

    /// What its training held out.
    pub fn held_out(&self) -> Option<&HoldOut> {
        match self {
            Self::Small(model) => model.held_out.as_ref(),
            Self::Spade(model) => model.held_out.as_ref(),
        }
    }

    /// Whether its picture of a layout depends on the key.
    pub fn has_styles(&self) -> bool {
        !matches!(self, Self::Spade(model) if model.architecture.style == 0)
    }
}

impl From<RendererModel> for Renderer {
    fn from(model: RendererModel) -> Self {
        Self::Small(model)
    }
}

impl From<SpadeModel> for Renderer {
    fn from(model: SpadeModel) -> Self {
        Self::Spade(model)
    }
}
