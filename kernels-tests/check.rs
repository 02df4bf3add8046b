//! The checks by which users prove their own devices.

use sceneloom::check::{Verdict, checks};

use crate::harness::gpu;
use crate::variants::assert_all_reached;

#[test]
fn they_pass_and_leave_no_kernel_out() {
    let checks: Vec<_> = checks(gpu()).collect();
    let has_matrices = gpu().capabilities().matrices.is_some();
    for check in &checks {
        let is_excused = check.verdict == Verdict::NotOffered && !has_matrices;
        assert!(check.verdict == Verdict::Right || is_excused, "{}: {}", check.name, check.verdict);
    }
    // Which convolutions run depends on the device, and all are compared with each other. The
    // ceiling only serves the benchmarks.
    let is_excused = |shader: &str| shader.starts_with("conv_") || shader == "fma_ceiling";
    assert_all_reached(checks.iter().flat_map(|check| &check.variants), is_excused);
}
