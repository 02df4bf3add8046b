//! The engine as a guest in another wgpu program, through the public interface alone.

mod host;

mod buffers;
mod encoding;
mod faults;
mod models;
mod textures;
