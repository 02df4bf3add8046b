//! Memory that outlives programs.

use std::sync::Arc;

use super::{Error, Gpu, Result, Span, SyncCell};

/// The offset alignment that every device accepts, in words.
const ALIGNMENT: usize = 64;

/// A run of `f32` that programs share, such as a network's weights. Clones are the same memory.
///
/// It stays on the host, where it can grow, until the first program that uses it is built.
#[derive(Clone, Default)]
pub struct Storage(Arc<SyncCell<Place>>);

enum Place {
    Host(Vec<f32>),
    Device(Gpu, wgpu::Buffer),
    /// A host program's buffer.
    Borrowed(wgpu::Buffer),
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
        Self(Arc::new(SyncCell::new(Place::Host(values))))
    }

    /// A storage of zeros, as large as this one.
    pub(crate) fn zeros_like(&self) -> Result<Self> {
        zeros(self.words()).map(Self::new)
    }

    pub(crate) fn borrowed(buffer: &wgpu::Buffer) -> Self {
        Self(Arc::new(SyncCell::new(Place::Borrowed(buffer.clone()))))
    }

    pub(crate) fn borrows(&self, buffer: &wgpu::Buffer) -> bool {
        matches!(&*self.0.borrow(), Place::Borrowed(own) if own == buffer)
    }

    /// Adds values at a bindable offset, which it returns.
    pub(crate) fn append(&self, more: &[f32]) -> Result<usize> {
        let Place::Host(values) = &mut *self.0.borrow_mut() else {
            return Err(Error::invalid("storage", "it cannot grow once a program uses it"));
        };
        let offset = values.len();
        let room = more.len().next_multiple_of(ALIGNMENT);
        let reserved = values.try_reserve(room).or_else(|_| values.try_reserve_exact(room));
        reserved.map_err(|_| no_room(offset + room))?;
        values.extend_from_slice(more);
        values.resize(values.len().next_multiple_of(ALIGNMENT), 0.0);
        Ok(offset)
    }

    /// How many values it holds.
    pub fn words(&self) -> usize {
        match &*self.0.borrow() {
            Place::Host(values) => values.len(),
            Place::Device(_, buffer) | Place::Borrowed(buffer) => buffer.size() as usize / 4,
        }
    }

    /// Its values, once the work submitted so far is done.
    pub fn read(&self) -> Result<Vec<f32>> {
        match &*self.0.borrow() {
            Place::Host(values) => {
                let mut copy = zeros(values.len())?;
                copy.copy_from_slice(values);
                Ok(copy)
            }
            Place::Device(gpu, buffer) => gpu.download(&Span::whole(buffer.clone())),
            Place::Borrowed(_) => Err(Error::invalid("storage", "it is a host's buffer")),
        }
    }

    /// Replaces its first values, for the runs that follow.
    pub(crate) fn overwrite(&self, new: &[f32]) {
        match &mut *self.0.borrow_mut() {
            Place::Host(values) => values[..new.len()].copy_from_slice(new),
            Place::Device(gpu, buffer) => {
                if let Err(error) = gpu.upload(buffer, 0, bytemuck::cast_slice(new)) {
                    gpu.0.fault.get_or_init(|| error);
                }
            }
            Place::Borrowed(_) => {}
        }
    }

    /// A number that its clones share, and no other storage has while it lives.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// The size of the buffer that it needs, if it has none yet.
    pub(super) fn bytes_to_place(&self) -> Option<u64> {
        match &*self.0.borrow() {
            Place::Host(values) => Some(4 * values.len() as u64),
            _ => None,
        }
    }

    /// Its buffer on `gpu`, to which the first call moves it.
    pub(super) fn buffer(&self, gpu: &Gpu) -> Result<wgpu::Buffer> {
        let mut place = self.0.borrow_mut();
        match &*place {
            Place::Device(owner, buffer) if Arc::ptr_eq(&owner.0, &gpu.0) => Ok(buffer.clone()),
            Place::Borrowed(buffer) => Ok(buffer.clone()),
            Place::Device(..) => Err(Error::invalid("storage", "it lives on another device")),
            Place::Host(values) => {
                let buffer = gpu.storage_buffer(4 * values.len() as u64)?;
                gpu.upload(&buffer, 0, bytemuck::cast_slice(values))?;
                *place = Place::Device(gpu.clone(), buffer.clone());
                Ok(buffer)
            }
        }
    }
}

/// As `vec!`, which would end the process if the host had no room.
pub(crate) fn zeros(words: usize) -> Result<Vec<f32>> {
    bytemuck::try_zeroed_vec(words).map_err(|()| no_room(words))
}

fn no_room(words: usize) -> Error {
    let mib = words >> 18;
    Error::invalid("weights", format!("this machine has no {mib} MiB free; use a smaller network"))
}
