//! Downloads from the Hugging Face hub, into the cache that its other clients use.

#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{RootCerts, TlsConfig};

use super::Pretrained;
use crate::error::{Error, Result, ensure};
use crate::family::Progress;

const FILE: &str = "model.safetensors";
/// A download ends after so many attempts in a row that get no further.
const ATTEMPTS: u32 = 4;
const STALL: Duration = Duration::from_secs(15);
const BLOCK: usize = 1 << 16;

/// The one content that a model's file may have.
struct Pinned<'a> {
    name: &'a str,
    commit: &'a str,
    bytes: u64,
    sha256: &'a str,
}

const PINNED: [Pinned; 2] = [
    Pinned {
        name: Pretrained::INCEPTION,
        commit: "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
        bytes: 95_533_832,
        sha256: "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
    },
    Pinned {
        name: Pretrained::VGG_16,
        commit: "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        bytes: 553_432_986,
        sha256: "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    },
];

impl Pretrained {
    /// [`INCEPTION`](Self::INCEPTION) or [`VGG_16`](Self::VGG_16), which is downloaded unless the
    /// hub's cache has it, and checked against its SHA-256. Progress is in bytes.
    ///
    /// It obeys `HF_HOME`, `HF_HUB_CACHE`, `HF_ENDPOINT`, `HF_TOKEN` and `HF_HUB_OFFLINE`.
    pub fn download(name: &str, progress: Progress) -> Result<Self> {
        let failure = |problem: String| {
            let remedy = format!("run `hf download {name} {FILE}`, or name a copy of that file");
            Error::in_file(name)(format!("it cannot be downloaded ({problem}); {remedy}"))
        };
        let pinned = PINNED.iter().find(|pinned| pinned.name == name);
        let pinned = pinned.ok_or_else(|| failure("its checksum is not known".into()))?;
        let path = Hub::from_environment()?.fetch(pinned, progress).map_err(failure)?;
        Ok(Self { name: name.into(), path })
    }

    /// Whether `path` is where some cache keeps the model of that name.
    pub(crate) fn is_cached_at(name: &str, path: &Path) -> bool {
        path.to_string_lossy().contains(&repository(name))
    }
}

struct Hub {
    endpoint: String,
    cache: PathBuf,
    token: Option<String>,
    is_offline: bool,
    /// How long a connection may be silent.
    stall: Duration,
    /// The same once the hub has been slow to answer, as a mirror is while it fetches the file.
    long_stall: Duration,
    /// The wait before the second attempt, which then doubles.
    pause: Duration,
}

/// Why an attempt failed.
enum Failure {
    /// No answer came in time.
    Unanswered,
    /// Another attempt may go better.
    Transient(String),
    Permanent(String),
}

impl From<io::Error> for Failure {
    /// An error of the disk.
    fn from(error: io::Error) -> Self {
        Self::Permanent(error.to_string())
    }
}

impl Hub {
    fn from_environment() -> Result<Self> {
        let variable = |name| env::var(name).ok().filter(|value| !value.trim().is_empty());
        let folder = |name, below| {
            let path = PathBuf::from(env::var_os(name).filter(|path| !path.is_empty())?);
            let in_home =
                path.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
            Some(in_home.unwrap_or(path).join(below))
        };
        let cache = folder("HF_HUB_CACHE", "")
            .or_else(|| folder("HUGGINGFACE_HUB_CACHE", ""))
            .or_else(|| folder("HF_HOME", "hub"))
            .or_else(|| folder("XDG_CACHE_HOME", "huggingface/hub"))
            .or_else(|| Some(env::home_dir()?.join(".cache/huggingface/hub")));
        ensure(cache.is_some(), "HF_HOME", "set, since there is no home folder")?;
        let is_on = |value: String| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase());
        let timeout = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.parse().ok());
        let long_stall = timeout.map_or(STALL, |seconds: u32| Duration::from_secs(seconds.into()));
        Ok(Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            cache: cache.unwrap_or_default(),
            token: variable("HF_TOKEN").map(|token| token.trim().into()),
            is_offline: variable("HF_HUB_OFFLINE").is_some_and(is_on),
            stall: STALL.min(long_stall),
            long_stall,
            pause: Duration::from_secs(1),
        })
    }

    /// The path of a checked copy.
    fn fetch(&self, pinned: &Pinned, progress: Progress) -> Result<PathBuf, String> {
        let repository = repository(pinned.name);
        let folder = self.cache.join(&repository);
        if let Some(copy) = pinned.copy_in(&folder) {
            return Ok(copy);
        }
        if self.is_offline {
            let cache = self.cache.display();
            return Err(format!("HF_HUB_OFFLINE is set, and {cache} has no sound copy"));
        }
        let task = format!("downloading {} ({} MB)", pinned.name, pinned.bytes.div_ceil(1_000_000));
        let tell = |done: u64| progress(&task, done as usize, pinned.bytes as usize);
        tell(0);

        let blame = |error: io::Error| format!("{}: {error}", self.cache.display());
        let lock = self.cache.join(format!(".locks/{repository}/{}.lock", pinned.sha256));
        let lock = open(&lock).map_err(blame)?;
        // Without locks two downloads may mix, and the checksum then refuses the result.
        let _ = lock.lock();
        if let Some(copy) = pinned.copy_in(&folder) {
            return Ok(copy);
        }
        let partial = folder.join(format!("blobs/{}.incomplete", pinned.sha256));
        self.complete(pinned, &partial, &tell)?;
        let snapshot = folder.join("snapshots").join(pinned.commit);
        let path = snapshot.join(FILE);
        fs::create_dir_all(snapshot).and_then(|()| fs::rename(partial, &path)).map_err(blame)?;
        Ok(path)
    }

    /// Makes `partial` the whole file. What has come stays there for the next time.
    fn complete(&self, pinned: &Pinned, partial: &Path, tell: &dyn Fn(u64)) -> Result<(), String> {
        let length = || partial.metadata().map_or(0, |file| file.len());
        let (mut failures, mut furthest, mut stall) = (0, length(), self.stall);
        loop {
            let problem = match self.attempt(pinned, partial, stall, tell) {
                Ok(()) => return Ok(()),
                Err(Failure::Permanent(problem)) => return Err(problem),
                Err(Failure::Transient(problem)) => problem,
                Err(Failure::Unanswered) => {
                    stall = self.long_stall;
                    "the server does not answer".into()
                }
            };
            failures = if length() > furthest { 1 } else { failures + 1 };
            furthest = furthest.max(length());
            if failures == ATTEMPTS {
                return Err(problem);
            }
            thread::sleep(self.pause * (1 << (failures - 1)));
        }
    }

    fn attempt(
        &self,
        pinned: &Pinned,
        partial: &Path,
        stall: Duration,
        tell: &dyn Fn(u64),
    ) -> Result<(), Failure> {
        let mut file = open(partial)?;
        let mut length = file.seek(io::SeekFrom::End(0))?;
        let mut is_fresh = false;
        if length < pinned.bytes {
            let response = self.request(pinned, length, stall)?;
            if response.status() != 206 {
                length = file.seek(io::SeekFrom::Start(0))?;
            }
            is_fresh = length == 0;
            let due = pinned.bytes - length;
            if let Some(sent) = response.body().content_length().filter(|&sent| sent != due) {
                let problem = format!("the server sends {sent} bytes, where {due} are due");
                return Err(Failure::Transient(problem));
            }
            let (mut body, mut block) = (response.into_body().into_reader().take(due), [0; BLOCK]);
            while length < pinned.bytes {
                let count = match body.read(&mut block) {
                    Ok(0) => Err(Failure::Transient("the connection closed early".into())),
                    read => read.map_err(|error| Failure::Transient(error.to_string())),
                }?;
                file.write_all(&block[..count])?;
                length += count as u64;
                tell(length);
            }
            file.sync_all()?;
        }
        if pinned.is_in(partial) {
            return Ok(());
        }
        fs::remove_file(partial)?;
        // After resuming, the earlier part may be to blame.
        let failure = if is_fresh { Failure::Permanent } else { Failure::Transient };
        Err(failure("what came does not match its SHA-256 checksum".into()))
    }

    fn request(
        &self,
        Pinned { name, commit, .. }: &Pinned,
        from: u64,
        stall: Duration,
    ) -> Result<ureq::http::Response<ureq::Body>, Failure> {
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .user_agent(concat!("sceneloom/", env!("CARGO_PKG_VERSION")))
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_resolve(Some(self.stall))
            .timeout_connect(Some(self.stall))
            .timeout_per_read(Some(stall));
        let url = format!("{}/{name}/resolve/{commit}/{FILE}", self.endpoint.trim_end_matches('/'));
        let mut request = config.build().new_agent().get(url);
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        if from > 0 {
            request = request.header("range", format!("bytes={from}-"));
        }
        request.call().map_err(|error| match error {
            ureq::Error::Timeout(_) => Failure::Unanswered,
            ureq::Error::StatusCode(401 | 403) if self.token.is_some() => {
                Failure::Permanent(format!("{error}; check HF_TOKEN"))
            }
            ureq::Error::StatusCode(408 | 429 | 500..)
            | ureq::Error::Io(_)
            | ureq::Error::Protocol(_) => Failure::Transient(error.to_string()),
            _ => Failure::Permanent(error.to_string()),
        })
    }
}

impl Pinned<'_> {
    /// A sound copy in the model's folder of the cache, whichever client put it there.
    fn copy_in(&self, folder: &Path) -> Option<PathBuf> {
        let snapshots = folder.join("snapshots").read_dir().into_iter().flatten().flatten();
        let copies = snapshots.map(|snapshot| snapshot.path().join(FILE));
        copies.chain([folder.join("blobs").join(self.sha256)]).find(|path| self.is_in(path))
    }

    fn is_in(&self, path: &Path) -> bool {
        let sha256 = || -> io::Result<String> {
            let (mut file, mut block, mut hasher) = (File::open(path)?, [0; BLOCK], Sha256::new());
            while let count @ 1.. = file.read(&mut block)? {
                hasher.update(&block[..count]);
            }
            Ok(hexadecimal(&hasher.finalize()))
        };
        path.metadata().is_ok_and(|file| file.len() == self.bytes)
            && sha256().is_ok_and(|found| found == self.sha256)
    }
}

/// The folder of a model in the cache.
fn repository(name: &str) -> String {
    format!("models--{}", name.replace('/', "--"))
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Opens a file for writing, and makes it and its folders if need be.
fn open(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.with_file_name(""))?;
    File::options().write(true).create(true).truncate(false).open(path)
}
