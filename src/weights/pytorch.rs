//! A checkpoint's tensors, each taken once and in the shape that its layer needs.

use std::collections::BTreeMap;
use std::path::Path;

use pytorch_reader::{DType, PytorchReader, Tensor};
use safetensors::Dtype;

use super::floats::floats;
use super::read_past;
use crate::nn::Array;

/// What is wrong with a checkpoint. The caller adds the file's name.
type Result<T> = std::result::Result<T, String>;

pub(crate) struct Checkpoint(BTreeMap<String, Tensor>);

impl Checkpoint {
    pub fn open(path: &Path) -> Result<Self> {
        std::fs::metadata(path).map_err(|error| error.to_string())?;
        let reader = read_past(path, |path| PytorchReader::new(path)).map_err(damaged)?;
        Ok(Self(reader.into_tensors().into_iter().collect()))
    }

    /// The one network that has a tensor named `landmark`, without the prefix that a wrapper such
    /// as `DataParallel` gives its names.
    pub fn network_with(self, landmark: &str) -> Option<Self> {
        let prefix = self.prefix(landmark)?.to_owned();
        let own = |(name, tensor): (String, _)| Some((name.strip_prefix(&prefix)?.into(), tensor));
        Some(Self(self.0.into_iter().filter_map(own).collect()))
    }

    /// What comes before `landmark` in a tensor's name, if one ends in it.
    pub fn prefix(&self, landmark: &str) -> Option<&str> {
        self.0.keys().find_map(|name| name.strip_suffix(landmark))
    }

    /// Drops the tensors whose names start with `prefix`.
    pub fn discard(&mut self, prefix: &str) {
        self.0.retain(|name, _| !name.starts_with(prefix));
    }

    pub fn shape(&self, name: &str) -> Option<&[usize]> {
        self.0.get(name).map(Tensor::shape)
    }

    /// The values of a tensor, which must have this shape.
    pub fn take(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.0.remove(name).ok_or_else(|| format!("it has no tensor `{name}`"))?;
        if tensor.shape() != shape {
            return Err(format!("`{name}` is {:?}, and its layer needs {shape:?}", tensor.shape()));
        }
        let (bytes, dtype) = (tensor.read().map_err(damaged)?, tensor.dtype());
        let values = float_type(dtype).and_then(|dtype| floats(dtype, &bytes));
        values.ok_or_else(|| format!("`{name}` holds {dtype:?}, not floating-point values"))
    }

    /// Every floating-point tensor, under PyTorch's name and with its dimensions.
    pub fn into_arrays(mut self) -> Result<BTreeMap<String, Array>> {
        let floats = self.0.iter().filter(|(_, tensor)| float_type(tensor.dtype()).is_some());
        let shapes: Vec<_> = floats.map(|(name, t)| (name.clone(), t.shape().to_vec())).collect();
        let array = |(name, dimensions): (String, Vec<usize>)| {
            let values = self.take(&name, &dimensions)?;
            Ok((name, Array { dimensions, values }))
        };
        shapes.into_iter().map(array).collect()
    }

    /// Fails if a tensor is left, since the network would compute something else without it.
    pub fn finish(self) -> Result<()> {
        let left = self.0.keys().find(|name| !name.ends_with("num_batches_tracked"));
        left.map_or(Ok(()), |name| Err(format!("it has the tensor `{name}`, which no layer uses")))
    }
}

fn float_type(dtype: DType) -> Option<Dtype> {
    match dtype {
        DType::F16 => Some(Dtype::F16),
        DType::BF16 => Some(Dtype::BF16),
        DType::F32 => Some(Dtype::F32),
        DType::F64 => Some(Dtype::F64),
        _ => None,
    }
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("it is damaged, cut short or not a PyTorch checkpoint ({error})")
}
