//! Training through faults.
