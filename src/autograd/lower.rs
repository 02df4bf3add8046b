//! From a tape to a plan, and on to a program.

use super::fusion::Step;
use super::tape::{Node, Op};
use super::{Precision, Tape, Target, check, fusion};
use crate::gpu::{Error, Gpu, Home, Plan, Program, Result, Slot};
use crate::kernels::conv::Pass;
use crate::kernels::{Job, Kernel, Operand, gather};

/// Control over compilation, for tests and measurements.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// What to choose kernels for.
    pub target: Target,
    /// Whether additions and activations ride on other kernels.
    pub fuse: bool,
    /// Gives every tensor its own buffer, filled with NaN and followed by a sentinel that
    /// [`Program::check_sentinels`] inspects.
    pub audit: bool,
}

impl Options {
    /// The options that [`Tape::compile`] uses.
    ///
    /// The first call for mixed precision on a device compares its tensor cores with the plain
    /// kernels. If they disagree, they are left unused.
    pub fn new(gpu: &Gpu, precision: Precision) -> Self {
        let mut device = gpu.capabilities();
        if precision == Precision::Mixed && !device.software {
            device.matrices.take_if(|_| !gpu.matrices_agree(|| check::matrices_agree(gpu)));
        }
        Self { target: Target::new(device, precision), fuse: true, audit: false }
    }
}

impl Tape {
    /// Builds the program that computes every tensor with a [port](super::Tensor::port), and has
    /// every effect, such as an optimiser's step.
    pub fn compile(&self, gpu: &Gpu, precision: Precision) -> Result<Program> {
        self.compile_with(gpu, Options::new(gpu, precision))
    }

    /// As [`compile`](Self::compile), with every choice open.
    pub fn compile_with(&self, gpu: &Gpu, options: Options) -> Result<Program> {
        let offered = gpu.capabilities().matrices;
        let planned = options.target.device.matrices;
        if planned.is_some_and(|planned| !offered.is_some_and(|offered| planned.run_on(offered))) {
            return Err(Error::invalid(
                "compile",
                "this device does not have the target's matrices",
            ));
        }
        Program::build(gpu, self.plan(options)?, options.audit)
    }

    /// The buffers and launches that the program would have. This needs no device.
    pub fn plan(&self, options: Options) -> Result<Plan> {
        let nodes = self.nodes.borrow();
        self.check()?;
        let operations = self.operations.borrow();
        let steps = fusion::schedule(&nodes, options.fuse);
        let counters = self.counters.borrow().clone();
        let mut plan = Plan { origin: self.origin, counters, ..Plan::default() };
        plan.overlaps = !options.target.device.software;
        for (node, step) in nodes.iter().zip(&steps) {
            let (words, home) = match (node.op, step) {
                (Op::Indices, _) => (node.shape.pixels().capacity(), Home::Own),
                (Op::Leaf, _) => (node.shape.words(), node.home.clone()),
                (_, Some(step)) => (step.shape.words(), step.home.clone()),
                (_, None) => (0, Home::Shared),
            };
            plan.reserve(name(node), words, home);
        }
        // Launchers multiply sizes freely, so absurd ones stop here.
        plan.check_sizes(u64::MAX)?;
        for (id, step) in steps.iter().enumerate() {
            let Some(step) = step else { continue };
            let first = plan.launches.len();
            step.kernel.launch(&mut Job {
                plan: &mut plan,
                target: &options.target,
                operations: &operations,
                inputs: &step.inputs,
                output: Operand { slot: Slot(id), shape: step.shape },
                epilogue: &step.epilogue,
            });
            plan.launches[first..].iter_mut().take(1).for_each(|launch| launch.flops = flops(step));
        }
        plan.check_counters()?;
        Ok(plan)
    }
}

/// The arithmetic of the kernels that do far more of it than they read values.
fn flops(step: &Step) -> f64 {
    let input = |index: usize| step.inputs[index].shape;
    let (pixels, terms) = match step.kernel {
        Kernel::Conv(_, Pass::Forward) => (step.shape, input(1)),
        Kernel::Conv(_, Pass::Transposed) => (input(0), input(1)),
        Kernel::Conv(_, Pass::WeightGradient) => (input(1), step.shape),
        Kernel::Gather(gather::Kernel::Scatter { .. }) => (input(0), step.shape),
        _ => return 0.0,
    };
    2.0 * pixels.pixels().capacity() as f64 * terms.words() as f64
}

fn name(node: &Node) -> String {
    let op = match node.op {
        Op::Kernel(kernel) => format!("{kernel:?}"),
        op => format!("{op:?}"),
    };
    let family = op.split(['(', ' ']).next().unwrap_or_default().to_lowercase();
    format!("the {family} tensor {}", node.shape)
}
