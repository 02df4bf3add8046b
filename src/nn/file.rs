//! Weights on disk, as safetensors.

use std::collections::{BTreeMap, HashMap};

use half::f16;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

/// A tensor's values on the host, without padding.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// Its dimensions, outermost first.
    pub dimensions: Vec<usize>,
    /// Its values.
    pub values: Vec<f32>,
}

/// Why bytes are not a file of weights.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// It is not safetensors, or not all of it is there.
    #[error("it is damaged, cut short or not a safetensors file ({0})")]
    Format(#[from] safetensors::SafeTensorError),
    /// A tensor is neither `f16` nor `f32`.
    #[error("tensor `{0}` is neither f16 nor f32")]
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
    /// The metadata entry `sceneloom`. It is the only one, so equal weights give equal bytes.
    pub description: String,
}

const DESCRIPTION_KEY: &str = "sceneloom";

impl WeightFile {
    /// Reads a safetensors file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        let description = Self::description_of(bytes)?;
        let arrays = SafeTensors::deserialize(bytes)?.tensors().into_iter().map(|(name, view)| {
            let values: Vec<f32> = match view.dtype() {
                Dtype::F32 => {
                    view.data().as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)).collect()
                }
                Dtype::F16 => view
                    .data()
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&b| f16::from_le_bytes(b).into())
                    .collect(),
                _ => return Err(FileError::Type(name)),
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
        let metadata = SafeTensors::read_metadata(bytes)?.1;
        let entry = metadata.metadata().as_ref().and_then(|entries| entries.get(DESCRIPTION_KEY));
        Ok(entry.cloned().unwrap_or_default())
    }

    /// Writes a safetensors file. With `compact`, arrays are `f16`, except any too large for it.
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
            Ok((name, TensorView::new(*dtype, array.dimensions.clone(), bytes)?))
        });
        let metadata = HashMap::from([(DESCRIPTION_KEY.to_owned(), self.description.clone())]);
        Ok(safetensors::serialize(views.collect::<Result<Vec<_>, FileError>>()?, Some(metadata))?)
    }
}
