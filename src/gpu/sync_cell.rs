use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// A `RefCell` that threads can share. Nothing kept in one is left half changed by a panic, so it
/// is never poisoned.
#[derive(Default)]
pub(crate) struct SyncCell<T>(RwLock<T>);

impl<T> SyncCell<T> {
    pub fn new(value: T) -> Self {
        Self(RwLock::new(value))
    }

    pub fn borrow(&self) -> RwLockReadGuard<'_, T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn borrow_mut(&self) -> RwLockWriteGuard<'_, T> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}
