//! From a tape's operations to the kernels that will run.
//!
//! Operations that no result depends on are dropped. An addition, activation or gate joins the
//! epilogue of the kernel that makes its input, if nothing else reads that input. This one rule
//! fuses biases, residuals, activations, their gradients, and the accumulation of gradients.

use super::tape::{Node, Op};
use crate::gpu::Home;
use crate::kernels::{Epilogue, Kernel, Operand, Shape, elementwise};

/// The storage buffers that every device lets one shader bind.
const MAX_BINDINGS: usize = 8;

/// A kernel to run, and where its result goes.
pub(super) struct Step {
    pub kernel: Kernel,
    pub inputs: Vec<Operand>,
    pub shape: Shape,
    pub epilogue: Epilogue,
    pub home: Home,
}

impl Step {
    fn new(kernel: Kernel, inputs: Vec<Operand>, shape: Shape) -> Self {
        Self { kernel, inputs, shape, epilogue: Epilogue::default(), home: Home::Shared }
    }

    fn copy(input: Operand) -> Self {
        Self::new(Kernel::Elementwise(elementwise::Kernel::Scale(1.0)), vec![input], input.shape)
    }

    /// Whether the epilogue has a place for `node` after what it already does.
    fn accepts(&self, node: &Node) -> bool {
        let Epilogue { addends, activation, gate } = &self.epilogue;
        let in_order = match node.op {
            Op::Add => addends.len() < Epilogue::MAX_ADDENDS && activation.is_none(),
            Op::Activate(_) => activation.is_none(),
            _ => true,
        };
        let bindings = self.inputs.len() + self.epilogue.operands() + node.inputs.len();
        // After a reshape, only what is done quad by quad still lines up.
        let aligned = self.shape == node.shape || node.inputs.iter().all(|i| i.shape == node.shape);
        // A split reduction binds one buffer more.
        self.kernel.takes_epilogue()
            && gate.is_none()
            && in_order
            && aligned
            && bindings < MAX_BINDINGS
    }

    fn absorb(&mut self, node: &Node, other: Option<Operand>) {
        let other = other.map(|other| match other.shape == node.shape {
            true => Operand { shape: self.shape, ..other },
            false => other,
        });
        match node.op {
            Op::Activate(kind) => self.epilogue.activation = Some(kind),
            Op::Gate(kind) => self.epilogue.gate = other.map(|output| (kind, output)),
            _ => self.epilogue.addends.extend(other),
        }
    }
}

/// The step that makes each node, or nothing for a node that is a leaf, unused or fused away.
pub(super) fn schedule(nodes: &[Node], fuse: bool) -> Vec<Option<Step>> {
    let readers = count_readers(nodes);
    let mut steps: Vec<Option<Step>> = Vec::new();
    // Fusing delays a kernel, which must not carry it past a write to something that it reads.
    let mut last_effect = 0;
    for (id, node) in nodes.iter().enumerate() {
        let is_private = |input: &Operand| fuse && readers[input.slot.0] == 1;
        let step = match node.op {
            _ if readers[id] == 0 => None,
            Op::Leaf | Op::Indices => None,
            Op::Kernel(kernel) => Some(Step::new(kernel, node.inputs.clone(), node.shape)),
            Op::Assign => {
                let (value, home) = (node.inputs[0], nodes[node.inputs[1].slot.0].home.clone());
                match &mut steps[value.slot.0] {
                    Some(step) if is_private(&value) => {
                        step.home = home;
                        None
                    }
                    _ => Some(Step { home, ..Step::copy(value) }),
                }
            }
            Op::Add | Op::Activate(_) | Op::Gate(_) => {
                let carriers = if matches!(node.op, Op::Add) { 0..2 } else { 0..1 };
                let carrier = carriers
                    .filter(|&side| {
                        let input = &node.inputs[side];
                        let step = steps[input.slot.0].as_ref();
                        let movable = is_private(input) && input.slot.0 > last_effect;
                        movable
                            && input.shape == node.shape
                            && step.is_some_and(|s| s.accepts(node))
                    })
                    .max_by_key(|&side| node.inputs[side].slot.0);
                let taken = carrier.and_then(|side| steps[node.inputs[side].slot.0].take());
                let mut step = taken.unwrap_or_else(|| Step::copy(node.inputs[0]));
                step.absorb(node, node.inputs.get(1 - carrier.unwrap_or(0)).copied());
                Some(step)
            }
        };
        if node.op.has_effect() {
            last_effect = id;
        }
        steps.push(step.map(|step| match node.op {
            Op::Assign => step,
            _ => Step { home: node.home.clone(), ..step },
        }));
    }
    steps
}

/// How many needed operations read each node. The host counts as one, and so does an effect.
fn count_readers(nodes: &[Node]) -> Vec<usize> {
    let is_root = |node: &Node| node.op.has_effect() || matches!(node.home, Home::Own);
    let mut readers: Vec<usize> = nodes.iter().map(|node| usize::from(is_root(node))).collect();
    for (id, node) in nodes.iter().enumerate().rev() {
        if readers[id] > 0 {
            node.inputs.iter().for_each(|input| readers[input.slot.0] += 1);
        }
    }
    readers
}
