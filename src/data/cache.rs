//! Decoded splits on disk, so that a large data set is read only once.
//!
//! A cache file is the fingerprint of its sources, a checksum, and the contents. The checksum is
//! written last, so a file from an interrupted run is simply made again.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::collect::Contents;
use super::error::InFile;
use super::{MAX_SIZE, Need, Options, Result};

/// Raise this when the stored form or any reader's result changes.
const REVISION: u32 = 2;
const HEADER_BYTES: usize = 12;

/// The cache file of one split, read with one size and one set of options.
pub struct Cache {
    path: PathBuf,
    fingerprint: u64,
}

impl Cache {
    /// `None` if `options` ask for no cache. `sources` are the files that the split is read from.
    pub fn new(
        root: &Path,
        split: &str,
        size: usize,
        options: &Options,
        need: Need,
        sources: &[&Path],
    ) -> Option<Self> {
        let choices = postcard::to_stdvec(&(options, &options.held_out)).ok()?;
        let key = hash((root, split, size, need, choices));
        let path = options.cache.as_ref()?.join(format!("{key:016x}.scenes"));
        let stamp = |path: &Path| {
            let metadata = path.metadata().ok();
            hash((
                path.as_os_str(),
                metadata.map(|m| (m.len(), m.modified().ok(), last_change(&m))),
            ))
        };
        let stamps: Vec<_> =
            sources.par_iter().copied().chain(options.image_list.as_deref()).map(stamp).collect();
        Some(Self { path, fingerprint: hash((REVISION, env!("CARGO_PKG_VERSION"), stamps)) })
    }

    /// The contents, unless the file is missing, stale or damaged.
    pub fn load(&self) -> Option<Contents> {
        let mut file = File::open(&self.path).ok()?;
        file.lock_shared().ok()?;
        let mut header = [0; HEADER_BYTES];
        file.read_exact(&mut header).ok()?;
        if !header.starts_with(&self.fingerprint.to_le_bytes())
            || header[..] != self.header(&file).ok()?
        {
            return None;
        }
        file.seek(SeekFrom::Start(HEADER_BYTES as u64)).ok()?;
        // Room for the longest field, which is a layout with a run for every pixel.
        let mut scratch = vec![0; 2 * MAX_SIZE * MAX_SIZE];
        Some(postcard::from_io((BufReader::new(&file), &mut scratch)).ok()?.0)
    }

    pub fn store(&self, contents: &Contents) -> Result<()> {
        self.write(contents).in_file(&self.path)
    }

    fn write(&self, contents: &Contents) -> io::Result<()> {
        fs::create_dir_all(self.path.with_file_name(""))?;
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(&self.path)?;
        file.lock()?;
        file.set_len(0)?;
        file.write_all(&[0; HEADER_BYTES])?;
        postcard::to_io(contents, BufWriter::new(&file)).map_err(io::Error::other)?.flush()?;
        let header = self.header(&file)?;
        file.rewind()?;
        file.write_all(&header)
    }

    /// The header that belongs to the contents of `file`.
    fn header(&self, mut file: &File) -> io::Result<Vec<u8>> {
        file.seek(SeekFrom::Start(HEADER_BYTES as u64))?;
        let mut reader = BufReader::with_capacity(1 << 18, file);
        let mut checksum = crc32fast::Hasher::new();
        while let chunk @ [_, ..] = reader.fill_buf()? {
            checksum.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        Ok([&self.fingerprint.to_le_bytes()[..], &checksum.finalize().to_le_bytes()].concat())
    }
}

/// Copying and unpacking can keep a file's length and its time of modification, but not this.
fn last_change(_metadata: &fs::Metadata) -> impl Hash + use<> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        (_metadata.ctime(), _metadata.ctime_nsec())
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
