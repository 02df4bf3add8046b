//! The networks that score pictures: their options and their weights.

use std::path::PathBuf;

use anyhow::Context;
use clap::builder::RangedU64ValueParser;
use sceneloom::data::{Dataset, Options};
use sceneloom::eval::{Inception, Judges, Lpips, PictureScorer, PictureSettings, Pretrained};
use sceneloom::gpu::Gpu;

use crate::progress_bar::progress_bar;

#[derive(clap::Args)]
#[command(next_help_heading = "Pictures")]
pub struct JudgeOptions {
    /// Inception-v3 for FID and KID: pytorch-fid's or torchvision's [default: download
    /// timm/inception_v3.tv_in1k]
    #[arg(long, value_name = "FILE")]
    inception: Option<PathBuf>,
    /// torchvision's AlexNet or VGG-16, for diversity [default: download timm/vgg16.tv_in1k]
    #[arg(long, value_name = "FILE")]
    lpips_backbone: Option<PathBuf>,
    /// LPIPS's alex.pth or vgg.pth [default: none, which leaves diversity uncalibrated]
    #[arg(long, value_name = "FILE")]
    lpips_heads: Option<PathBuf>,
    /// Score the pictures of the first N scenes only
    #[arg(long, value_name = "N", value_parser = two_or_more())]
    pictures: Option<usize>,
    /// The most training photos that KID compares with
    #[arg(long, value_name = "N", value_parser = two_or_more())]
    #[arg(default_value_t = PictureSettings::TRAINING_PHOTOS)]
    training_photos: usize,
}

fn two_or_more() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(2..)
}

/// The judges' files, all on disk.
pub struct Weights<'a> {
    options: &'a JudgeOptions,
    inception: Pretrained,
    backbone: Pretrained,
}

impl JudgeOptions {
    /// Fails unless the files that were named exist.
    pub fn ensure_files(&self) -> anyhow::Result<()> {
        for file in [&self.inception, &self.lpips_backbone, &self.lpips_heads].into_iter().flatten()
        {
            file.metadata().with_context(|| file.display().to_string())?;
        }
        Ok(())
    }

    /// Finds the files that were named, and then downloads the others.
    pub fn weights(&self) -> anyhow::Result<Weights<'_>> {
        self.ensure_files()?;
        let progress = progress_bar()?;
        let weights = |file: &Option<PathBuf>, name| match file {
            Some(file) => Ok(Pretrained::file(file)),
            None => Pretrained::download(name, &progress),
        };
        let backbone = weights(&self.lpips_backbone, Pretrained::VGG_16)?;
        let inception = weights(&self.inception, Pretrained::INCEPTION)?;
        Ok(Weights { options: self, inception, backbone })
    }
}

impl Weights<'_> {
    fn open(&self, gpu: &Gpu, size: usize) -> anyhow::Result<(Inception, Lpips)> {
        let heads = self.options.lpips_heads.as_ref().map(Pretrained::file);
        let lpips = Lpips::open(gpu, &self.backbone, heads.as_ref())?;
        lpips.check_side(size)?;
        Ok((Inception::open(gpu, &self.inception)?, lpips))
    }

    /// Fails if they could not [judge](Self::judge) pictures of `data`.
    pub fn check(&self, gpu: &Gpu, data: &Dataset, size: usize) -> anyhow::Result<()> {
        PictureScorer::scenes(data, usize::MAX)?;
        self.open(gpu, size).map(drop)
    }

    /// Measures the photos at that `size`, and then has `score` use the judges.
    pub fn judge<T>(
        &self,
        gpu: &Gpu,
        data: &Dataset,
        training: Option<&Dataset>,
        size: usize,
        options: &Options,
        score: impl FnOnce(&mut Judges) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let ((mut inception, lpips), progress) = (self.open(gpu, size)?, progress_bar()?);
        let mut settings = PictureSettings::new(size);
        settings.scenes = self.options.pictures.unwrap_or(usize::MAX);
        settings.training_photos = self.options.training_photos;
        settings.cache = options.cache.as_ref().map(|folder| folder.join("features"));
        let scorer = PictureScorer::new(&mut inception, data, training, &settings, &progress)?;
        score(&mut Judges { scorer, lpips })
    }
}
