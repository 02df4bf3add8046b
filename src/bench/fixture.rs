//! A workload's inputs and results, by which another implementation can show that it does the same
//! work. `benches/peers` reads them.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde::Serialize;

use crate::autograd::Port;
use crate::error::{Error, Result};
use crate::gpu::Program;
use crate::nn::Array;

/// Named arrays and settings. The names of results start with `expected/`.
#[derive(Default)]
pub struct Fixture {
    arrays: BTreeMap<String, (Dtype, Vec<usize>, Vec<u8>)>,
    settings: HashMap<String, String>,
}

impl Fixture {
    pub(super) fn add(&mut self, name: impl Into<String>, Array { dimensions, values }: Array) {
        let bytes = bytemuck::cast_slice(&values).to_vec();
        self.arrays.insert(name.into(), (Dtype::F32, dimensions, bytes));
    }

    pub(super) fn add_all(&mut self, folder: &str, arrays: BTreeMap<String, Array>) {
        arrays.into_iter().for_each(|(name, array)| self.add(format!("{folder}/{name}"), array));
    }

    pub(super) fn add_port(&mut self, name: &str, program: &Program, port: Port) -> Result<()> {
        let dimensions = port.shape().dimensions().to_vec();
        self.add(name, Array { dimensions, values: program.read(port)? });
        Ok(())
    }

    /// Adds arrays of indices, numbered from 0. They are signed, which more frameworks can read.
    pub(super) fn add_words<'a>(
        &mut self,
        folder: &str,
        arrays: impl IntoIterator<Item = &'a Vec<u32>>,
    ) {
        for (index, words) in arrays.into_iter().enumerate() {
            let array = (Dtype::I32, vec![words.len()], bytemuck::cast_slice(words).to_vec());
            self.arrays.insert(format!("{folder}/{index}"), array);
        }
    }

    /// Adds a metadata entry, as JSON.
    pub(super) fn set(&mut self, name: &str, value: impl Serialize) -> Result<()> {
        let json = serde_json::to_string(&value).map_err(Error::in_file(name))?;
        self.settings.insert(name.into(), json);
        Ok(())
    }

    /// Writes it as safetensors.
    pub fn save(&self, path: &Path) -> Result<()> {
        let views = self.arrays.iter().map(|(name, (dtype, dimensions, bytes))| {
            Ok((name, TensorView::new(*dtype, dimensions.clone(), bytes)?))
        });
        let settings = Some(self.settings.clone()).filter(|settings| !settings.is_empty());
        let views = views.collect::<Result<Vec<_>, _>>();
        let bytes = views.and_then(|views| safetensors::serialize(views, settings));
        Ok(crate::output::replace(path, &bytes.map_err(Error::in_file(path))?)?)
    }
}
