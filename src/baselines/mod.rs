//! The two models that COLoR is compared with: SG2Im and Grid2Im.
