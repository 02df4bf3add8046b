//! Any network's tensors, from either kind of file that PyTorch's users have.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use safetensors::SafeTensors;

use super::floats::floats;
use super::{Checkpoint, FileError};
use crate::error::{Error, Result};
use crate::nn::Array;

/// The floating-point tensors of a PyTorch checkpoint or a safetensors file, under PyTorch's names
/// and with its dimensions.
pub fn read_state_dict(path: &Path) -> Result<BTreeMap<String, Array>> {
    let mut start = Vec::new();
    let opened = std::fs::File::open(path).and_then(|file| file.take(9).read_to_end(&mut start));
    opened.map_err(Error::in_file(path))?;
    // Safetensors begins with a length of eight bytes, and then JSON.
    let arrays = if start.get(8) == Some(&b'{') {
        float_arrays(&std::fs::read(path).map_err(Error::in_file(path))?)
            .map_err(Error::in_file(path))?
    } else {
        Checkpoint::open(path).and_then(Checkpoint::into_arrays).map_err(Error::in_file(path))?
    };
    ensure_finite(&arrays).map(|()| arrays).map_err(Error::in_file(path))
}

fn float_arrays(bytes: &[u8]) -> Result<BTreeMap<String, Array>, FileError> {
    let tensors = SafeTensors::deserialize(bytes)?.tensors();
    let arrays = tensors.into_iter().filter_map(|(name, view)| {
        let values = floats(view.dtype(), view.data())?;
        Some((name, Array { dimensions: view.shape().into(), values }))
    });
    Ok(arrays.collect())
}

pub(crate) fn ensure_finite(arrays: &BTreeMap<String, Array>) -> Result<(), String> {
    let broken = arrays.iter().find(|(_, array)| array.values.iter().any(|x| !x.is_finite()));
    broken.map_or(Ok(()), |(name, _)| Err(format!("`{name}` has values that are not finite")))
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};
    use safetensors::Dtype;
    use safetensors::tensor::TensorView;

    use super::*;

    #[test]
    fn safetensors_of_every_width_are_read_without_their_counters() -> Result<(), FileError> {
        let tensors = [
            ("full", Dtype::F32, &1.5_f32.to_le_bytes()[..]),
            ("half", Dtype::F16, &f16::from_f32(1.5).to_le_bytes()),
            ("brain", Dtype::BF16, &bf16::from_f32(1.5).to_le_bytes()),
            ("num_batches_tracked", Dtype::I64, &[0; 8]),
        ];
        let views =
            tensors.map(|(name, kind, data)| (name, TensorView::new(kind, vec![1], data).unwrap()));
        let bytes = safetensors::serialize(views, None)?;
        let values: Vec<_> =
            float_arrays(&bytes)?.into_values().map(|array| array.values).collect();
        assert_eq!(values, [[1.5]; 3]);
        assert!(float_arrays(&bytes[..bytes.len() - 1]).is_err());
        Ok(())
    }
}
