//! Arithmetic, activations and reshaping.

use std::ops::{Add, Mul};

use crate::autograd::tape::Op;
use crate::autograd::{Activation, Shape, Tensor};
use crate::gpu::Home;
use crate::kernels::{Broadcast, Kernel, channels, elementwise};

impl Tensor<'_> {
    /// Applies a non-linearity to every value.
    pub fn activate(self, activation: Activation) -> Self {
        self.tape.push(Op::Activate(activation), &[self], self.shape(), Home::Shared)
    }

    /// max(0, x)
    pub fn relu(self) -> Self {
        self.activate(Activation::Relu)
    }

    /// max(0.2 x, x)
    pub fn leaky_relu(self) -> Self {
        self.activate(Activation::LeakyRelu)
    }

    /// 1 / (1 + exp(-x))
    pub fn sigmoid(self) -> Self {
        self.activate(Activation::Sigmoid)
    }

    /// The hyperbolic tangent.
    pub fn tanh(self) -> Self {
        self.activate(Activation::Tanh)
    }

    /// e to the power of each value.
    pub fn exp(self) -> Self {
        self.tape.kernel(Kernel::Elementwise(elementwise::Kernel::Exp), &[self], self.shape())
    }

    /// A copy that no gradient passes through.
    pub fn detach(self) -> Self {
        self.tape.kernel(Kernel::Elementwise(elementwise::Kernel::Copy), &[self], self.shape())
    }

    /// Each pixel's channels, then those of the same pixel of `other`.
    pub fn join(self, other: Self) -> Self {
        let (first, second) = (self.shape(), other.shape());
        self.require(first.with_channels(1) == second.with_channels(1), "join", || {
            format!("another with the same rows and sides, not {second}")
        });
        let shape = first.with_channels(first.channels.saturating_add(second.channels));
        self.tape.kernel(Kernel::Channels(channels::Kernel::Join), &[self, other], shape)
    }

    /// Regroups each row's values, at no cost. Neither shape may have padding.
    pub fn reshape(self, height: usize, width: usize, channels: usize) -> Self {
        let (old, new) = (self.shape(), Shape::new(self.shape().rows, height, width, channels));
        let unpadded = old.channels.is_multiple_of(4) && channels.is_multiple_of(4);
        self.require(unpadded && old.row_quads() == new.row_quads(), "reshape", || {
            format!("as many values as {new}, and channels in multiples of 4")
        });
        self.viewed_as(new)
    }

    /// Makes each row one vector.
    pub fn flatten(self) -> Self {
        self.reshape(1, 1, self.shape().row_pixels().saturating_mul(self.shape().channels))
    }

    /// Has each run store `value` in this tensor, which must be the only one to read it afterwards.
    pub(crate) fn assign(self, value: Self) {
        self.require(self.shape() == value.shape(), "assign", || "a value of that shape".into());
        self.tape.push(Op::Assign, &[value, self], self.shape(), Home::Shared);
    }

    /// This tensor, for a kernel that also writes `written`: a copy if the two share a buffer,
    /// since a dispatch cannot bind one buffer both read-only and writable.
    pub(crate) fn apart_from(self, written: Self) -> Self {
        let home = |tensor: Self| tensor.tape.nodes.borrow()[tensor.id()].home.clone();
        let shares = match (home(self), home(written)) {
            (Home::Stored(read, _), Home::Stored(written, _)) => {
                read.identity() == written.identity()
            }
            _ => self.id() == written.id(),
        };
        if shares { self.scaled(1.0) } else { self }
    }

    pub(super) fn require_alike(self, other: Self, operation: &'static str) {
        self.require(self.shape() == other.shape(), operation, || {
            format!("another of that shape, not {}", other.shape())
        });
    }

    fn scaled(self, scale: f32) -> Self {
        let kernel = Kernel::Elementwise(elementwise::Kernel::Scale(scale));
        self.tape.kernel(kernel, &[self], self.shape())
    }

    /// Busy work for measuring the device's peak rate, and its arithmetic for each value.
    pub fn fma_ceiling(self, rounds: usize) -> (Self, usize) {
        let kernel = Kernel::Elementwise(elementwise::Kernel::FmaCeiling { rounds });
        (self.tape.kernel(kernel, &[self], self.shape()), rounds * elementwise::FLOPS_PER_ROUND)
    }
}

/// The right side has the left's shape, or is one vector, one vector for each row, or one image.
impl Add for Tensor<'_> {
    type Output = Self;

    fn add(self, addend: Self) -> Self {
        self.require(Broadcast::between(addend.shape(), self.shape()).is_some(), "add", || {
            format!("an addend that can be broadcast to it, not {}", addend.shape())
        });
        self.tape.push(Op::Add, &[self, addend], self.shape(), Home::Shared)
    }
}

/// Value by value, for two tensors of one shape.
impl Mul for Tensor<'_> {
    type Output = Self;

    fn mul(self, factor: Self) -> Self {
        self.require_alike(factor, "multiply");
        let kernel = Kernel::Elementwise(elementwise::Kernel::Product);
        self.tape.kernel(kernel, &[self, factor], self.shape())
    }
}

impl Mul<f32> for Tensor<'_> {
    type Output = Self;

    fn mul(self, scale: f32) -> Self {
        if scale == 1.0 { self } else { self.scaled(scale) }
    }
}
