//! The operations on tensors. Each checks the shapes that its kernel relies on to stay in bounds.

mod basic;
mod conv;
mod custom;
mod image;
mod indexed;
mod loss;
mod norm;
mod planes;
mod stencil;

pub use indexed::Groups;
pub use loss::Verdict;
pub use norm::Statistics;
