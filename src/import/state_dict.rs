//! Any network's tensors, from either kind of file that PyTorch's users have.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use bytemuck::pod_collect_to_vec;
use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors};

use super::checkpoint::Checkpoint;
use super::ensure_finite;
use crate::nn::{Array, FileError};
use crate::{Error, Result};

/// The floating-point tensors of a PyTorch checkpoint or a safetensors file, under PyTorch's names
/// and with its dimensions.
pub fn read_state_dict(path: &Path) -> Result<BTreeMap<String, Array>> {
    let mut start = Vec::new();
    let opened = std::fs::File::open(path).and_then(|file| file.take(9).read_to_end(&mut start));
    opened.map_err(Error::in_file(path))?;
    // Safetensors begins with a length of eight bytes, and then JSON.
    let arrays = if start.get(8) == Some(&b'{') {
        floats(&std::fs::read(path).map_err(Error::in_file(path))?).map_err(Error::in_file(path))?
    } else {
        Checkpoint::open(path).and_then(Checkpoint::into_arrays).map_err(Error::in_file(path))?
    };
    ensure_finite(&arrays).map(|()| arrays).map_err(Error::in_file(path))
}

fn floats(bytes: &[u8]) -> Result<BTreeMap<String, Array>, FileError> {
    let tensors = SafeTensors::deserialize(bytes)?.tensors();
    let arrays = tensors.into_iter().filter_map(|(name, view)| {
        let halves = || pod_collect_to_vec::<u8, u16>(view.data()).into_iter();
        let values = match view.dtype() {
            Dtype::F32 => pod_collect_to_vec(view.data()),
            Dtype::F16 => halves().map(|bits| f16::from_bits(bits).into()).collect(),
            Dtype::BF16 => halves().map(|bits| bf16::from_bits(bits).into()).collect(),
            _ => return None,
        };
        Some((name, Array { dimensions: view.shape().into(), values }))
    });
    Ok(arrays.collect())
}

#[cfg(test)]
mod tests {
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
        let values: Vec<_> = floats(&bytes)?.into_values().map(|array| array.values).collect();
        assert_eq!(values, [[1.5]; 3]);
        assert!(floats(&bytes[..bytes.len() - 1]).is_err());
        Ok(())
    }
}
