//! The files of `sceneloom bench --fixtures`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use burn::tensor::{Device, Int, Tensor, TensorData};
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;

/// Values on the host.
#[derive(Clone)]
pub struct Array {
    pub shape: [usize; 4],
    pub values: Vec<f32>,
}

impl Array {
    pub fn upload(&self, device: &Device) -> Tensor<4> {
        Tensor::from_data(TensorData::new(self.values.clone(), self.shape), device)
    }

    /// A filter with its last dimension first, as Burn's convolutions want it.
    pub fn as_filter(&self) -> Self {
        let [height, width, inputs, outputs] = self.shape;
        let column = |output| self.values.iter().skip(output).step_by(outputs).copied();
        Self {
            shape: [outputs, height, width, inputs],
            values: (0..outputs).flat_map(column).collect(),
        }
    }

    fn halves(&self) -> [Self; 2] {
        let (first, second) = self.values.split_at(self.values.len() / 2);
        [first, second].map(|half| Self { shape: [1, 1, 1, half.len()], values: half.into() })
    }
}

pub fn indices(values: &[i32], device: &Device) -> Tensor<1, Int> {
    Tensor::from_data(TensorData::new(values.to_vec(), [values.len()]), device)
}

#[derive(Default)]
pub struct Fixture {
    pub arrays: BTreeMap<String, Array>,
    words: BTreeMap<String, Vec<i32>>,
    settings: HashMap<String, String>,
}

impl Fixture {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes =
            std::fs::read(path).with_context(|| format!("{} cannot be read", path.display()))?;
        let settings = SafeTensors::read_metadata(&bytes)?.1.metadata().clone().unwrap_or_default();
        let mut fixture = Self { settings, ..Self::default() };
        for (name, view) in SafeTensors::deserialize(&bytes)?.tensors() {
            let words = view.data().as_chunks().0.iter().copied();
            if view.dtype() == Dtype::I32 {
                fixture.words.insert(name, words.map(i32::from_le_bytes).collect());
            } else {
                let shape = std::array::from_fn(|axis| *view.shape().get(axis).unwrap_or(&1));
                let values = words.map(f32::from_le_bytes).collect();
                fixture.arrays.insert(name, Array { shape, values });
            }
        }
        Ok(fixture)
    }

    pub fn setting<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        Ok(serde_json::from_str(self.settings.get(name).context("a setting is missing")?)?)
    }

    /// The numbered arrays of indices in a folder.
    pub fn words(&self, folder: &str) -> Vec<Vec<i32>> {
        (0..).map_while(|index| self.words.get(&format!("{folder}/{index}")).cloned()).collect()
    }

    /// A folder of weights, or of their gradients, in Burn's shapes.
    pub fn weights(&self, folder: &str) -> BTreeMap<String, Array> {
        let mut weights = BTreeMap::new();
        for (name, array) in &self.arrays {
            let Some(name) = name.strip_prefix(&format!("{folder}/")) else { continue };
            let (scope, kind) = name.rsplit_once('.').unwrap_or_default();
            let parts: Vec<_> = match kind {
                "modulation" => ["gamma", "beta"].into_iter().zip(array.halves()).collect(),
                "moments" => ["mean", "variance"].into_iter().zip(array.halves()).collect(),
                "weight" => vec![(kind, array.as_filter())],
                _ => vec![(kind, array.clone())],
            };
            weights
                .extend(parts.into_iter().map(|(part, array)| (format!("{scope}.{part}"), array)));
        }
        weights
    }
}
