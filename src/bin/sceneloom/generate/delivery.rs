//! Results are made on one thread and written on another, which can stop at any moment and still
//! leave a valid set.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sceneloom::scene::Vocabulary;

use super::engine::Engine;
use super::output::{Made, Output, Request};
use crate::stop;

/// How often the writer looks for a request to stop.
const POLL: Duration = Duration::from_millis(50);

/// Makes the `chunks` of requests, which hold `total` in all, and writes them.
pub fn deliver<'a>(
    engine: impl FnOnce() -> anyhow::Result<Engine<'a>> + Send,
    mut chunks: impl Iterator<Item = Vec<Request<'a>>> + Send,
    total: u64,
    mut output: Output,
    vocabulary: &Vocabulary,
) -> anyhow::Result<()> {
    let style = ProgressStyle::with_template("generating {wide_bar} {pos}/{len} {eta}")?;
    let (bar, (sender, queue)) = (ProgressBar::new(total).with_style(style), sync_channel(0));
    std::thread::scope(|scope| {
        let deferral = stop::defer();
        scope.spawn(move || {
            let _ = match engine() {
                Ok(mut engine) => chunks.try_for_each(|chunk| sender.send(engine.generate(chunk))),
                Err(error) => sender.send(Err(error)),
            };
        });
        let mut outcome = Ok(());
        while outcome.is_ok()
            && let Some(results) = next(&queue)
        {
            outcome = match results {
                // After a failure here, the exports would list files that are not there.
                Ok(results) => show(&results, &output.write(&results)?, &bar, vocabulary),
                Err(error) => Err(error),
            };
        }
        bar.finish_and_clear();
        let (count, paths) = (output.count, output.finish()?);
        drop((deferral, queue));
        let shown = paths.iter().try_for_each(|path| writeln!(io::stdout(), "{}", path.display()));
        if stop::is_requested() {
            say!("interrupted, with {count} of {total} results written");
            stop::quit();
        }
        outcome.and(shown.map_err(Into::into))
    })
}

/// `None` at the end, or when a stop is requested.
fn next<T>(queue: &Receiver<T>) -> Option<T> {
    while !stop::is_requested() {
        match queue.recv_timeout(POLL) {
            Err(RecvTimeoutError::Timeout) => {}
            received => return received.ok(),
        }
    }
    None
}

fn show(
    results: &[Made],
    paths: &[std::path::PathBuf],
    bar: &ProgressBar,
    vocabulary: &Vocabulary,
) -> anyhow::Result<()> {
    for (Made { request, sample, .. }, path) in results.iter().zip(paths) {
        let prompt = request.steering.prompt();
        bar.suspend(|| {
            for fault in prompt.faults(&sample.layout) {
                say!("warning: {} {}", request.name, prompt.describe_fault(fault, vocabulary));
            }
            writeln!(io::stdout(), "{}", path.display())
        })?;
        bar.inc(1);
    }
    Ok(())
}
