//! Training on several ranks.
