//! `sceneloom generate`.

use std::collections::BTreeSet;

use image::ColorType;
use sceneloom::models::LayoutModel;
use sceneloom::scene::{Graph, Layout};
use serde_json::{Value, json};

use crate::desk::{Desk, TINY, mean_color, row_of_trees};

const ENDINGS: [&str; 4] = ["png", "layout.png", "instances.png", "json"];
const SCENE: &str = "sky above sea, boat inside sea, sun left of cloud";

fn files(samples: &[&str], endings: &[&str]) -> BTreeSet<String> {
    let names = samples.iter().flat_map(|s| endings.iter().map(move |end| format!("{s}.{end}")));
    names.chain(["sheet.png".into()]).collect()
}

#[track_caller]
fn assert_same_sample(desk: &Desk, one: &str, other: &str) {
    for ending in ENDINGS {
        desk.assert_same(&format!("{one}.{ending}"), &format!("{other}.{ending}"));
    }
}

fn column(report: &Value, list: &str, field: &str) -> Vec<Value> {
    report[list].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[test]
fn it_writes_four_files_for_each_sample_and_a_sheet() {
    let desk = Desk::new();
    desk.write("graphs.txt", "sky above sea\nsky above field\n");
    let output = desk.run(&format!("generate graphs.txt {TINY} --samples 2"));
    assert_eq!(desk.list("out"), files(&["0000-0", "0000-1", "0001-0", "0001-1"], &ENDINGS));
    let printed: Vec<_> = output.stdout.lines().map(|line| line.replace('\\', "/")).collect();
    let pictures = ["0000-0", "0000-1", "0001-0", "0001-1", "sheet"];
    assert_eq!(printed, pictures.map(|name| format!("out/{name}.png")));

    desk.run("generate sky --model layout.safetensors --no-image");
    assert_eq!(desk.list("out-2"), files(&["0000-0"], &ENDINGS[1..]));
}

#[test]
fn the_images_and_the_report_describe_one_layout() {
    let desk = Desk::new();
    desk.run(&format!("generate '{SCENE}' {TINY}"));
    let report = desk.json("out/0000-0.json");
    let vocabulary = LayoutModel::open(desk.path("layout.safetensors")).unwrap().vocabulary;
    let graph = Graph::parse(SCENE, &vocabulary).unwrap();
    assert_eq!(column(&report, "objects", "class"), ["sky", "sea", "boat", "sun", "cloud"]);
    assert_eq!(column(&report, "objects", "instance"), [1, 2, 3, 4, 5]);

    let [picture, colors, instances] =
        [0, 1, 2].map(|k| desk.image(&format!("out/0000-0.{}", ENDINGS[k])));
    assert_eq!([picture.color(), instances.color()], [ColorType::Rgb8, ColorType::L8]);
    assert_eq!([picture.width(), picture.height(), colors.width(), instances.width()], [32; 4]);
    let (colors, instances) = (colors.into_rgb8(), instances.into_luma8());
    for (color, &owner) in colors.pixels().zip(instances.iter()) {
        assert_eq!(color.0, vocabulary.classes()[graph.objects[usize::from(owner) - 1]].color);
    }
    for (object, owner) in report["objects"].as_array().unwrap().iter().zip(1..) {
        let own = instances.enumerate_pixels().filter(|pixel| pixel.2.0 == [owner]);
        let (xs, ys): (Vec<_>, Vec<_>) = own.map(|(x, y, _)| (x, y)).unzip();
        let [(left, width), (top, height)] = [&xs, &ys].map(|values| {
            let least = values.iter().min().unwrap();
            (least, values.iter().max().unwrap() + 1 - least)
        });
        assert_eq!(object["area"], xs.len());
        assert_eq!(object["bbox"], json!([left, top, width, height]));
    }
    let layout = Layout { size: 32, classes: graph.objects.clone(), owners: instances.into_raw() };
    assert_eq!(column(&report, "relations", "holds"), layout.holds(&graph));
}

#[test]
fn an_sg2im_list_of_lone_unrelated_and_crowded_graphs_generates() {
    let desk = Desk::new();
    let trees = |count: usize| {
        let edges: Vec<_> = (1..count).map(|k| json!([k - 1, "left of", k])).collect();
        json!({"objects": vec!["tree"; count], "relationships": edges})
    };
    let unrelated = json!({"objects": ["sky", "sea", "sand"], "relationships": []});
    desk.write("graphs.json", json!([trees(1), unrelated, trees(30), trees(64)]).to_string());
    desk.run(&format!("generate graphs.json {TINY} --tries 2"));
    for (number, (objects, edges)) in [(1, 0), (3, 0), (30, 29), (64, 63)].into_iter().enumerate() {
        let report = desk.json(&format!("out/000{number}-0.json"));
        let areas = column(&report, "objects", "area");
        assert_eq!((areas.len(), column(&report, "relations", "holds").len()), (objects, edges));
        let areas: Vec<_> = areas.iter().filter_map(Value::as_u64).filter(|&a| a > 0).collect();
        assert_eq!(areas.iter().sum::<u64>(), 32 * 32);
        assert!(3 * areas.len() >= objects, "{areas:?}");
    }
}

#[test]
fn a_seed_decides_every_byte() {
    let desk = Desk::new();
    for (seed, out) in [(7, "first"), (7, "again"), (8, "other")] {
        desk.run(&format!("generate '{SCENE}' {TINY} --seed {seed} --out {out}"));
    }
    assert_same_sample(&desk, "first/0000-0", "again/0000-0");
    desk.assert_same("first/sheet.png", "again/sheet.png");
    assert!(desk.read("first/0000-0.instances.png") != desk.read("other/0000-0.instances.png"));
}

#[test]
fn a_result_depends_neither_on_other_graphs_nor_on_the_number_of_samples() {
    let desk = Desk::new();
    desk.write("few.txt", format!("sky\n{SCENE}"));
    desk.write("many.txt", format!("{}\n{SCENE}\n{}", row_of_trees(5), row_of_trees(20)));
    desk.run(&format!("generate few.txt {TINY} --samples 2 --out few"));
    // Graph 1's first two samples fall on either side of the 64 that are made together.
    desk.run(&format!("generate many.txt {TINY} --samples 63 --out many"));
    assert_same_sample(&desk, "few/0001-0", "many/0001-0");
    assert_same_sample(&desk, "few/0001-1", "many/0001-1");
    assert!(desk.read("few/0001-0.png") != desk.read("few/0001-1.png"));
}

#[test]
fn more_tries_never_do_worse_and_each_fault_left_is_reported() {
    const SAMPLES: usize = 24;
    let desk = Desk::new();
    let [raw, best] = [1, 8].map(|tries| {
        let options = format!("--samples {SAMPLES} --tries {tries} --out {tries}");
        let warnings = desk.run(&format!("generate '{SCENE}' {TINY} {options}")).stderr;
        std::array::from_fn::<_, SAMPLES, _>(|sample| {
            let report = desk.json(&format!("{tries}/0000-{sample}.json"));
            let count = |list, field, bad: Value| {
                column(&report, list, field).iter().filter(|&value| *value == bad).count()
            };
            let faults =
                count("relations", "holds", json!(false)) + count("objects", "area", json!(0));
            assert_eq!(warnings.matches(&format!("warning: 0000-{sample} ")).count(), faults);
            faults
        })
    });
    assert!(best.iter().zip(&raw).all(|(best, raw)| best <= raw), "{best:?} {raw:?}");
    assert_ne!(best, raw);
}

#[test]
fn a_class_that_the_bundled_renderer_lacks_gives_layouts_and_a_warning() {
    let desk = Desk::new();
    let warnings = desk.run("generate 'cloud above sea' --model layout.safetensors").stderr;
    assert!(warnings.contains("the bundled renderer has no class `cloud`"), "{warnings}");
    assert_eq!(desk.list("out"), files(&["0000-0"], &ENDINGS[1..]));
}

#[test]
fn the_bundled_models_draw_the_scene_asked_for() {
    let desk = Desk::new();
    desk.run("generate 'sky above mountain, mountain above field' --samples 3");
    for sample in ["out/0000-0", "out/0000-1", "out/0000-2"] {
        let report = desk.json(&format!("{sample}.json"));
        assert_eq!(column(&report, "relations", "holds"), [true, true]);
        let [sky, field] = [0, 2].map(|object| mean_color(&desk, sample, object));
        let bluer = sky[2] - sky[0] > field[2] - field[0] + 20.0;
        let brighter = sky.iter().sum::<f64>() > field.iter().sum::<f64>() + 60.0;
        assert!(bluer || brighter, "{sample}: sky {sky:?}, field {field:?}");
    }
}
