//! Files of weights that others trained.

use std::path::PathBuf;

use hf_hub::Cache;
use hf_hub::api::sync::ApiBuilder;

use super::Progress;
use crate::error::{Error, Result, ensure};

const HUB_FILE: &str = "model.safetensors";

/// A PyTorch checkpoint or a safetensors file, and the name by which scores cite it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pretrained {
    /// The file's name, or the model's on the hub.
    pub name: String,
    /// Where the file is.
    pub path: PathBuf,
}

impl Pretrained {
    /// The hub's name for torchvision's Inception-v3.
    pub const INCEPTION: &str = "timm/inception_v3.tv_in1k";
    /// The hub's name for torchvision's VGG-16.
    pub const VGG_16: &str = "timm/vgg16.tv_in1k";

    /// A file of the user's.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.file_name().unwrap_or_default().to_string_lossy().into(), path }
    }

    /// A model of the Hugging Face hub, which is downloaded unless the hub's cache has it.
    /// `HF_HOME` moves that cache, and `HF_ENDPOINT` names a mirror. Progress is in bytes.
    pub fn download(name: &str, progress: Progress) -> Result<Self> {
        // Without either, the hub's client panics.
        let has_cache = std::env::var("HF_HOME").is_ok() || dirs::home_dir().is_some();
        ensure(has_cache, "HF_HOME", "set, since there is no home folder")?;
        let fetch = || {
            let model = ApiBuilder::from_env().with_retries(2).build()?.model(name.into());
            let task = format!("downloading {name}");
            model.download_with_progress(HUB_FILE, Transfer { progress, task, done: 0, total: 0 })
        };
        let path = Cache::from_env().model(name.into()).get(HUB_FILE).map_or_else(fetch, Ok);
        let path = path.map_err(|error| {
            let remedy =
                format!("run `hf download {name} {HUB_FILE}`, or name a copy of that file");
            Error::in_file(name)(format!("it cannot be downloaded ({error}); {remedy}"))
        })?;
        Ok(Self { name: name.into(), path })
    }
}

struct Transfer<'a> {
    progress: Progress<'a>,
    task: String,
    done: usize,
    total: usize,
}

impl hf_hub::api::Progress for Transfer<'_> {
    fn init(&mut self, size: usize, _file: &str) {
        (self.done, self.total) = (0, size);
    }

    fn update(&mut self, size: usize) {
        self.done += size;
        (self.progress)(&self.task, self.done, self.total);
    }

    fn finish(&mut self) {}
}
