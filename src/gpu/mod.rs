//! The device, its buffers, shaders and programs. No other module calls wgpu.
//!
//! Work reaches the device as a [`Plan`], which is plain data: buffers to come, and the kernel
//! launches that use them. A [`Program`] is a plan with every pipeline, buffer and bind group
//! made, ready to be replayed.

mod adapter;
mod device;
mod error;
mod export;
mod extent;
mod fault;
mod held;
mod memory;
mod pipeline;
mod plan;
mod program;
mod reflect;
mod replay;
mod schedule;
mod shader;
mod storage;
mod sync_cell;
mod tally;
mod timing;
mod transfer;
mod visible;
mod wide;

pub use adapter::{AdapterSummary, adapters};
pub use device::{Capabilities, Gpu, Matrices};
pub use error::{Error, Result};
pub(crate) use export::check_buffer;
pub use extent::Extent;
pub use plan::Plan;
pub(crate) use plan::{Home, Launch, Origin, Slot};
pub use program::Program;
pub(crate) use replay::DISCRETE_FLOPS;
pub use shader::Variant;
pub use storage::Storage;
pub(crate) use storage::zeros;
pub(crate) use sync_cell::SyncCell;
pub use timing::KernelTime;
pub(crate) use transfer::{Download, Span};
/// The version of wgpu that a host must use to share its device.
pub use wgpu;
