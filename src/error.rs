use std::path::{Path, PathBuf};

/// Anything that can go wrong in the library. Each message is complete by itself.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The engine or the device failed.
    #[error(transparent)]
    Engine(#[from] crate::gpu::Error),
    /// A graph or a vocabulary is wrong.
    #[error(transparent)]
    Scene(#[from] crate::scene::Error),
    /// A data set cannot be read.
    #[cfg(feature = "train")]
    #[error(transparent)]
    Data(#[from] crate::data::Error),
    /// A result cannot be written.
    #[cfg(feature = "train")]
    #[error(transparent)]
    Output(#[from] crate::output::Error),
    /// A file cannot be read or written, or does not hold what it should.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file, or a bundled model's name.
        path: PathBuf,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// A setting or an argument is out of range, or conflicts with another.
    #[error("{0}")]
    Setting(String),
    /// A renderer was given a class that it was not trained with.
    #[error("the renderer has no class `{0}`; use one trained on the layout model's data")]
    Unpaintable(String),
    /// Training stopped making finite steps.
    #[error(
        "training diverged by step {0}; the last good checkpoint is kept. Start again from its \
         model, with --init and lower learning rates"
    )]
    Diverged(usize),
    /// The processes of a job cannot train together.
    #[error("{0}")]
    Team(String),
}

impl Error {
    /// For `map_err`: blames a file for any error.
    pub(crate) fn in_file<E: ToString>(path: impl AsRef<Path>) -> impl Fn(E) -> Self {
        move |problem| Self::File { path: path.as_ref().into(), problem: problem.to_string() }
    }
}

/// The library's result type.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Fails with "`setting` must be `rule`" unless the rule `holds`.
pub(crate) fn ensure(holds: bool, setting: &str, rule: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Setting(format!("`{setting}` must be {rule}"))) }
}
