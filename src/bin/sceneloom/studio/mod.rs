//! `sceneloom studio`: a window in which the layout and the picture follow each edit.
//!
//! `widgets` turn clicks into commands, which a `session` applies to its `document`. It sends each
//! new `scene` to the `engine`, a thread that works on the `window`'s own device.

use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A graph such as "sky above sea, boat inside sea", or a file with one [default: an example]
    graph: Option<String>,
    /// The layout model: a bundled name or a file
    #[arg(long, value_name = "M", default_value = "outdoor")]
    model: PathBuf,
    /// The renderer: a bundled name or a file
    #[arg(long, value_name = "R", default_value = "outdoor")]
    renderer: PathBuf,
}

#[cfg(feature = "studio")]
mod document;
#[cfg(feature = "studio")]
mod engine;
#[cfg(feature = "studio")]
mod file;
#[cfg(feature = "studio")]
mod scene;
#[cfg(feature = "studio")]
mod session;
#[cfg(all(feature = "studio", test))]
mod tests;
#[cfg(feature = "studio")]
mod widgets;
#[cfg(feature = "studio")]
mod window;

#[cfg(feature = "studio")]
pub use window::run;

#[cfg(not(feature = "studio"))]
pub fn run(_: Arguments, _: &crate::Device) -> anyhow::Result<()> {
    anyhow::bail!(
        "this build has no studio; in a checkout, run `./dev run studio` or \
         `cargo install --path . --features studio`"
    )
}
