//! Progress on standard error.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// One bar for a series of tasks. Without a terminal, each is named in a line.
pub fn progress_bar() -> anyhow::Result<impl Fn(&str, usize, usize) + Send + Sync> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len} {eta}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    Ok(move |task: &str, done: usize, total: usize| {
        if bar.message() != task || done == 0 {
            if bar.is_hidden() && bar.message() != task {
                say!("{task}");
            }
            bar.reset();
            bar.set_message(task.to_owned());
        }
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        if done == total {
            bar.finish_and_clear();
        }
    })
}
