use super::{Epilogue, Operation, Shape, Target};
use crate::gpu::{Home, Launch, Plan, Slot};

/// A tensor, as a launcher sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand {
    pub slot: Slot,
    pub shape: Shape,
}

/// One kernel to launch. The tape has already checked that the shapes suit it.
pub(crate) struct Job<'a> {
    pub plan: &'a mut Plan,
    pub target: &'a Target,
    /// The tape's custom operations.
    pub operations: &'a [Operation],
    pub inputs: &'a [Operand],
    pub output: Operand,
    pub epilogue: &'a Epilogue,
}

impl Job<'_> {
    pub(super) fn input(&self, index: usize) -> Shape {
        self.inputs[index].shape
    }

    /// A launch with the inputs bound to `names`, in order, and the output and epilogue attached.
    pub(super) fn launch(
        &self,
        shader: &'static str,
        entry: &'static str,
        names: &[&'static str],
    ) -> Launch {
        let mut launch = self.epilogue.attach(Launch::new(shader, entry), self.output);
        launch.label = format!("{} -> {}", self.input(0), self.output.shape);
        names
            .iter()
            .zip(self.inputs)
            .fold(launch, |launch, (name, input)| launch.bind(*name, input.slot))
    }

    /// Adds a launch that has one invocation for each quad of the output.
    pub(super) fn push_per_quad(&mut self, launch: Launch) {
        self.push(launch.for_each(self.output.shape.quads()));
    }

    pub(super) fn push(&mut self, launch: Launch) {
        self.plan.launches.push(launch);
    }

    /// Memory for passing partial results between this job's launches.
    pub(super) fn scratch(&mut self, shape: Shape) -> Operand {
        let name = format!("partial sums {shape}");
        Operand { slot: self.plan.reserve(name, shape.words(), Home::Shared), shape }
    }
}
