//! Scene graphs to layouts and pictures, on a small WGSL engine.

pub mod autograd;
pub mod gpu;
mod kernels;
pub mod nn;
