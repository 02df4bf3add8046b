//! Downloads from the Hugging Face hub.

use std::sync::mpsc::{Sender, channel};
use std::{env, panic, thread};

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFError};

use super::Pretrained;
use crate::error::{Error, Result, ensure};
use crate::eval::Progress;

const FILE: &str = "model.safetensors";
const CACHE_VARIABLES: [&str; 5] =
    ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME", "HOME"];

impl Pretrained {
    /// A model of the Hugging Face hub, which is downloaded unless the hub's cache has it.
    /// `HF_HOME` moves that cache, and `HF_ENDPOINT` names a mirror. Progress is in bytes.
    pub fn download(name: &str, progress: Progress) -> Result<Self> {
        let mut client = HFClient::builder();
        // Left to itself the client would use /tmp, as on Windows.
        if CACHE_VARIABLES.iter().all(|variable| env::var(variable).is_err()) {
            let home = dirs::home_dir();
            ensure(home.is_some(), "HF_HOME", "set, since there is no home folder")?;
            client = client.cache_dir(home.unwrap_or_default().join(".cache/huggingface/hub"));
        }
        let (sender, counts) = channel();
        let fetch = move || {
            let (owner, model) = hf_hub::split_id(name);
            let model = client.build_sync()?.model(owner, model);
            let file = || model.download_file().filename(FILE);
            let download = |_| file().progress(ByteCounts(sender)).send();
            file().local_files_only(true).send().or_else(download)
        };
        // The client reports from threads of its own, and `progress` belongs to this one.
        let path = thread::scope(|scope| {
            let (fetching, task) = (scope.spawn(fetch), format!("downloading {name}"));
            counts.iter().for_each(|(done, total)| progress(&task, done, total));
            fetching.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
        });
        let path = path.map_err(|error: HFError| {
            let remedy = format!("run `hf download {name} {FILE}`, or name a copy of that file");
            Error::in_file(name)(format!("it cannot be downloaded ({error}); {remedy}"))
        })?;
        Ok(Self { name: name.into(), path })
    }
}

/// Passes on how many bytes have come, and of how many.
struct ByteCounts(Sender<(usize, usize)>);

impl ProgressHandler for ByteCounts {
    fn on_progress(&self, event: &ProgressEvent) {
        let (done, total) = match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) if !files.is_empty() => {
                (files[0].bytes_completed, files[0].total_bytes)
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed,
                total_bytes,
                ..
            }) => (*bytes_completed, *total_bytes),
            _ => return,
        };
        self.0.send((done as usize, total as usize)).ok();
    }
}
