//! Bad input gets one clear message, and leaves nothing behind.

use serde_json::json;

use crate::desk::{Desk, TINY, TRAIN_LAYOUT, TRAIN_RENDERER, assert_refused, row_of_trees};

#[test]
fn graphs() {
    let desk = Desk::new();
    desk.write("range.json", r#"{"objects": ["sky", "sea"], "relationships": [[0, "above", 2]]}"#);
    desk.write("cut.json", r#"[{"objects": ["sky""#);
    for (graph, problem) in [
        ("sky above montain", "unknown class \"montain\"; did you mean \"mountain\""),
        ("sky abov sea", "unknown relation \"abov\"; did you mean \"above\""),
        ("range.json", "range.json: relationship 0 refers to object 2, which is out of range"),
        ("cut.json", "cut.json: "),
        ("missing.json", "cannot read missing.json"),
        ("", "the graph is empty"),
        (&row_of_trees(65), "the limit of 64 objects"),
    ] {
        desk.refuses(&format!("generate '{graph}'"), problem);
    }
    assert!(!desk.path("out").exists());
}

#[test]
fn options_of_generate() {
    let desk = Desk::new();
    for (options, problem) in [
        ("--samples 0", "--samples"),
        ("--samples 99999999999", "--samples"),
        ("--tries 0", "--tries"),
        ("--tries 99999999999", "--tries"),
        ("--size 0", "--size"),
        ("--size 5000", "--size"),
        ("--size 2048 --interpolate 1", "--interpolate takes a --size of at most 1024"),
        ("--export glign", "did you mean \"gligen\""),
        ("--pin river", "--pin: cannot read \"river\": a pin is an object and then"),
        ("--pin 'river at 64 64'", "from 0 to 1 or from 0% to 100%"),
        ("--pin 'boat at 0 0'", "--pin: the graph has no object \"boat\"; choose from river"),
        ("--keep river", "required arguments"),
        ("--model outdor", "one of the bundled [outdoor, coco]"),
        ("--model renderer.safetensors", "it holds a renderer, where a layout model is needed"),
        ("--renderer layout.safetensors", "it holds a layout model, where a renderer is needed"),
        ("--renderer checkpoint.safetensors", "it holds a renderer's checkpoint"),
        ("--renderer renderer.safetensors", "the renderer has no class `river`"),
        ("--device 'no such card'", "no adapter matches `no such card`; this machine has: "),
    ] {
        desk.refuses(&format!("generate river {options}"), problem);
    }
    assert!(!desk.path("out").exists());
}

#[test]
fn earlier_results() {
    let desk = Desk::new();
    desk.run(&format!("generate 'sky above sea, boat' {TINY} --samples 2 --out old"));
    desk.write("other.json", r#"{"objects": ["sky"]}"#);
    desk.write("alone.json", desk.read("old/0000-0.json"));
    desk.write("mixed.json", desk.read("old/0000-0.json"));
    desk.write("mixed.instances.png", desk.read("old/0000-0.layout.png"));
    for (options, problem) in [
        ("--from old", "--from takes one result of a folder"),
        ("--from nothing", "cannot read nothing.json"),
        ("--from other.json", "it is not a result's report"),
        ("--from alone", "cannot read alone.instances.png"),
        ("--from mixed", "mixed.instances.png: the layout has other objects than its graph"),
        ("--from old/0000-0 --redraw bot", "no object \"bot\"; did you mean \"boat\""),
        ("--from old/0000-0 --keep sky --redraw sky", "`sky` is in both --keep and --redraw"),
        ("--from old/0000-0 --keep sun sun", "the earlier result has no `sun`"),
    ] {
        desk.refuses(&format!("generate {TINY} {options}"), problem);
    }
    assert!(!desk.path("out").exists());
}

#[test]
fn model_files_cut_short() {
    let desk = Desk::new();
    let bytes = desk.read("layout.safetensors");
    for length in [0, 7, 100, bytes.len() / 2, bytes.len() - 1] {
        desk.write("cut", &bytes[..length]);
        desk.refuses("generate sky --model cut", "cut: it is damaged, cut short or not");
    }
}

#[test]
fn mutated_descriptions() {
    const MISFIT: &str = "it does not fit its own architecture";
    let desk = Desk::new();
    for (option, pointer, value, problem) in [
        ("model", "/format", json!(2), "it has format 2, and this release reads 1; upgrade"),
        ("model", "/kind", json!(7), "sceneloom did not write it"),
        ("model", "/content/vocabulary", json!([]), "invalid class list"),
        ("model", "/content/architecture/size", json!(1_u64 << 40), "`size` must be"),
        ("model", "/content/architecture/size", json!(256), MISFIT),
        ("model", "/content/architecture/widths", json!([4096]), MISFIT),
        ("model", "/content/architecture/widths", json!([]), "`widths` must be"),
        ("model", "/content/architecture/graph_layers", json!(u64::MAX), "`graph_layers` must be"),
        ("model", "/content/architecture/graph_layers", json!(0), MISFIT),
        ("model", "/content/architecture/noise", json!(-4), "invalid value"),
        ("renderer", "/content/architecture/embedding", json!(4096), MISFIT),
        ("renderer", "/content/architecture/layers_per_stage", json!(u64::MAX), "`layers_per_"),
    ] {
        let file = if option == "model" { "layout.safetensors" } else { "renderer.safetensors" };
        desk.mutate(file, "odd", |_, description| {
            *description.pointer_mut(pointer).unwrap() = value
        });
        desk.refuses(&format!("generate sky --{option} odd"), &format!("odd: {problem}"));
    }
}

#[test]
fn missing_misshapen_or_infinite_weights() {
    const NAME: &str = "logit.weight";
    let desk = Desk::new();
    let model = "layout.safetensors";
    desk.mutate(model, "missing", |file, _| drop(file.arrays.remove(NAME).unwrap()));
    desk.mutate(model, "misshapen", |file, _| {
        file.arrays.get_mut(NAME).unwrap().dimensions.reverse()
    });
    desk.mutate(model, "nan", |file, _| file.arrays.get_mut(NAME).unwrap().values[0] = f32::NAN);
    for (file, problem) in [
        ("missing", format!("it does not fit its own architecture (weights: `{NAME}` is missing")),
        ("misshapen", format!("it does not fit its own architecture (weights: `{NAME}` is [")),
        ("nan", format!("tensor `{NAME}` holds values that are not finite")),
    ] {
        for command in ["generate sky --model", "eval --model", "train layout --init"] {
            desk.refuses(&format!("{command} {file}"), &format!("{file}: {problem}"));
        }
    }
}

#[test]
fn no_adapter() {
    let desk = Desk::new();
    for line in ["generate sky", "devices", "bench", TRAIN_RENDERER] {
        let mut command = desk.command(line);
        // This back end is not compiled in, so it has no adapter on any machine.
        command.env("WGPU_BACKEND", "gl");
        assert_refused(command, "no Vulkan, Metal or DX12 adapter was found. Install");
    }
    assert!(!desk.path("out").exists() && !desk.path("runs").exists());
}

#[test]
fn recipes() {
    let desk = Desk::new();
    for (recipe, problem) in [
        ("[schedule]\nsteps = 5\n[losses", "line 3: "),
        ("base = 'best'", "`base` must be one of default, paper"),
        ("steps = 5", "`steps` is not one of the sections ["),
        ("[shedule]\nsteps = 5", "`shedule` is not one of the sections ["),
        ("[schedule]\nstep = 5", "`schedule.step`: unknown field `step`, expected one of `steps`"),
        ("[augment]\nmirror = true", "`augment.mirror`: unknown field"),
        ("[generator]\nwidths = 8", "`generator.widths`: invalid type"),
        ("[generator]\nwidths = [6]", "`widths` must be in multiples of 4"),
        ("[schedule]\ngenerator_rate = nan", "`generator_rate` must be"),
        ("[losses]\nl1 = -1", "`losses` must be"),
    ] {
        desk.write("mine.toml", recipe);
        desk.refuses("train layout --recipe mine.toml", &format!("mine.toml: {problem}"));
    }
}

#[test]
fn options_of_train() {
    let desk = Desk::new();
    for (arguments, problem) in [
        ("layout --recipe papr", "name a TOML file, or one of default, paper"),
        ("renderer --recipe layout.toml", "layout.toml: `"),
        ("layout --size 48", "`size` must be 32, 64, 128 or 256"),
        ("renderer --size 0", "`size` must be 32, 64, 128 or 256"),
        ("layout --steps 0", "`steps` must be at least 1"),
        ("layout --batch 99999999", "`batch` must be from 1 to"),
        ("layout --resume", "there is no run to resume"),
        ("layout nowhere", "nowhere: "),
        ("layout --init outdoor", "`--init` must be a model of the data's classes"),
        (
            "layout --init layout.safetensors --size 64",
            "`--init` must be a model of the run's size",
        ),
    ] {
        desk.refuses(&format!("train {arguments}"), problem);
    }
    assert!(!desk.path("runs").exists());
}

#[test]
fn data_that_does_not_suit() {
    let desk = Desk::new();
    desk.write_stripes("train", &[3, 4], &[]);
    desk.write_stripes("val", &[3], &[]);
    desk.refuses(&format!("{TRAIN_RENDERER} data"), "has no photos to train a renderer on");
    desk.refuses(&format!("{TRAIN_LAYOUT} data --min-objects 5"), "lower --min-objects");
    desk.refuses("eval", "the built-in scenes have the class `cloud`, which outdoor does not know");
    assert!(!desk.path("runs").exists());
}

#[test]
fn an_output_folder_that_cannot_be_made() {
    // Permissions would not stop root, but a file in the way stops everyone.
    let desk = Desk::new();
    desk.refuses(
        &format!("generate sky {TINY} --out layout.toml/out"),
        "cannot make layout.toml/out",
    );
    desk.refuses(&format!("{TRAIN_LAYOUT} --out layout.toml/run"), "choose another --out");
}
