//! Graphs and files as people type and save them.

use crate::desk::{Desk, TINY};
use crate::resume::with_stripes;

const BARE: &str = "--model layout.safetensors --no-image";

#[test]
fn a_huge_word_is_refused_without_being_echoed() {
    let (desk, word) = (Desk::new(), "x".repeat(1 << 20));
    let json = |name: &str, relation: &str| {
        format!(r#"{{"objects": ["sky", "{name}"], "relationships": [[0, "{relation}", 1]]}}"#)
    };
    for graph in [format!("sky above {word}"), json(&word, "above"), json("sea", &word)] {
        desk.write("graph", graph);
        let output = desk.command(&format!("generate graph {BARE}")).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!((1..500).contains(&output.stderr.len()), "{} bytes", output.stderr.len());
    }
}

#[test]
fn an_accent_matches_however_it_is_encoded() {
    let desk = Desk::new();
    let forms = ["caf\u{e9}", "cafe\u{301}"];
    let graph_with = |names: &[&str], typed: &str| {
        desk.mutate("layout.safetensors", "model", |_, about| {
            for (index, name) in names.iter().enumerate() {
                about["content"]["vocabulary"][index]["name"] = (*name).into();
            }
        });
        desk.run(&format!("generate {typed} --model model --no-image --out out --overwrite"));
        desk.json("out/0000-0.json")["graph"].clone()
    };
    assert_eq!(graph_with(&forms[..1], forms[1]), forms[0]);
    assert_eq!(graph_with(&forms[1..], "CAF\u{c9}"), forms[1]);
    // A model that has both keeps them apart.
    forms.iter().for_each(|form| assert_eq!(graph_with(&forms, form), *form));
}

#[test]
fn utf_16_gets_its_remedy_in_every_kind_of_file() {
    let desk = with_stripes();
    for (name, text, line) in [
        ("graphs.txt", "sky above sea", "generate graphs.txt"),
        ("recipe.toml", "[schedule]\nsteps = 1", "train layout --recipe recipe.toml"),
        ("names.txt", "sky\nsea", "inspect data --class-file names.txt"),
        ("list.txt", "3", "inspect data --image-list list.txt"),
        ("coco/instances.json", r#"{"annotations": []}"#, "inspect coco"),
    ] {
        for mark in ["\u{feff}", ""] {
            let units = mark.encode_utf16().chain(text.encode_utf16());
            desk.write(name, units.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
            desk.refuses(line, "save it with the encoding UTF-8");
        }
    }
}

#[test]
fn a_file_of_graphs_can_have_comments() {
    let desk = Desk::new();
    desk.write("graphs.txt", "# 2 scenes\nsky above sea # calm\n  #tree\ntree #2 left of tree\n");
    desk.run(&format!("generate graphs.txt {BARE}"));
    let graphs = [0, 1].map(|n| desk.json(&format!("out/000{n}-0.json"))["graph"].clone());
    assert_eq!(graphs, ["sky above sea", "tree#2 left of tree#1"]);
    assert!(!desk.path("out/0002-0.json").exists());
}

#[test]
fn a_folder_is_not_taken_for_a_class() {
    let desk = Desk::new();
    ["graphs/a.txt", "sky/a.txt"].iter().for_each(|name| desk.write(name, "sea"));
    desk.refuses(
        &format!("generate graphs {BARE}"),
        "graphs: it is a folder; name a file of graphs",
    );
    desk.run(&format!("generate sky {BARE}"));
}

#[test]
fn relations_under_another_key_are_never_dropped() {
    let desk = Desk::new();
    let write = |key| {
        desk.write(
            "a.json",
            format!(r#"{{"objects": ["sky", "sea"], "{key}": [[0, "above", 1]]}}"#),
        )
    };
    write("edges");
    desk.run(&format!("generate a.json {BARE}"));
    assert_eq!(desk.json("out/0000-0.json")["graph"], "sky above sea");
    write("relationship");
    desk.refuses(&format!("generate a.json {BARE}"), "\"relationship\" seems to hold relations");
}

#[test]
fn samples_of_an_unchanged_result_are_never_the_same() {
    let desk = Desk::new();
    desk.run(&format!("generate sky,sea {TINY} --out e0"));
    desk.run(&format!("generate --from e0 --samples 3 {TINY}")).assert_says("differ only in style");
    let pictures = [0, 1, 2].map(|sample| desk.read(&format!("out/0000-{sample}.png")));
    assert!(pictures[0] == desk.read("e0/0000-0.png"));
    assert_eq!(std::collections::BTreeSet::from(pictures).len(), 3);
    desk.refuses(&format!("generate --from e0 --samples 3 {BARE}"), "vary with --redraw");
}

#[test]
fn a_graphs_result_does_not_depend_on_whether_its_neighbours_can_be_painted() {
    let desk = Desk::new();
    let generate = |graphs: &str, out: &str| {
        desk.write("graphs.txt", graphs);
        desk.run(&format!("generate graphs.txt --model coco --tries 1 --out {out}"))
    };
    generate("sea\nzebra", "mixed").assert_says("only layouts are written for 1 of the graphs");
    generate("sea", "painted");
    generate("giraffe\nzebra", "plain");
    desk.assert_same("mixed/0000-0.png", "painted/0000-0.png");
    desk.assert_same("mixed/0001-0.instances.png", "plain/0001-0.instances.png");
    assert!(!desk.path("mixed/0001-0.png").exists());
}
