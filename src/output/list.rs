//! The hidden file that names a folder's outputs, one a line. Its lock is the folder's.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};

use same_file::Handle;

use super::Kind;
use super::claim::partial;
use super::kind::is_telling;

pub(super) struct List {
    pub names: BTreeSet<String>,
    folder: PathBuf,
    path: PathBuf,
    file: File,
    /// Whether the file has exactly `names`. It is left alone until something is written.
    is_current: bool,
}

impl List {
    /// Fails with `WouldBlock` if another process has it.
    pub fn lock(folder: &Path, kind: Kind) -> io::Result<Self> {
        let path = folder.join(kind.list());
        if path.is_symlink() {
            return Err(io::Error::other(format!("{} is a link", kind.list())));
        }
        let mut options = File::options();
        let mut file = options.read(true).write(true).create(true).truncate(false).open(&path)?;
        // Some network folders have no locks, and are still worth writing to.
        let is_held = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        // Its last holder may have removed it since it was opened.
        if is_held || Handle::from_path(&path).ok() != Some(Handle::from_file(file.try_clone()?)?) {
            return Err(ErrorKind::WouldBlock.into());
        }
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        let mut names = read(folder, kind, &text);
        names.retain(|name| {
            let path = folder.join(name);
            let is_inside =
                !name.match_indices('/').any(|(end, _)| folder.join(&name[..end]).is_symlink());
            if is_inside && !path.is_file() {
                // A kill may have come while it was first written.
                let _ = fs::remove_file(partial(&path));
            }
            is_inside && path.is_file()
        });
        Ok(Self { names, folder: folder.into(), path, file, is_current: false })
    }

    pub fn include(&mut self, names: impl IntoIterator<Item = String>) {
        self.names.extend(names);
        self.is_current = false;
    }

    pub fn add(&mut self, name: &str) -> io::Result<()> {
        let is_new = self.names.insert(name.into());
        match (self.is_current, is_new) {
            (false, _) => self.rewrite(),
            (true, true) => self.file.write_all(format!("{name}\n").as_bytes()),
            (true, false) => Ok(()),
        }
    }

    pub fn clear(&mut self) -> io::Result<()> {
        self.names.clear();
        self.rewrite()
    }

    fn rewrite(&mut self) -> io::Result<()> {
        let text: String = self.names.iter().flat_map(|name| [name, "\n"]).collect();
        self.file.rewind()?;
        self.file.write_all(text.as_bytes())?;
        self.file.set_len(text.len() as u64)?;
        self.is_current = true;
        Ok(())
    }
}

impl Drop for List {
    fn drop(&mut self) {
        let is_empty = self.file.metadata().is_ok_and(|file| file.len() == 0);
        if is_empty || !self.names.iter().any(|name| self.folder.join(name).exists()) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Of the `files` that a search has found, those that commands wrote into their `--out` folders.
pub(crate) fn own_files(files: &[PathBuf]) -> HashSet<PathBuf> {
    let tells = |file: &&PathBuf| file.file_name().and_then(OsStr::to_str).is_some_and(is_telling);
    let folders: HashSet<_> = files.iter().filter(tells).filter_map(|file| file.parent()).collect();
    let mut own = HashSet::new();
    for folder in folders {
        for kind in [Kind::Results, Kind::Run] {
            let text = fs::read(folder.join(kind.list())).unwrap_or_default();
            own.extend(read(folder, kind, &text).iter().map(|name| folder.join(name)));
        }
    }
    own
}

/// A copy of a folder may lack its list, and then its files are told by their looks.
fn read(folder: &Path, kind: Kind, text: &[u8]) -> BTreeSet<String> {
    if text.is_empty() {
        return kind.recognised(folder).into_iter().collect();
    }
    // A list may come from anywhere, and must not lead out of its folder.
    let stays_inside = |name: &&str| {
        !name.contains('\\')
            && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
    };
    let text = String::from_utf8_lossy(text);
    text.lines().filter(|name| !name.is_empty()).filter(stays_inside).map(Into::into).collect()
}

/// What the list of `folder` calls a file.
pub(super) fn name_of(folder: &Path, file: &Path) -> Option<String> {
    let parts = file.strip_prefix(folder).ok()?.iter().map(|part| part.to_str());
    Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
}
