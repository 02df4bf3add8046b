//! Memory that outlives programs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Error, Gpu, Result};

/// The offset alignment that every device accepts, in words.
const ALIGNMENT: usize = 64;

/// A run of `f32` that programs share, such as a network's weights. Clones are the same memory.
///
/// It stays on the host, where it can grow, until the first program that uses it is built.
#[derive(Clone, Default)]
pub struct Storage(Arc<Mutex<Place>>);

enum Place {
    Host(Vec<f32>),
    Device(Gpu, wgpu::Buffer),
}

impl Default for Place {
    fn default() -> Self {
        Self::Host(Vec::new())
    }
}

impl Storage {
    /// A storage that starts with these values, followed by zeros up to a bindable offset.
    pub fn new(mut values: Vec<f32>) -> Self {
        values.resize(values.len().next_multiple_of(ALIGNMENT), 0.0);
        Self(Arc::new(Mutex::new(Place::Host(values))))
    }

    /// Adds values at a bindable offset, which it returns.
    pub(crate) fn append(&self, more: &[f32]) -> Result<usize> {
        let Place::Host(values) = &mut *self.place() else {
            return Err(Error::invalid("storage", "it cannot grow once a program uses it"));
        };
        let offset = values.len();
        values.extend_from_slice(more);
        values.resize(values.len().next_multiple_of(ALIGNMENT), 0.0);
        Ok(offset)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// How many values it holds.
    pub fn words(&self) -> usize {
        match &*self.place() {
            Place::Host(values) => values.len(),
            Place::Device(_, buffer) => buffer.size() as usize / 4,
        }
    }

    /// Its values, once the work submitted so far is done.
    pub fn read(&self) -> Result<Vec<f32>> {
        match &*self.place() {
            Place::Host(values) => Ok(values.clone()),
            Place::Device(gpu, buffer) => gpu.download(buffer, 0, buffer.size()),
        }
    }

    /// Replaces its first values, for the runs that follow.
    pub(crate) fn overwrite(&self, new: &[f32]) {
        match &mut *self.place() {
            Place::Host(values) => values[..new.len()].copy_from_slice(new),
            Place::Device(gpu, buffer) => {
                gpu.0.queue.write_buffer(buffer, 0, bytemuck::cast_slice(new))
            }
        }
    }

    /// Its buffer on `gpu`, to which the first call moves it.
    pub(super) fn buffer(&self, gpu: &Gpu) -> Result<wgpu::Buffer> {
        let mut place = self.place();
        match &*place {
            Place::Device(owner, buffer) if Arc::ptr_eq(&owner.0, &gpu.0) => Ok(buffer.clone()),
            Place::Device(..) => Err(Error::invalid("storage", "it lives on another device")),
            Place::Host(values) => {
                let buffer = gpu.checked(|| Ok(gpu.storage_buffer(4 * values.len() as u64)))?;
                gpu.0.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(values));
                *place = Place::Device(gpu.clone(), buffer.clone());
                Ok(buffer)
            }
        }
    }

    fn place(&self) -> MutexGuard<'_, Place> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
