//! The options that steer: pins, and what to keep of an earlier result.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use sceneloom::output::RESULT_ENDINGS;
use sceneloom::scene::{Layout, Prompt, Steering, Vocabulary};

use super::output::Origin;

#[derive(clap::Args)]
#[command(next_help_heading = "Steering")]
#[group(id = "steering")]
pub struct Arguments {
    /// Pin an object: "boat at 0.3 0.7", "sky size 40%" or "tree#2 box 0 0.2 0.3 0.9"
    #[arg(long, value_name = "PIN")]
    pin: Vec<String>,
    /// Edit an earlier result, such as out/0000-0. Objects that it has too stay as they were
    #[arg(long, value_name = "RESULT")]
    from: Option<PathBuf>,
    /// Hold these of its objects exactly and, unless --redraw is given, draw all others again
    #[arg(long, value_name = "OBJECT,...", value_delimiter = ',', requires = "from")]
    keep: Vec<String>,
    /// Draw these of its objects again
    #[arg(long, value_name = "OBJECT,...", value_delimiter = ',', requires = "from")]
    redraw: Vec<String>,
}

/// A result that an earlier run wrote.
pub struct Earlier {
    pub prompt: Prompt,
    pub layout: Layout,
    pub style: Option<Origin>,
    pub files: [PathBuf; 2],
}

impl Arguments {
    pub fn earlier(&self, vocabulary: &Vocabulary) -> anyhow::Result<Option<Earlier>> {
        let Some(from) = &self.from else { return Ok(None) };
        let [report, instances] = files_of(from)?;
        let (prompt, layout) = Prompt::read_result(&report, &instances, vocabulary)?;
        Ok(Some(Earlier {
            prompt,
            layout,
            style: Origin::of_style(&report),
            files: [report, instances],
        }))
    }

    pub fn steering(
        &self,
        mut prompt: Prompt,
        earlier: Option<&Earlier>,
        vocabulary: &Vocabulary,
    ) -> anyhow::Result<Steering> {
        for pin in &self.pin {
            prompt.add_pins(pin, vocabulary).context("--pin")?;
        }
        let Some(earlier) = earlier else { return Ok(prompt.into()) };
        let find = |names: &[String]| -> Result<Vec<_>, _> {
            let names = names.iter().filter(|name| !name.trim().is_empty());
            names.map(|name| prompt.find(name, vocabulary)).collect()
        };
        let (kept, redrawn) =
            (find(&self.keep).context("--keep")?, find(&self.redraw).context("--redraw")?);
        for &object in &kept {
            let name = prompt.label(object, vocabulary);
            if redrawn.contains(&object) {
                bail!("`{name}` is in both --keep and --redraw; take it out of one");
            }
            if earlier.prompt.find(&name, vocabulary).is_err() {
                bail!("--keep: the earlier result has no `{name}`");
            }
        }
        let mut steering = Steering::editing(prompt, &earlier.prompt, &earlier.layout)?;
        kept.iter().try_for_each(|&object| steering.lock(object))?;
        redrawn.iter().try_for_each(|&object| steering.redraw(object))?;
        if redrawn.is_empty() && !kept.is_empty() {
            steering.redraw_unlocked();
        }
        Ok(steering)
    }
}

/// The report and the instance image of a result, given its name, any of its files, or a folder in
/// which it is alone.
fn files_of(result: &Path) -> anyhow::Result<[PathBuf; 2]> {
    let (mut result, [report, instances, ..]) = (result.to_owned(), RESULT_ENDINGS);
    if let Ok(entries) = result.read_dir() {
        let paths = entries.flatten().map(|entry| entry.path());
        let mut found = paths.filter(|path| path.to_string_lossy().ends_with(instances));
        let (Some(only), None) = (found.next(), found.next()) else {
            let example = result.join("0000-0");
            bail!("--from takes one result of a folder, such as {}", example.display());
        };
        result = only;
    }
    let name = result.file_name().unwrap_or_default().to_string_lossy();
    let mut endings = RESULT_ENDINGS.into_iter().chain([""]);
    let stem = endings.find_map(|ending| name.strip_suffix(ending)?.strip_suffix('.'));
    Ok([report, instances]
        .map(|ending| result.with_file_name(format!("{}.{ending}", stem.unwrap_or(&name)))))
}
