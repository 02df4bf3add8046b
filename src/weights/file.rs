//! Weights on disk, as safetensors.

use std::collections::{BTreeMap, HashMap};

use half::f16;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use super::floats::floats;
use crate::nn::Array;

/// Why bytes are not a file of weights.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// It is not safetensors, or not all of it is there.
    #[error("it is damaged, cut short or not a safetensors file ({0})")]
    Format(#[from] SafeTensorError),
    /// Its content has changed since it was written.
    #[error(
        "it is damaged: it does not match its checksum. If you changed it on purpose, remove \
         `{CHECKSUM_KEY}` from its metadata"
    )]
    Checksum,
    /// A tensor does not hold floating-point values.
    #[error("tensor `{0}` does not hold floating-point values")]
    Type(String),
    /// A tensor holds a NaN or an infinity.
    #[error("tensor `{0}` holds values that are not finite")]
    NotFinite(String),
}

/// Named arrays, and a text that says what they are.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WeightFile {
    /// The arrays.
    pub arrays: BTreeMap<String, Array>,
    /// The metadata entry `sceneloom`.
    pub description: String,
}

const DESCRIPTION_KEY: &str = "sceneloom";
const CHECKSUM_KEY: &str = "sceneloom.crc32";

impl WeightFile {
    /// Reads a safetensors file. If it has a checksum, that must match.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        let description = Self::description_of(bytes)?;
        let views = SafeTensors::deserialize(bytes)?.tensors().into_iter().collect();
        if entry(bytes, CHECKSUM_KEY)?.is_some_and(|sum| sum != checksum(&description, &views)) {
            return Err(FileError::Checksum);
        }
        let arrays = views.into_iter().map(|(name, view)| {
            let Some(values) = floats(view.dtype(), view.data()) else {
                return Err(FileError::Type(name));
            };
            if !values.iter().all(|value| value.is_finite()) {
                return Err(FileError::NotFinite(name));
            }
            Ok((name, Array { dimensions: view.shape().to_vec(), values }))
        });
        Ok(Self { arrays: arrays.collect::<Result<_, _>>()?, description })
    }

    /// Reads a safetensors file's description alone.
    pub fn description_of(bytes: &[u8]) -> Result<String, FileError> {
        Ok(entry(bytes, DESCRIPTION_KEY)?.unwrap_or_default())
    }

    /// Writes a safetensors file with a checksum. With `compact`, arrays are `f16`, except any too
    /// large for it. Equal weights give equal bytes.
    pub fn to_bytes(&self, compact: bool) -> Result<Vec<u8>, FileError> {
        let encode = |array: &Array| -> (Dtype, Vec<u8>) {
            let values = array.values.iter();
            if compact && values.clone().all(|value| value.abs() <= f16::MAX.into()) {
                (Dtype::F16, values.flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect())
            } else {
                (Dtype::F32, values.flat_map(|value| value.to_le_bytes()).collect())
            }
        };
        let encoded: Vec<_> = self.arrays.values().map(encode).collect();
        let views = self.arrays.iter().zip(&encoded).map(|((name, array), (dtype, bytes))| {
            Ok((name.clone(), TensorView::new(*dtype, array.dimensions.clone(), bytes)?))
        });
        let views = views.collect::<Result<_, FileError>>()?;
        let metadata = HashMap::from([
            (DESCRIPTION_KEY.to_owned(), self.description.clone()),
            (CHECKSUM_KEY.to_owned(), checksum(&self.description, &views)),
        ]);
        let mut bytes = safetensors::serialize(views, Some(metadata))?;
        sort_header(&mut bytes)?;
        Ok(bytes)
    }
}

fn entry(bytes: &[u8], key: &str) -> Result<Option<String>, FileError> {
    let header = SafeTensors::read_metadata(bytes)?.1;
    Ok(header.metadata().as_ref().and_then(|entries| entries.get(key)).cloned())
}

/// It covers the content and not the arrangement, so any tool may write the file again.
fn checksum(description: &str, views: &BTreeMap<String, TensorView>) -> String {
    let mut sum = crc32fast::Hasher::new();
    sum.update(description.as_bytes());
    for (name, view) in views {
        let sides: Vec<_> = view.shape().iter().map(usize::to_string).collect();
        sum.update(format!("\n{name} {} {}\n", view.dtype(), sides.join(" ")).as_bytes());
        sum.update(view.data());
    }
    format!("{:08x}", sum.finalize())
}

/// safetensors writes the metadata in a hash map's order, which differs each time.
fn sort_header(bytes: &mut [u8]) -> Result<(), SafeTensorError> {
    let mut header = serde_json::to_value(SafeTensors::read_metadata(bytes)?.1)?;
    header.sort_all_objects();
    Ok(serde_json::to_writer(&mut bytes[size_of::<u64>()..], &header)?)
}
