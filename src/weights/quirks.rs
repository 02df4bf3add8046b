//! Two kinds of checkpoint that the reader takes only as a mended, temporary copy.
//!
//! It knows no `defaultdict(list)`, as sg2im's history of losses is, but it does know
//! `OrderedDict([])`. And zip misplaces the directory of some files that have ZIP64 records which
//! they do not need, as all of PyTorch's have.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use pytorch_reader::{OpCode, PickleError, PytorchError};
use tempfile::NamedTempFile;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// A pickle names each class once, and refers back to it after that.
const RESPELLINGS: [(&[u8], &[u8]); 2] = [
    (b"ccollections\ndefaultdict\n", b"ccollections\nOrderedDict\n"),
    (b"c__builtin__\nlist\n", b"]"),
];
/// How far into a pickle they are looked for.
const SEARCHED_BYTES: u64 = 64 << 20;

/// Calls `read` on the file, and if it stops at one of those, on a copy.
pub(crate) fn read_past<T>(
    path: &Path,
    read: impl Fn(&Path) -> Result<T, PytorchError>,
) -> Result<T, PytorchError> {
    let read = |path: &Path| match read(path) {
        Err(PytorchError::Pickle(PickleError::UnexpectedOpCode(
            OpCode::SetItem | OpCode::SetItems,
        ))) => read(respelled_copy(path)?.path()),
        result => result,
    };
    match read(path) {
        Err(error @ PytorchError::Zip(_)) => read(zip64_copy(path).map_err(|_| error)?.path()),
        result => result,
    }
}

/// A copy whose last record leaves the directory's place to the ZIP64 records before it.
fn zip64_copy(path: &Path) -> io::Result<NamedTempFile> {
    const LOCATOR_FROM_END: i64 = -42;
    const DIRECTORY_OFFSET_FROM_END: i64 = -6;
    let (mut file, mut signature) = (File::open(path)?, [0; 4]);
    file.seek(SeekFrom::End(LOCATOR_FROM_END))?;
    file.read_exact(&mut signature)?;
    if signature != *b"PK\x06\x07" {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut copy = NamedTempFile::new()?;
    file.rewind()?;
    io::copy(&mut file, &mut copy)?;
    copy.seek(SeekFrom::End(DIRECTORY_OFFSET_FROM_END))?;
    copy.write_all(&u32::MAX.to_le_bytes()).map(|()| copy)
}

fn respelled_copy(path: &Path) -> Result<NamedTempFile, PytorchError> {
    let (mut file, mut copy) = (BufReader::new(File::open(path)?), NamedTempFile::new()?);
    if !file.fill_buf()?.starts_with(b"PK") {
        respell(&mut file, &mut copy)?;
        io::copy(&mut file, &mut copy)?;
        return Ok(copy);
    }
    let (mut archive, mut writer) = (ZipArchive::new(file)?, ZipWriter::new(&mut copy));
    for index in 0..archive.len() {
        let name = archive.by_index_raw(index)?.name()?.into_owned();
        if name.ends_with("data.pkl") {
            let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
            writer.start_file(name, stored)?;
            respell(&mut archive.by_index(index)?, &mut writer)?;
        } else {
            writer.raw_copy_file(archive.by_index_raw(index)?)?;
        }
    }
    writer.finish()?;
    Ok(copy)
}

/// Copies the searched part of a pickle.
fn respell(pickle: &mut impl Read, copy: &mut impl Write) -> io::Result<()> {
    let mut start = Vec::new();
    pickle.take(SEARCHED_BYTES).read_to_end(&mut start)?;
    let mut rest = &start[..];
    for (old, new) in RESPELLINGS {
        let Some(at) = rest.windows(old.len()).position(|window| window == old) else { break };
        copy.write_all(&[&rest[..at], new].concat())?;
        rest = &rest[at + old.len()..];
    }
    copy.write_all(rest)
}
