//! No indices and no values make a kernel reach outside its tensors.

use crate::harness::check_bounds;
use crate::variants::cases;

#[test]
fn every_operation_that_indices_steer_stays_in_bounds() {
    cases().for_each(check_bounds);
}
