//! The part of `sceneloom eval` that scores pictures.

use std::io::{self, Write};

use sceneloom::data::{Dataset, Need, Options};
use sceneloom::eval::{PictureReport, PictureScores, References, evaluate_pictures};
use sceneloom::gpu::Gpu;
use sceneloom::models::{LayoutModel, Painter, Renderer};
use sceneloom::{Error, Generator};

use super::Arguments;
use crate::data_options::open_split;

pub fn ensure_paintable(renderer: &Renderer, data: &Dataset) -> Result<(), Error> {
    let mut classes = data.summary().classes.keys();
    let unknown = classes.find(|class| renderer.vocabulary().find(class).is_err());
    unknown.map_or(Ok(()), |class| Err(Error::Unpaintable(class.clone())))
}

/// Whatever is quick to refuse comes before a download.
pub fn score(
    arguments: &Arguments,
    options: &Options,
    gpu: &Gpu,
    model: &LayoutModel,
    renderer: Renderer,
) -> anyhow::Result<PictureReport> {
    let size = renderer.architecture.size();
    let open = |split| open_split(arguments.data.as_deref(), split, size, options, Need::Pictures);
    let data = open(&arguments.split)?;
    ensure_paintable(&renderer, &data)?;
    let training = open("train").inspect_err(|error| say!("warning: no KID: {error}")).ok();

    let weights = arguments.judges.weights()?;
    weights.judge(gpu, &data, training.as_ref(), size, options, |judges| {
        let mut painter = Painter::new(gpu, renderer.clone())?;
        let mut generator = Generator::new(gpu, model.clone(), Some(renderer))?;
        generator.tries = 1;
        Ok(evaluate_pictures(
            model.vocabulary(),
            |graphs| generator.generate(graphs),
            &mut painter,
            judges,
        )?)
    })
}

pub fn write_table(out: &mut impl Write, report: &PictureReport) -> io::Result<()> {
    let References {
        pictures, picture_size: size, training_photos, kid_floor, kid_ceiling, ..
    } = report.references;
    writeln!(out, "\n{pictures} pictures of each kind, at {size}x{size}\n")?;
    writeln!(out, "{:<18}{:>12}{:>12}{:>12}{:>12}", "", "FID", "KID", "gap closed", "diversity")?;
    let all = |s: &PictureScores| [Some(s.fid), s.kid, s.gap_closed, s.diversity];
    let rows = [
        ("generated layouts", all(&report.generated)),
        ("true layouts", all(&report.from_true_layouts)),
        ("photos (floor)", [None, kid_floor, None, None]),
        ("flat (ceiling)", [None, kid_ceiling, None, None]),
    ];
    for (name, scores) in rows.into_iter().filter(|(_, scores)| *scores != [None; 4]) {
        let cells = scores.map(|score| score.map_or(" ".repeat(12), |s| format!("{s:>12.4}")));
        writeln!(out, "{name:<18}{}", cells.concat().trim_end())?;
    }
    let weights = &report.references.feature_weights;
    writeln!(out, "\nFID: against these scenes' {pictures} photos, by {weights}")?;
    if kid_floor.is_some() {
        writeln!(out, "KID: against {training_photos} training photos, by the same")?;
    }
    writeln!(out, "Diversity: LPIPS within {pictures} pairs, by {}", report.diversity_weights)
}
