//! A model of any family that has a given role.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use super::{Architecture, DrawLayouts, Model, PaintLayouts};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::scene::Vocabulary;

/// A network that turns scene graphs into layouts.
pub type LayoutModel = Model<AnyArchitecture<dyn DrawLayouts>>;
/// A network that paints layouts.
pub type Renderer = Model<AnyArchitecture<dyn PaintLayouts>>;

/// An architecture whose models can run.
pub trait Family: Architecture + Debug + 'static {
    /// [`DrawLayouts`] or [`PaintLayouts`].
    type Role: ?Sized + 'static;
    /// Whether it is a layout model with pictures of its own. That runs as published: with one try,
    /// at its own size, and without steering.
    const PAINTS_ITSELF: bool = false;

    /// Prepares a valid model to run on `gpu`.
    fn load(gpu: &Gpu, model: Model<Self>) -> Result<Box<Self::Role>>;

    /// Whether what it makes depends on the key.
    fn has_noise(&self) -> bool {
        true
    }
}

/// The architecture of some [`Family`] with that role.
pub struct AnyArchitecture<Role: ?Sized + 'static>(Arc<dyn Erased<Role>>);

/// [`Family`], as far as a trait object can have it.
trait Erased<Role: ?Sized>: Any + Debug + Send + Sync {
    fn size(&self) -> usize;
    fn paints_itself(&self) -> bool;
    fn has_noise(&self) -> bool;
    fn load(&self, gpu: &Gpu, model: Model<()>) -> Result<Box<Role>>;
    fn to_bytes(&self, model: Model<()>) -> Result<Vec<u8>>;
}

impl<A: Family> Erased<A::Role> for A {
    fn size(&self) -> usize {
        Architecture::size(self)
    }

    fn paints_itself(&self) -> bool {
        A::PAINTS_ITSELF
    }

    fn has_noise(&self) -> bool {
        Family::has_noise(self)
    }

    fn load(&self, gpu: &Gpu, model: Model<()>) -> Result<Box<A::Role>> {
        self.validate()?;
        <A as Family>::load(gpu, model.with(self.clone()))
    }

    fn to_bytes(&self, model: Model<()>) -> Result<Vec<u8>> {
        model.with(self.clone()).to_bytes()
    }
}

impl<Role: ?Sized> AnyArchitecture<Role> {
    /// The side of what it makes.
    pub fn size(&self) -> usize {
        self.0.size()
    }

    /// See [`Family::PAINTS_ITSELF`].
    pub fn paints_itself(&self) -> bool {
        self.0.paints_itself()
    }

    /// Whether what it makes depends on the key.
    pub fn has_noise(&self) -> bool {
        self.0.has_noise()
    }

    /// Its settings, if it is of that family.
    pub fn get<A: Family<Role = Role>>(&self) -> Option<&A> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

impl<Role: ?Sized> Model<AnyArchitecture<Role>> {
    /// The classes that it knows.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    pub(super) fn load(self, gpu: &Gpu) -> Result<Box<Role>> {
        self.architecture.clone().0.load(gpu, self.with(()))
    }

    pub(crate) fn family_bytes(&self) -> Result<Vec<u8>> {
        self.architecture.0.to_bytes(self.clone().with(()))
    }
}

impl<A: Family> From<Model<A>> for Model<AnyArchitecture<A::Role>> {
    fn from(model: Model<A>) -> Self {
        let architecture = AnyArchitecture(Arc::new(model.architecture.clone()));
        model.with(architecture)
    }
}

impl<Role: ?Sized> Clone for AnyArchitecture<Role> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<Role: ?Sized> Debug for AnyArchitecture<Role> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}
