//! Training full-size SPADE.
