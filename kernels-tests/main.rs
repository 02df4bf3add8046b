//! Every kernel against a plain `f64` reference, and every gradient against finite differences.
//!
//! Each launcher in `src/kernels/` has a file of the same name here. To test a new operation, add
//! a [`Case`](harness::Case) to that file's `cases`: its inputs, the tape code and a reference.
//! The [`harness`] does the rest, and [`variants`] fails until every entry point has a case.
//!
//! `./dev test --test kernels -- --nocapture` shows how much of its tolerance each case uses.

mod harness;

mod adam;
mod channels;
mod compose;
mod conv;
mod custom;
mod elementwise;
mod epilogue;
mod gather;
mod look_up;
mod loss;
mod norm;
mod pair_mean;
mod planes;
mod resample;
mod sample;
mod source;
mod spectral;
mod stencil;
mod texels;

mod check;
mod misuse;
mod network;
mod variants;
