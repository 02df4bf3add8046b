//! The pretrained networks that picture metrics look through.

mod alexnet;
mod inception;
mod inception_network;
mod lpips;
mod runner;
mod state_dict;

pub use inception::Inception;
pub use lpips::Lpips;
