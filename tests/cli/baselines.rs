//! SG2Im and Grid2Im.
