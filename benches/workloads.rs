//! Every workload of `sceneloom bench`, under criterion: `./dev bench [FILTER]`.

use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use sceneloom::autograd::{Options, Precision};
use sceneloom::bench::workloads;
use sceneloom::gpu::Gpu;

fn main() -> sceneloom::Result<()> {
    let gpu = Gpu::new()?;
    let options = Options::new(&gpu, Precision::Mixed);
    let mut workloads = workloads();
    workloads.retain(|workload| workload.is_offered(options));
    // On a software driver, heavy workloads run only if a filter is given to select them.
    let is_filtered = std::env::args().skip(1).any(|argument| !argument.starts_with('-'));
    workloads.retain(|workload| !workload.is_heavy || is_filtered || !gpu.capabilities().software);
    // `cargo test --benches` passes no `--bench`, and compiling them all would take minutes.
    if !std::env::args().any(|argument| argument == "--bench") {
        workloads.truncate(1);
    }

    // A step can take a second on a software driver, so samples are few and of equal length.
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    let mut group = criterion.benchmark_group("sceneloom");
    group.sampling_mode(SamplingMode::Flat);
    for workload in workloads {
        // Criterion calls the closure only if its filter selects the name, and then many times.
        let mut prepared = None;
        group.bench_function(&workload.name, |bencher| {
            let prepared = prepared.get_or_insert_with(|| workload.prepare(&gpu, options).unwrap());
            bencher.iter_custom(|runs| prepared.time(runs as usize).unwrap());
        });
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
