//! A folder that one process writes.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::file::{Durability, fill, folder_of};
use super::list::{List, name_of};
use super::{Error, Kind, Result};

const FOREIGN: &str = "sceneloom did not write this file, and will not replace it; move it, or \
                       choose another --out";

/// The right to write one [`Kind`] of output in a folder. Its files are called by their paths
/// within the folder, with `/` between the parts.
///
/// A claim that wrote nothing leaves nothing, not even the folder.
pub struct Claim {
    path: PathBuf,
    kind: Kind,
    list: Mutex<List>,
    /// It is dropped after the list, which lies in them.
    made: MadeFolders,
}

/// The folders that did not exist before, innermost first.
struct MadeFolders(Vec<PathBuf>);

impl Drop for MadeFolders {
    fn drop(&mut self) {
        // Only empty ones can be removed.
        let _ = self.0.iter().try_for_each(fs::remove_dir);
    }
}

impl Claim {
    /// Takes a folder, which is made if need be, unless another process has it.
    pub fn take(path: &Path, kind: Kind) -> Result<Self> {
        let missing = path.ancestors().take_while(|folder| !folder.exists());
        let made = MadeFolders(missing.map(Into::into).collect());
        let list = fs::create_dir_all(path).and_then(|()| List::lock(path, kind));
        let list = list.map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => Error::at(path, kind.busy()),
            _ => cannot_make(path, &error),
        })?;
        Ok(Self { path: path.into(), kind, list: list.into(), made })
    }

    /// Takes the first of `out`, `out-2`, `out-3`... that it can make.
    pub fn take_unused(kind: Kind) -> Result<Self> {
        loop {
            let path = unused_folder();
            match fs::create_dir(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                made => made.map_err(|error| cannot_make(&path, &error))?,
            }
            let mut claim = Self::take(&path, kind)?;
            claim.made.0.push(path);
            return Ok(claim);
        }
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The files that this claim and earlier ones have made.
    pub fn files(&self) -> BTreeSet<String> {
        self.list().names.clone()
    }

    /// Also counts as its own the files that look like its kind's, such as a restored backup.
    pub fn adopt(&self) {
        self.list().include(self.kind.recognised(&self.path));
    }

    /// Fails if another program has a file at one of the `names`, which are about to be written.
    pub fn ensure_free(&self, names: impl IntoIterator<Item = String>) -> Result<()> {
        let list = self.list();
        let taken = names.into_iter().find(|name| self.is_foreign(&list, name));
        taken.map_or(Ok(()), |name| Err(Error::at(&self.path.join(name), FOREIGN)))
    }

    /// Fails if [clearing](Self::clear) would remove one of the `inputs`.
    pub fn ensure_spared(&self, inputs: &[PathBuf]) -> Result<()> {
        let name =
            |input: &Path| name_of(&self.path.canonicalize().ok()?, &input.canonicalize().ok()?);
        let list = self.list();
        let own = inputs.iter().find(|input| name(input).is_some_and(|n| list.names.contains(&n)));
        let problem = "it is an input of this command, so it is not replaced; choose another --out";
        own.map_or(Ok(()), |input| Err(Error::at(input, problem)))
    }

    /// Removes its files, and the folders that this empties.
    pub fn clear(&self) -> Result<()> {
        let mut list = self.list();
        for name in &list.names {
            let path = self.path.join(name);
            let _ = fs::remove_file(partial(&path));
            match fs::remove_file(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed.map_err(|error| Error::at(&path, error))?,
            }
            let mut folders = path.ancestors().skip(1).take(name.matches('/').count());
            let _ = folders.try_for_each(fs::remove_dir);
        }
        list.clear().map_err(|error| Error::at(&self.path, error))
    }

    /// Lists a file that is about to be made, makes its folder, and gives its path.
    pub fn add(&self, name: &str) -> io::Result<PathBuf> {
        let (mut list, path) = (self.list(), self.path.join(name));
        if self.is_foreign(&list, name) {
            return Err(io::Error::new(ErrorKind::AlreadyExists, FOREIGN));
        }
        list.add(name)?;
        drop(list);
        fs::create_dir_all(folder_of(&path)).map(|()| path)
    }

    /// Writes a file. If it is there already and `keep_as` is given, it is first renamed to that.
    pub fn write(
        &self,
        name: &str,
        bytes: &[u8],
        durability: Durability,
        keep_as: Option<&str>,
    ) -> io::Result<()> {
        let path = self.add(name)?;
        let partial = partial(&path);
        let write = || {
            fill(&mut File::create(&partial)?, bytes, durability)?;
            if let Some(old) = keep_as.filter(|_| path.exists()) {
                fs::rename(&path, self.add(old)?)?;
            }
            fs::rename(&partial, &path)
        };
        // On a full disk, it holds the last of the room.
        write().inspect_err(|_| drop(fs::remove_file(&partial)))
    }

    fn is_foreign(&self, list: &List, name: &str) -> bool {
        !list.names.contains(name) && self.path.join(name).symlink_metadata().is_ok()
    }

    fn list(&self) -> MutexGuard<'_, List> {
        self.list.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The first of `out`, `out-2`, `out-3`... that does not exist.
pub fn unused_folder() -> PathBuf {
    let numbered = (2..).map(|number| PathBuf::from(format!("out-{number}")));
    let mut names = ["out".into()].into_iter().chain(numbered);
    names.find(|folder| folder.symlink_metadata().is_err()).unwrap_or_default()
}

/// Where a file is while it is written.
pub(super) fn partial(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

fn cannot_make(path: &Path, error: &io::Error) -> Error {
    Error(format!("cannot make {}: {error}; choose another --out", path.display()))
}
