//! Layers, their weights, and the optimiser.
//!
//! A network is a function of a [`Scope`]. Each layer asks the scope for its weights by name, and
//! reads its input's width off the tensor, so there is no constructor to keep in step with it.
//!
//! ```
//! use sceneloom::autograd::{Precision, Shape, Tape};
//! use sceneloom::gpu::Gpu;
//! use sceneloom::nn::{Adam, AdamSettings, Mode, Weights};
//!
//! let (tape, weights) = (Tape::new(), Weights::random(0));
//! let x = tape.constant(Shape::vectors(4, 2), &[0., 0., 0., 1., 1., 0., 1., 1.]);
//! let xor = tape.constant(Shape::vectors(4, 1), &[0., 1., 1., 0.]);
//!
//! let net = weights.scope(&tape, Mode::Training);
//! let hidden = net.at("hidden").dense(x, 16).relu();
//! let loss = net.at("output").dense(hidden, 1).l1_loss(xor);
//! let learning_rate = tape.constant(Shape::scalar(), &[0.01]);
//! Adam::minimize(&net, loss, learning_rate, AdamSettings::default());
//!
//! let loss = loss.port();
//! let mut program = tape.compile(&Gpu::new()?, Precision::Full)?;
//! (0..300).try_for_each(|_| program.run())?;
//! assert!(program.read(loss)?[0] < 0.1);
//! # Ok::<(), sceneloom::gpu::Error>(())
//! ```

mod adam;
mod array;
mod inputs;
mod layers;
mod runner;
mod scope;
mod weights;

pub use adam::{Adam, AdamSettings};
pub use array::Array;
#[doc(hidden)]
pub use inputs::Batch;
pub(crate) use inputs::{Inputs, words};
pub(crate) use runner::Runner;
pub use scope::{Init, Mode, Scope};
pub use weights::Weights;

pub use crate::weights::{FileError, WeightFile};
