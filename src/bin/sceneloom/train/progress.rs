//! A run's progress bar, and stopping it with a signal.

use std::fmt;
use std::ops::ControlFlow;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use sceneloom::train::{Recipe, Run, Splits, StepReport};

use crate::stop;

/// Trains until the run ends, or Ctrl-C or SIGTERM comes. It prints only if it is `shown`.
pub fn train_with_bar<R: Recipe>(
    run: &mut Run<R>,
    data: &Splits,
    shown: bool,
) -> anyhow::Result<()> {
    let bar = shown.then(|| new_bar(run.steps())).transpose()?;
    let (first, mut deferral) = (run.steps().0 + 1, None);
    let outcome = run.train(data, |progress| {
        // Drivers compile during the first step, and until that ends there is nothing to save.
        if progress.step > first {
            deferral.get_or_insert_with(stop::defer);
        }
        bar.iter().for_each(|bar| show(bar, &progress));
        if stop::is_requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    bar.iter().for_each(ProgressBar::finish_and_clear);
    Ok(outcome?)
}

fn new_bar((done, total): (usize, usize)) -> anyhow::Result<ProgressBar> {
    let rate = |state: &ProgressState, out: &mut dyn fmt::Write| {
        let _ = write!(out, "{:.1} steps/s", state.per_sec());
    };
    let style =
        ProgressStyle::with_template("{bar:24} {pos}/{len}, {rate}, {eta} left  {wide_msg}")?
            .with_key("rate", rate);
    let bar = ProgressBar::new(total as u64).with_style(style).with_position(done as u64);
    bar.reset_eta();
    Ok(bar)
}

fn show(bar: &ProgressBar, &StepReport { step, losses, scores, .. }: &StepReport) {
    match scores {
        Some(scores) => {
            let shown = listed(if scores.is_empty() { losses } else { scores });
            let seconds = bar.elapsed().as_secs();
            bar.suspend(|| say!("step {step}, {seconds} s: {shown}"));
        }
        None if step as u64 <= bar.position() => {
            bar.suspend(|| say!("warning: the device was lost; going on from step {}", step - 1));
        }
        None => {}
    }
    bar.set_position(step as u64);
    bar.set_message(listed(losses));
}

fn listed(values: &[(String, f64)]) -> String {
    values.iter().map(|(name, value)| format!("{name} {value:.3}")).collect::<Vec<_>>().join(", ")
}
