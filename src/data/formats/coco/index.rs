//! One streaming pass over a COCO file, which may be gigabytes.
//!
//! It keeps the images and categories. Of an annotation it keeps only whose it is and where in
//! the file it lies, so that each image's annotations can later be read on any core.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use crate::data::categories::Category;
use crate::data::error::InFile;
use crate::data::{Error, MAX_ANNOTATION_BYTES, Result};
use crate::scene::NOT_UTF_8;

/// An image's id. Most tools write numbers, and some write strings.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(untagged, expecting = "an image id must be an integer or a string")]
pub enum ImageId {
    Number(i64),
    Text(Box<str>),
}

impl fmt::Display for ImageId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(id) => id.fmt(formatter),
            Self::Text(id) => id.fmt(formatter),
        }
    }
}

#[derive(Deserialize)]
pub struct Image {
    pub id: ImageId,
    pub file_name: String,
    pub width: f64,
    pub height: f64,
}

#[derive(Default)]
pub struct Index {
    pub images: Vec<Image>,
    pub categories: Vec<Category>,
    /// Each annotation's image, and bytes of the file that end with the annotation.
    pub annotations: Vec<(ImageId, Range<u64>)>,
    pub panoptic: bool,
}

impl Index {
    pub fn read(path: &Path) -> Result<Self> {
        let position = Cell::new(0);
        let mut json = stream(path, &position)?;
        let index =
            de::Deserializer::deserialize_map(&mut json, FileVisitor(&position)).in_file(path)?;
        json.end().in_file(path)?;
        Ok(index)
    }
}

/// Whether a JSON file is an object with `annotations`. Reads only as far as that key.
pub fn is_coco(path: &Path) -> Result<bool> {
    struct Probe<'a>(&'a mut bool);

    impl<'de> Visitor<'de> for Probe<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
            while let Some(key) = map.next_key()? {
                if let Key::Annotations = key {
                    *self.0 = true;
                    break;
                }
                map.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let (mut found, position) = (false, Cell::new(0));
    match de::Deserializer::deserialize_map(&mut stream(path, &position)?, Probe(&mut found)) {
        // Stopping early is an error to the parser, and so is JSON of another type.
        Err(error) if !found && !error.is_data() => Err(Error::file(path, error)),
        _ => Ok(found),
    }
}

/// A file from which annotations are read back.
pub struct AnnotationFile(File);

impl AnnotationFile {
    pub fn open(path: &Path) -> Result<Self> {
        File::open(path).map(Self).in_file(path)
    }

    pub fn read<T: DeserializeOwned>(&mut self, span: &Range<u64>) -> Result<T, String> {
        let mut bytes = vec![0; (span.end - span.start) as usize];
        let sought = self.0.seek(SeekFrom::Start(span.start));
        sought.and_then(|_| self.0.read_exact(&mut bytes)).map_err(|error| error.to_string())?;
        // The span starts with the comma after the annotation before.
        let start = bytes.iter().position(|&byte| byte == b'{').unwrap_or(0);
        serde_json::from_slice(&bytes[start..])
            .map_err(|error| format!("{error} of the annotation"))
    }
}

type Stream<'a> = serde_json::Deserializer<serde_json::de::IoRead<Counting<'a>>>;

fn stream<'a>(path: &Path, position: &'a Cell<u64>) -> Result<Stream<'a>> {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).in_file(path)?);
    let start = file.fill_buf().in_file(path)?;
    if start.iter().take(4).any(|&byte| byte == 0) {
        return Err(Error::file(path, NOT_UTF_8));
    }
    if start.starts_with(BYTE_ORDER_MARK) {
        file.consume(BYTE_ORDER_MARK.len());
        position.set(BYTE_ORDER_MARK.len() as u64);
    }
    Ok(serde_json::Deserializer::from_reader(Counting { file, position }))
}

/// Tells how far the parser has read. The parser does no buffering of its own.
struct Counting<'a> {
    file: BufReader<File>,
    position: &'a Cell<u64>,
}

impl Read for Counting<'_> {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The parser asks for one byte at a time, so that case must inline to a few instructions.
        let count = if let ([byte], [next, ..]) = (&mut *buffer, self.file.buffer()) {
            *byte = *next;
            self.file.consume(1);
            1
        } else {
            self.file.read(buffer)?
        };
        self.position.set(self.position.get() + count as u64);
        Ok(count)
    }
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Key {
    Images,
    Categories,
    Annotations,
    #[serde(other)]
    Other,
}

struct FileVisitor<'a>(&'a Cell<u64>);

impl<'de> Visitor<'de> for FileVisitor<'_> {
    type Value = Index;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object with images, annotations and categories")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Index, M::Error> {
        let mut index = Index::default();
        while let Some(key) = map.next_key()? {
            match key {
                Key::Images => index.images = map.next_value()?,
                Key::Categories => index.categories = map.next_value()?,
                Key::Annotations => {
                    map.next_value_seed(Annotations { index: &mut index, position: self.0 })?
                }
                Key::Other => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(index)
    }
}

/// Adds a list of annotations to an index.
struct Annotations<'a> {
    index: &'a mut Index,
    position: &'a Cell<u64>,
}

impl<'de> DeserializeSeed<'de> for Annotations<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Annotations<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of annotations")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut list: S) -> Result<(), S::Error> {
        #[derive(Deserialize)]
        #[serde(expecting = "an annotation")]
        struct Outline {
            image_id: ImageId,
            segments_info: Option<IgnoredAny>,
        }

        let mut start = self.position.get();
        while let Some(Outline { image_id, segments_info }) = list.next_element()? {
            let end = self.position.get();
            if end - start > MAX_ANNOTATION_BYTES as u64 {
                let problem =
                    format!("an annotation is over the limit of {MAX_ANNOTATION_BYTES} bytes");
                return Err(de::Error::custom(problem));
            }
            self.index.annotations.push((image_id, start..end));
            self.index.panoptic |= segments_info.is_some();
            start = end;
        }
        Ok(())
    }
}
