//! Operations that users write.

use crate::autograd::{Operation, Shape, Tape, Tensor};
use crate::kernels::Kernel;
use crate::kernels::custom::Call;

impl Tape {
    /// Applies an operation of your own, whose output is to have this `shape`.
    pub fn apply<'t>(
        &'t self,
        operation: &Operation,
        inputs: &[Tensor<'t>],
        shape: Shape,
    ) -> Tensor<'t> {
        let needed = operation.gradients.len();
        if inputs.len() != needed {
            self.refuse(operation.name, format!("it needs {needed} inputs, not {}", inputs.len()));
        }
        let call = {
            let mut operations = self.operations.borrow_mut();
            operations.push(operation.clone());
            Call { operation: operations.len() - 1, gradient: None }
        };
        self.kernel(Kernel::Custom(call), inputs, shape)
    }
}
