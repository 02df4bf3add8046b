//! The commands on real data sets. `cargo test -- --ignored` runs these.

use sceneloom::models::{LayoutModel, RendererModel};

use crate::common::data;
use crate::desk::{Desk, TRAIN_LAYOUT, TRAIN_RENDERER};

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn the_bundled_layout_model_scores_well_on_held_out_scenes() {
    let report = Desk::new().run(&format!("eval '{}' --json", data("outdoor").display())).json();
    assert_eq!(report["scenes"], 143);
    let score = |name: &str| report[name].as_f64().unwrap();
    for (name, least) in [
        ("relation_score", 0.99),
        ("coverage", 0.999),
        ("visibility", 0.999),
        ("layout_diversity", 0.25),
    ] {
        assert!(score(name) >= least, "{name}: {report}");
    }
    let floor = report["truth"]["shape_distance"].as_f64().unwrap();
    assert!(score("overlap") == 0.0 && score("shape_distance") <= 1.5 * floor, "{report}");
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn both_kinds_train_on_coco_and_work_together() {
    let (desk, coco) = (Desk::new(), format!("'{}'", data("coco").display()));
    let [layout, renderer] = [TRAIN_LAYOUT, TRAIN_RENDERER]
        .map(|train| desk.run(&format!("{train} {coco} --steps 2")).stdout.trim().to_owned());
    let vocabulary = LayoutModel::open(desk.path(&layout)).unwrap().vocabulary;
    assert_eq!(vocabulary.len(), 171);
    assert_eq!(RendererModel::open(desk.path(&renderer)).unwrap().vocabulary, vocabulary);

    let report = desk.run(&format!("eval {coco} --model {layout} --json")).json();
    assert_eq!(report["scenes"], 41);
    assert_eq!(report["truth"]["overlap"], 0.0);

    let graphs = data("graphs/figure_5_coco.json");
    desk.run(&format!("generate '{}' --model {layout} --renderer {renderer}", graphs.display()));
    assert_eq!(desk.list("out").len(), 8 * 4 + 1);
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn the_coco_model_draws_sg2ims_own_graphs() {
    let desk = Desk::new();
    desk.write("five.json", std::fs::read(data("graphs/figure_5_coco.json")).unwrap());
    desk.refuses("generate five.json", "--model coco");
    desk.run("generate five.json --model coco");
    let written = desk.list("out");
    assert!(written.contains("0007-0.layout.png") && !written.contains("0007-0.png"));
}
