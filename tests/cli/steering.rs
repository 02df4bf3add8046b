//! Pinning, keeping and editing layouts.
