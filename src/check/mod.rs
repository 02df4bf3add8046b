//! Proving a device: every kind of kernel, and the faults that drivers are known for, against known
//! results.
//!
//! ```no_run
//! let gpu = sceneloom::gpu::Gpu::new()?;
//! for check in sceneloom::check::checks(&gpu) {
//!     println!("{}: {}", check.name, check.verdict);
//! }
//! # Ok::<(), sceneloom::gpu::Error>(())
//! ```

mod hazards;
mod probes;
mod summary;

use std::collections::BTreeSet;
use std::fmt;

use crate::autograd::{Family, Options, Precision, Tape, check_families};
use crate::gpu::{Gpu, Program, Result, Variant};

/// One thing that was tried on a device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// What was tried.
    pub name: String,
    /// How it went.
    pub verdict: Verdict,
    /// The kernels that it ran against known results.
    pub variants: BTreeSet<Variant>,
}

/// How a [`Check`] went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The results are right.
    Right,
    /// They are wrong, or there are none, for this reason.
    Wrong(String),
    /// The device has no cooperative matrices, so the engine does not use this.
    NotOffered,
}

impl Verdict {
    fn unless(wrong: Option<String>) -> Self {
        wrong.map_or(Self::Right, Self::Wrong)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Right => f.write_str("right"),
            Self::Wrong(reason) => write!(f, "WRONG: {reason}"),
            Self::NotOffered => f.write_str("not offered by this adapter"),
        }
    }
}

/// Every check, each made as the iterator comes to it. One that fails does not stop the rest.
pub fn checks(gpu: &Gpu) -> impl Iterator<Item = Check> {
    let probes = probes::ALL.iter().map(|&(name, probe)| {
        Trial::run(gpu, name, |trial| Ok(summary::compare(name, &probes::run(trial, probe)?)))
    });
    let hazards = hazards::ALL.iter().map(|&(name, hazard)| Trial::run(gpu, name, hazard));
    probes.chain(hazards).chain(std::iter::once(gpu).flat_map(convolution_tiles))
}

/// The plain tile, with which the others are compared, is among the probes.
fn convolution_tiles(gpu: &Gpu) -> [Check; Family::ALL.len()] {
    let tiles = check_families(gpu);
    Family::ALL.map(|family| {
        Trial::run(gpu, format!("{family:?} convolutions, {} tiles", family.tiles()), |_| {
            let own = tiles.clone()?.into_iter().filter(|tile| tile.family == family);
            let verdicts = own.map(|tile| Some((tile.tile, tile.agrees?)));
            let Some(verdicts) = verdicts.collect::<Option<Vec<_>>>() else {
                return Ok(Verdict::NotOffered);
            };
            let wrong: Vec<_> = verdicts.iter().filter(|tile| !tile.1).map(|tile| tile.0).collect();
            let reason = format!("tiles {wrong:?} disagree with the plain kernel");
            Ok(Verdict::unless((!wrong.is_empty()).then_some(reason)))
        })
    })
}

/// A check in progress.
struct Trial<'g> {
    gpu: &'g Gpu,
    variants: BTreeSet<Variant>,
}

impl<'g> Trial<'g> {
    fn run(
        gpu: &'g Gpu,
        name: impl Into<String>,
        check: impl FnOnce(&mut Self) -> Result<Verdict>,
    ) -> Check {
        let mut trial = Self { gpu, variants: BTreeSet::new() };
        let verdict = check(&mut trial).unwrap_or_else(|error| Verdict::Wrong(error.to_string()));
        Check { name: name.into(), verdict, variants: trial.variants }
    }

    /// The kernels that the device usually gets, with poison wherever they should not read.
    fn options(&self) -> Options {
        Options { audit: true, ..Options::new(self.gpu, Precision::Full) }
    }

    fn compile(&mut self, tape: &Tape, options: Options) -> Result<Program> {
        self.variants.extend(tape.plan(options)?.variants().into_iter().cloned());
        tape.compile_with(self.gpu, options)
    }
}
