//! Scores of pictures.
