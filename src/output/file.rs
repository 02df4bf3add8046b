//! Files that appear whole or not at all: written beside their place, and then renamed.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::{Destination, Error, Result};

const EXISTS: &str = "it already exists; replace it with --overwrite, or choose another --out";

/// How much a file must survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// The end of the process. Waiting for the disk would take longer than making a sample again.
    Process,
    /// The end of the machine's power.
    Power,
}

impl Destination {
    /// Fails if [`write`](Self::write) would refuse, for callers who have slow work to do first.
    pub fn check(&self) -> Result<()> {
        let (path, refuse) = (&self.path, |problem| Err(self.refusal(problem)));
        let is_input = |input: &PathBuf| {
            let holds_it =
                || Some(path.canonicalize().ok()?.starts_with(input.canonicalize().ok()?));
            same_file::is_same_file(input, path).unwrap_or(false) || holds_it() == Some(true)
        };
        if path.is_dir() {
            refuse("it is a folder, and --out names a file")
        } else if !folder_of(path).is_dir() {
            refuse("its folder does not exist")
        } else if path.is_file() && self.inputs.iter().any(is_input) {
            refuse("it is an input of this command; choose another --out")
        } else if path.is_file() && !self.overwrite {
            refuse(EXISTS)
        } else {
            Ok(())
        }
    }

    /// Writes the file.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.check()?;
        write_beside(&self.path, bytes, self.overwrite).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => self.refusal(EXISTS),
            _ => self.refusal(&error.to_string()),
        })
    }

    fn refusal(&self, problem: &str) -> Error {
        Error(format!("cannot write {}: {problem}", self.path.display()))
    }
}

/// Writes a file in place of any that is there.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    Destination { overwrite: true, ..Destination::new(path) }.write(bytes)
}

fn write_beside(path: &Path, bytes: &[u8], may_replace: bool) -> io::Result<()> {
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe holds nothing to lose, and a rename would take its place.
        return fs::write(path, bytes);
    }
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    // A link stays a link.
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let mut partial = (tempfile::Builder::new().prefix(".sceneloom-").suffix(".partial"))
        .make_in(folder_of(&path), |name| File::create_new(name))?;
    if let Some(old) = old {
        // Some file systems have no permissions.
        let _ = partial.as_file().set_permissions(old.permissions());
    }
    fill(partial.as_file_mut(), bytes, Durability::Power)?;
    if !may_replace {
        match partial.persist_noclobber(&path) {
            Ok(_) => return Ok(()),
            Err(refusal) if path.exists() => return Err(refusal.error),
            // It takes hard links, which FAT and some network folders lack.
            Err(refusal) => partial = refusal.file,
        }
    }
    partial.persist(&path).map(drop).map_err(|refusal| refusal.error)
}

pub(super) fn fill(file: &mut File, bytes: &[u8], durability: Durability) -> io::Result<()> {
    file.write_all(bytes)?;
    if durability == Durability::Power { file.sync_all() } else { Ok(()) }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
