//! `sceneloom eval`, `bench` and `devices`.

use std::collections::BTreeSet;

use crate::desk::Desk;

#[test]
fn eval_gives_each_metric_beside_that_of_the_true_layouts() {
    let desk = Desk::new();
    let report = desk.run("eval --model layout.safetensors --json").json();
    let table = desk.run("eval --model layout.safetensors").stdout;
    assert_eq!([&report["scenes"], &report["size"]], [200, 32]);
    for name in
        ["coverage", "overlap", "decisiveness", "relation_score", "visibility", "shape_distance"]
    {
        let [model, truth] =
            [&report, &report["truth"]].map(|scores| scores[name].as_f64().unwrap());
        assert!([model, truth].iter().all(|score| (0.0..=1.0).contains(score)), "{name}");
        let row = format!("{:<18}{model:>8.4}{truth:>14.4}", name.replace('_', " "));
        assert!(table.contains(&row), "{table}");
    }
    assert!(report["layout_diversity"].as_f64().unwrap() > 0.1);
    assert_eq!([&report["truth"]["relation_score"], &report["truth"]["overlap"]], [1.0, 0.0]);
}

#[test]
fn bench_gives_the_adapter_and_each_workloads_time_and_rate() {
    let report = Desk::new().run("bench --json fma-ceiling dense-384-512-forward").json();
    assert!(report["adapter"]["name"].is_string());
    let [ceiling, dense] = &report["workloads"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!([&ceiling["name"], &dense["name"]], ["fma-ceiling", "conv-dense-384-512-forward"]);
    let work = |row: &serde_json::Value| {
        1e6 * row["ms"].as_f64().unwrap() * row["gflops"].as_f64().unwrap()
    };
    assert!(work(ceiling) > 0.0);
    assert_eq!(work(dense).round(), 2.0 * 256.0 * 384.0 * 512.0);
}

#[test]
fn only_the_reference_convolutions_are_named_conv() {
    let desk = Desk::new();
    let list = desk.run("bench --list").stdout;
    assert_eq!(list.lines().filter(|name| name.starts_with("conv")).count(), 6 * 3);
    assert_eq!(list.lines().collect::<BTreeSet<_>>().len(), list.lines().count());
    desk.refuses("bench nothing", "there are: fma-ceiling, ");
}

#[test]
fn devices_numbers_the_adapters_as_the_device_option_does() {
    let desk = Desk::new();
    let list = desk.run("devices").stdout;
    let last = list.lines().count() - 1;
    let report = desk.run(&format!("bench --json fma-ceiling --device {last}")).json();
    let name = report["adapter"]["name"].as_str().unwrap();
    assert!(list.contains(&format!("{last}: {name} (")), "{list}");
}
