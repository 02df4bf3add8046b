//! COLoR beside its baselines and ablations, as in the paper's table.
//!
//! A [`Contender`] is a model of either kind. A [`Table`] scores one for each of the [`ROWS`].

mod contender;
mod figure;
mod rows;
mod table;

pub use contender::{Contender, Draw};
pub use figure::side_by_side;
pub use rows::{Painted, ROWS, Row, Source};
pub use table::{Scores, Table};
