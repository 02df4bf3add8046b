//! Training SPADE as published.
