//! The options that a SPADE generator was trained with.

use std::path::{Path, PathBuf};

use super::{SpadeArchitecture, Upsampling};
use crate::error::{Error, Result};
use crate::scene::{Vocabulary, read_text};

/// What a checkpoint's shapes cannot tell. The default is SPADE's setting for COCO-Stuff.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SpadeOptions {
    /// The classes, in the order of their channels. Without them, 182 classes are COCO-Stuff's, and
    /// any other count is numbered from 0.
    pub classes: Option<Vocabulary>,
    /// Whether a channel for unlabeled pixels follows the classes.
    pub unlabeled: bool,
    /// Whether the last channel marks the edges between instances.
    pub edges: bool,
    /// Without it, the least that the checkpoint's blocks allow.
    pub upsampling: Option<Upsampling>,
    /// The side of the pictures that it was trained on.
    pub size: usize,
}

impl Default for SpadeOptions {
    fn default() -> Self {
        let size = SpadeArchitecture::default().size;
        Self { classes: None, unlabeled: true, edges: true, upsampling: None, size }
    }
}

impl SpadeOptions {
    /// Where SPADE's training writes the options of a checkpoint.
    pub fn record_of(checkpoint: &Path) -> PathBuf {
        checkpoint.with_file_name("opt.txt")
    }

    /// The options in such a record, if there is one. Its lines are `name: value`, and then perhaps
    /// the default.
    pub fn recorded(record: &Path) -> Result<Option<Self>> {
        let text = record.is_file().then(|| read_text(record)).transpose();
        let text = text.map_err(Error::in_file(record))?.unwrap_or_default();
        let value = |name: &str| {
            let mut lines = text.lines().filter_map(|line| line.split_once(':'));
            lines.find(|line| line.0.trim() == name)?.1.split_whitespace().next()
        };
        let options = || {
            let upsampling = match value("num_upsampling_layers")? {
                "more" => Upsampling::More,
                "most" => Upsampling::Most,
                _ => Upsampling::Normal,
            };
            Some(Self {
                classes: None,
                unlabeled: value("contain_dontcare_label")? == "True",
                edges: value("no_instance")? == "False",
                upsampling: Some(upsampling),
                size: value("crop_size")?.parse().ok()?,
            })
        };
        Ok(options())
    }

    /// Fails for the published generators that the defaults would misread.
    pub(super) fn ensure_settled(&self, label_channels: usize) -> Result<(), String> {
        let (data, needs, otherwise) = match label_channels {
            151 if self.unlabeled && self.edges && self.classes.is_none() => {
                ("ADE20K", "--no-edges", "its --classes")
            }
            36 if self.upsampling.is_none() => {
                ("Cityscapes", "--no-unlabeled --upsampling more --size 512", "its --upsampling")
            }
            _ => return Ok(()),
        };
        Err(format!(
            "its {label_channels} input channels are those of SPADE's generator for {data}, which \
             needs {needs}; if it is another, give {otherwise}"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_are_not_taken_for_ade20k_or_cityscapes() {
        let usual = SpadeOptions::default();
        assert_eq!(usual.ensure_settled(184), Ok(()));
        assert!(usual.ensure_settled(151).is_err_and(|problem| problem.contains("--no-edges")));
        assert!(usual.ensure_settled(36).is_err_and(|problem| problem.contains("more")));
        let told = SpadeOptions { edges: false, upsampling: Some(Upsampling::More), ..usual };
        assert_eq!([151, 36].map(|channels| told.ensure_settled(channels)), [Ok(()), Ok(())]);
    }
}
