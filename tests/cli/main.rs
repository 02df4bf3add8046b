//! The command line and the library behind it, as a user meets them.
//!
//! Every convolution shape is a pipeline to compile, which is slow on a software driver. So nearly
//! all tests use the two tiny recipes in `tests/fixtures`, or the models made by them.

mod adapt;
mod bad_input;
mod baselines;
#[path = "../common/mod.rs"]
mod common;
mod desk;
mod downloads;
mod exports;
mod faults;
mod file_format;
mod generate;
#[path = "../common/hub.rs"]
mod hub;
mod inspect;
mod metrics;
mod overwriting;
mod parallel;
mod program;
mod real_data;
mod render;
mod reports;
mod resume;
mod right_data;
mod sketch;
mod spade;
mod spade_training;
mod steering;
mod stopping;
mod tracer;
mod train;
mod typing;
