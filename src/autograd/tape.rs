//! The record of a computation, and handles to its values.

use crate::gpu::{Error, Extent, Home, Origin, Slot, Storage, SyncCell, check_buffer, wgpu};
use crate::kernels::{Activation, Kernel, Operand, Operation, Shape, elementwise};

/// A list of operations, in the order that they will run.
#[derive(Default)]
pub struct Tape {
    pub(super) origin: Origin,
    /// A node's number is also its slot in the plan.
    pub(super) nodes: SyncCell<Vec<Node>>,
    pub(super) counters: SyncCell<Vec<usize>>,
    pub(super) operations: SyncCell<Vec<Operation>>,
    pub(super) mistake: SyncCell<Option<Error>>,
}

#[derive(Clone)]
pub(super) struct Node {
    pub op: Op,
    pub inputs: Vec<Operand>,
    pub shape: Shape,
    pub home: Home,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Op {
    /// Values that come from the host or a storage.
    Leaf,
    /// Integers from the host: one word for each pixel.
    Indices,
    /// The second input may be broadcast to the first.
    Add,
    Activate(Activation),
    /// A gradient, times the slope of the activation that gave the second input.
    Gate(Activation),
    /// Puts the first input in the second's memory.
    Assign,
    Kernel(Kernel),
}

impl Op {
    pub fn has_effect(self) -> bool {
        match self {
            Self::Assign => true,
            Self::Kernel(kernel) => kernel.has_effect(),
            Self::Leaf | Self::Indices | Self::Add | Self::Activate(_) | Self::Gate(_) => false,
        }
    }
}

/// A value on a tape.
#[derive(Clone, Copy)]
pub struct Tensor<'t> {
    pub(super) tape: &'t Tape,
    pub(super) operand: Operand,
}

/// Integers that the host writes before a run: one for each pixel of a one-channel shape.
/// Kernels clamp them, so a wrong one never reaches outside a tensor.
#[derive(Clone, Copy)]
pub struct Indices<'t>(pub(super) Tensor<'t>);

impl Tape {
    /// An empty tape.
    pub fn new() -> Self {
        Self::default()
    }

    /// A number of rows that [`set_rows`](crate::gpu::Program::set_rows) can change between runs.
    pub fn rows(&self, capacity: usize) -> Extent {
        let mut counters = self.counters.borrow_mut();
        counters.push(capacity);
        Extent::counted(self.origin, counters.len() - 1, capacity)
    }

    /// A tensor that the host writes through its [port](Tensor::port).
    pub fn input(&self, shape: Shape) -> Tensor<'_> {
        self.push(Op::Leaf, &[], shape, Home::Own)
    }

    /// `height` x `width` integers for each row, which the host writes through their
    /// [port](Indices::port).
    pub fn indices(&self, rows: impl Into<Extent>, height: usize, width: usize) -> Indices<'_> {
        Indices(self.push(Op::Indices, &[], Shape::new(rows, height, width, 1), Home::Own))
    }

    /// A tensor with fixed values.
    pub fn constant(&self, shape: Shape, values: &[f32]) -> Tensor<'_> {
        if values.len() != shape.values().capacity() || values.is_empty() {
            self.refuse("constant", format!("{} values do not fill {shape}", values.len()));
            return self.input(shape);
        }
        self.stored(&Storage::new(shape.pad(values)), 0, shape)
    }

    /// One fixed number, such as a learning rate.
    pub fn scalar(&self, value: f32) -> Tensor<'_> {
        self.constant(Shape::scalar(), &[value])
    }

    /// A tensor that is a host's buffer, as it is when each run starts. Nothing is copied, unless
    /// the channels have padding, whose values then do not matter.
    ///
    /// The buffer needs `STORAGE` usage, must be on the program's device, and holds `f32` in the
    /// order of the shape's dimensions, with each pixel's channels padded to a multiple of 4.
    pub fn wrap(&self, buffer: &wgpu::Buffer, shape: Shape) -> Tensor<'_> {
        let bytes = (shape.words() as u64).saturating_mul(4);
        if let Err(mistake) = check_buffer("wrap", buffer, wgpu::BufferUsages::STORAGE, bytes) {
            self.fail(mistake);
        }
        // One storage for each buffer lets a program see which of its tensors share memory.
        let known = self.nodes.borrow().iter().find_map(|node| match &node.home {
            Home::Stored(storage, _) if storage.borrows(buffer) => Some(storage.clone()),
            _ => None,
        });
        let tensor = self.stored(&known.unwrap_or_else(|| Storage::borrowed(buffer)), 0, shape);
        // Kernels rely on zeros in the padding, and a copy puts them there.
        let copy = Kernel::Elementwise(elementwise::Kernel::Scale(1.0));
        if shape.channels.is_multiple_of(4) { tensor } else { self.kernel(copy, &[tensor], shape) }
    }

    /// The tensor that lies in `storage` from word `offset` on.
    pub(crate) fn stored(&self, storage: &Storage, offset: usize, shape: Shape) -> Tensor<'_> {
        if offset.saturating_add(shape.words()) > storage.words() {
            self.refuse("storage", format!("it does not hold {shape} at {offset}"));
        }
        self.push(Op::Leaf, &[], shape, Home::Stored(storage.clone(), offset))
    }

    /// Notes a mistake, for `compile` to report.
    pub(crate) fn fail(&self, mistake: Error) {
        self.mistake.borrow_mut().get_or_insert(mistake);
    }

    /// Fails with the first mistake, if there was one.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.mistake.borrow().clone().map_or(Ok(()), Err)
    }

    pub(crate) fn refuse(&self, operation: &'static str, problem: String) {
        self.fail(Error::invalid(operation, problem));
    }

    /// Adds a kernel whose shapes the caller has checked.
    pub(crate) fn kernel<'t>(
        &'t self,
        kernel: Kernel,
        inputs: &[Tensor<'t>],
        shape: Shape,
    ) -> Tensor<'t> {
        self.push(Op::Kernel(kernel), inputs, shape, Home::Shared)
    }

    pub(super) fn push<'t>(
        &'t self,
        op: Op,
        inputs: &[Tensor<'t>],
        shape: Shape,
        home: Home,
    ) -> Tensor<'t> {
        if shape.dimensions().contains(&0) {
            self.refuse("tensor", format!("{shape} has an empty dimension"));
        }
        if !shape.rows.suits(self.origin) {
            self.refuse("tensor", format!("the rows of {shape} come from another tape"));
        }
        let own = |input: &&Tensor| std::ptr::eq(input.tape, self);
        let operands: Vec<Operand> = inputs.iter().filter(own).map(|input| input.operand).collect();
        if operands.len() < inputs.len() {
            self.refuse("tensor", "an operand comes from another tape".into());
        }
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(Node { op, inputs: operands, shape, home });
        self.tensor(nodes.len() - 1, shape)
    }

    pub(super) fn tensor(&self, id: usize, shape: Shape) -> Tensor<'_> {
        Tensor { tape: self, operand: Operand { slot: Slot(id), shape } }
    }
}

impl<'t> Tensor<'t> {
    /// Its dimensions.
    pub fn shape(self) -> Shape {
        self.operand.shape
    }

    /// The tape that it is on.
    pub fn tape(self) -> &'t Tape {
        self.tape
    }

    pub(super) fn id(self) -> usize {
        self.operand.slot.0
    }

    /// The same memory under a shape of the same size.
    pub(super) fn viewed_as(self, shape: Shape) -> Self {
        Self { operand: Operand { shape, ..self.operand }, ..self }
    }

    /// Notes a mistake unless `holds`. The operation is recorded either way, and never runs.
    pub(super) fn require(
        self,
        holds: bool,
        operation: &'static str,
        need: impl FnOnce() -> String,
    ) {
        if !holds {
            self.tape.refuse(operation, format!("on {}, it needs {}", self.shape(), need()));
        }
    }
}

impl Indices<'_> {
    /// Their dimensions, with one channel.
    pub fn shape(self) -> Shape {
        self.0.shape()
    }
}
