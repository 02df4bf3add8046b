//! Tensors, and the tape that turns them into a program.
//!
//! Model code reads as eager tensor code, but computes nothing: each call adds an operation to a
//! [`Tape`]. [`Tape::gradients`] adds the backward pass as more operations, and [`Tape::compile`]
//! drops what is unused, fuses what it can, and gives a [`Program`](crate::gpu::Program).
//!
//! Operations do not return a `Result`. The tape keeps the first mistake, and `compile` reports it.
//!
//! ```
//! use sceneloom::autograd::{Precision, Shape, Tape};
//! use sceneloom::gpu::Gpu;
//!
//! let tape = Tape::new();
//! let x = tape.input(Shape::vectors(1, 3));
//! let (input, output) = (x.port(), (x.relu() * 2.0).port());
//!
//! let mut program = tape.compile(&Gpu::new()?, Precision::Full)?;
//! program.write(input, &[-1.0, 0.5, 2.0])?;
//! program.run()?;
//! assert_eq!(program.read(output)?, [0.0, 1.0, 4.0]);
//! # Ok::<(), sceneloom::gpu::Error>(())
//! ```

mod check;
mod fusion;
mod gradient;
mod lower;
mod ops;
mod port;
mod tape;
mod texels;

pub use check::{FamilyCheck, check_families};
pub use lower::Options;
pub use ops::{Groups, Statistics, Verdict};
pub use port::{IndexPort, Port, Reading};
pub use tape::{Indices, Tape, Tensor};
pub use texels::TexelPort;

pub use crate::kernels::{
    Activation, Convolution, Family, Operation, Pooling, Precision, Shape, Target,
};
