//! `sceneloom import`: a PyTorch checkpoint in, a model file out.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use sceneloom::data::read_vocabulary;
use sceneloom::import::{SpadeOptions, import_spade};
use sceneloom::models::{SpadeArchitecture, Upsampling};

#[derive(clap::Args)]
pub struct Arguments {
    /// A SPADE generator's checkpoint, such as latest_net_G.pth
    checkpoint: PathBuf,
    /// The class list, whose ids are in the order of the channels [default: COCO-Stuff's if there
    /// are 182 classes, and else numbers from 0]
    #[arg(long, value_name = "FILE")]
    classes: Option<PathBuf>,
    /// It has no channel for unlabeled pixels: SPADE ran without --contain_dontcare_label
    #[arg(long)]
    no_unlabeled: bool,
    /// It has no channel for the edges between instances: SPADE ran with --no_instance
    #[arg(long)]
    no_edges: bool,
    /// SPADE's --num_upsampling_layers [default: normal, or most if it has that block]
    #[arg(long)]
    upsampling: Option<Upsampling>,
    /// The side of the pictures that it was trained on
    #[arg(long, value_name = "N", default_value_t = SpadeOptions::default().size)]
    size: usize,
    /// The model file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { checkpoint, classes, no_unlabeled, no_edges, upsampling, size, out } =
        arguments;
    let classes = classes.as_deref().map(read_vocabulary).transpose()?;
    let options =
        SpadeOptions { classes, unlabeled: !no_unlabeled, edges: !no_edges, upsampling, size };
    let model = import_spade(&checkpoint, &options)?;
    let is_elsewhere = out.canonicalize().ok() != checkpoint.canonicalize().ok();
    ensure!(is_elsewhere, "--out names the checkpoint itself; choose another file");
    std::fs::write(&out, model.to_bytes()?)
        .with_context(|| format!("cannot write {}", out.display()))?;

    let (SpadeArchitecture { ngf, .. }, vocabulary) = (model.architecture, model.vocabulary);
    eprintln!(
        "a SPADE generator of ngf {ngf} for {size}x{size}, with {} classes from `{}` to `{}`",
        vocabulary.len(),
        vocabulary.name(0),
        vocabulary.name(vocabulary.len() - 1)
    );
    Ok(writeln!(io::stdout(), "{}", out.display())?)
}
