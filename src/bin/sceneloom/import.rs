//! `sceneloom import`: a PyTorch checkpoint in, a model file out.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::ensure;
use sceneloom::data::read_vocabulary;
use sceneloom::import::{
    Network, Sg2imOptions, SpadeOptions, identify, import_sg2im, import_spade, import_weights,
};
use sceneloom::models::{Architecture, Model, Upsampling};
use sceneloom::output::Destination;

use crate::stop;

#[derive(clap::Args)]
pub struct Arguments {
    /// The checkpoint of a SPADE generator, of an sg2im model, or of a network that `eval` uses
    checkpoint: PathBuf,
    /// The class list, whose ids are in the model's order [default: the checkpoint's own, or else
    /// COCO-Stuff's if there are as many, or else numbers from 0]
    #[arg(long, value_name = "FILE")]
    classes: Option<PathBuf>,
    /// It has no channel for unlabeled pixels: SPADE ran without --contain_dontcare_label
    #[arg(long)]
    no_unlabeled: bool,
    /// It has no channel for the edges between instances: SPADE ran with --no_instance
    #[arg(long)]
    no_edges: bool,
    /// SPADE's --num_upsampling_layers [default: as in opt.txt beside the checkpoint, or else
    /// normal, or most if it has that block]
    #[arg(long)]
    upsampling: Option<Upsampling>,
    /// The style encoder of a SPADE generator that ran with --use_vae, such as latest_net_E.pth
    #[arg(long, value_name = "FILE")]
    encoder: Option<PathBuf>,
    /// The side of the pictures that it was trained on [default: for SPADE as in opt.txt, or else
    /// 256; for sg2im the checkpoint's own, or else 64]
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    /// The model file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    overwrite: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { checkpoint, classes, encoder, out, .. } = arguments;
    let Arguments { no_unlabeled, no_edges, upsampling, size, overwrite, .. } = arguments;
    let record = SpadeOptions::record_of(&checkpoint);
    let inputs = [&checkpoint, &record].into_iter().chain(&classes).chain(&encoder);
    let out = Destination { path: out, overwrite, inputs: inputs.cloned().collect() };
    out.check()?;
    let network = identify(&checkpoint)?;
    ensure!(
        network == Network::Spade
            || !(no_unlabeled || no_edges || upsampling.is_some() || encoder.is_some()),
        "--no-unlabeled, --no-edges, --upsampling and --encoder are for SPADE generators, and this is not one"
    );
    let classes = classes.as_deref().map(read_vocabulary).transpose()?;

    let (bytes, summary) = match network {
        Network::Spade => {
            let known = SpadeOptions::recorded(&record)?;
            known.iter().for_each(|_| say!("SPADE's options are from {}", record.display()));
            let mut options = known.unwrap_or_default();
            options.classes = classes;
            options.unlabeled &= !no_unlabeled;
            options.edges &= !no_edges;
            options.upsampling = upsampling.or(options.upsampling);
            options.size = size.unwrap_or(options.size);
            let mut model = import_spade(&checkpoint, &options)?;
            encoder.iter().try_for_each(|path| model.import_encoder(path))?;
            summarized(&format!("a SPADE generator of ngf {}", model.architecture.ngf), &model)?
        }
        Network::Sg2im => {
            let mut options = Sg2imOptions::default();
            (options.classes, options.size) = (classes, size);
            summarized("an SG2Im model", &import_sg2im(&checkpoint, &options)?)?
        }
        Network::Metric(name) => {
            ensure!(classes.is_none() && size.is_none(), "--classes and --size are not for {name}");
            let file = import_weights(&checkpoint)?;
            (file.to_bytes(false)?, format!("the {} tensors of {name}", file.arrays.len()))
        }
    };
    let _writing = stop::defer();
    out.write(&bytes)?;
    say!("{summary}");
    Ok(writeln!(io::stdout(), "{}", out.path.display())?)
}

/// A model's file, and a line by which to check what was guessed.
fn summarized<A: Architecture>(kind: &str, model: &Model<A>) -> anyhow::Result<(Vec<u8>, String)> {
    let (size, vocabulary) = (model.architecture.size(), &model.vocabulary);
    let summary = format!(
        "{kind} for {size}x{size}, with {} classes from `{}` to `{}`",
        vocabulary.len(),
        vocabulary.name(0),
        vocabulary.name(vocabulary.len() - 1)
    );
    Ok((model.to_bytes()?, summary))
}
