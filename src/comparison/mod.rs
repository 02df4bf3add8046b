//! COLoR beside its baselines and ablations, as in the paper's table.
//!
//! A [`Table`] scores a model for each of the [`ROWS`].

mod figure;
mod rows;
mod table;

pub use figure::side_by_side;
pub use rows::{Painted, ROWS, Row, Source};
pub use table::{Scores, Table};
