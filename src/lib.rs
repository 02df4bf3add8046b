//! Scene graphs to layouts and pictures, on a small WGSL engine.
