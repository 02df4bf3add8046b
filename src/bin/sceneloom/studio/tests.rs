//! The studio as a user drives it, with every widget and the engine but no screen.

mod driver;

use std::fs;

use eframe::egui::{Key, Modifiers, vec2};
use sceneloom::scene::{Layout, Prompt};
use serde_json::Value;

use driver::Driver;

const HARBOUR: &str = "sky above sea, boat inside sea";

/// Of the pixels that the boat, the third object, has in neither, under 1% may change.
#[track_caller]
fn assert_only_the_boat_changed(before: &Layout, after: &Layout) {
    let pixels = before.owners.iter().zip(&after.owners);
    let changed = pixels.filter(|&(&old, &new)| old != new && old != 3 && new != 3).count();
    assert!(changed * 100 < before.owners.len(), "{changed} pixels of sky and sea changed");
}

#[test]
fn a_scene_is_built_steered_and_undone() {
    let mut studio = Driver::start("sky");
    studio.click("New");
    assert!(studio.session().frame.is_none());
    studio.type_in("Graph text", "sky above sea");
    let coast = studio.layout();

    studio.click("Add boat");
    assert_only_the_boat_changed(&coast, &studio.layout());
    studio.click("Relation");
    studio.click_last("inside");
    studio.click("Object");
    studio.click_last("sea");
    studio.click("Add relation");
    assert_eq!(studio.session().text, HARBOUR);
    let harbour = studio.layout();
    assert_only_the_boat_changed(&coast, &harbour);

    // Typed word by word it is the same scene, and one step to undo.
    studio.click("Undo");
    studio.click("Undo");
    for stage in ["sky above sea, cow", "sky above sea, boat", "sky above sea, boat in", HARBOUR] {
        studio.type_in("Graph text", stage);
    }
    assert_eq!(studio.layout(), harbour);
    studio.click("Undo");
    assert_eq!(studio.layout(), coast);
    studio.click("Redo");

    let picture = studio.picture();
    studio.drag("boat", vec2(0.25, 0.85));
    assert_eq!(studio.session().text, format!("{HARBOUR}, boat at 0.25 0.85"));
    assert!((studio.centroid("boat") - vec2(0.25, 0.85)).length() < 0.05);
    assert_ne!(studio.picture(), picture);
    let pinned = studio.layout();

    studio.click("Undo");
    assert_eq!((studio.layout(), studio.picture()), (harbour, picture));
    studio.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert_eq!(studio.layout(), pinned);

    let picture = studio.picture();
    studio.click("Next style");
    assert_eq!(studio.layout(), pinned);
    assert_ne!(studio.picture(), picture);

    studio.click("Unpin boat");
    studio.click("Keep boat as it is, whatever the seed");
    let (layout, boat) = (studio.layout(), studio.centroid("boat"));
    studio.click("Next seed");
    assert_ne!(studio.layout(), layout);
    assert!((studio.centroid("boat") - boat).length() < 0.01);

    studio.click("Keep boat as it is, whatever the seed");
    let layout = studio.layout();
    studio.click("Redraw boat");
    assert_ne!(studio.layout(), layout);

    // A click that comes in one frame with an undo was aimed at a scene that is gone.
    studio.click("Add sun");
    studio.undo_and_click("Remove sun");
    assert_eq!(studio.session().text, HARBOUR);

    studio.click("Remove sky");
    assert_eq!(studio.session().text, "boat inside sea");
}

#[test]
fn mistakes_and_broken_relations_are_shown() {
    let mut studio = Driver::start("sky above sea");
    let layout = studio.layout();
    assert!(!studio.shows("broken"));
    studio.type_in("Graph text", "sky above sea, baot");
    assert!(studio.shows("unknown class \"baot\""));
    assert_eq!(studio.layout(), layout);
    studio.click("Undo");
    assert_eq!(studio.session().text, "sky above sea");

    studio.type_in("Graph text", "sky above sea, sea above sky");
    assert!(studio.shows("broken") && studio.shows("The layout breaks"));

    // An object keeps its number when its twin goes, and the free number is used again.
    studio.type_in("Graph text", "sky above field, tree#1 left of tree#2, tree#2 below sky");
    studio.click("Remove tree#1");
    assert_eq!(studio.session().text, "sky above field, tree#2 below sky");
    studio.click("Add tree");
    assert_eq!(studio.session().text, "sky above field, tree#2 below sky, tree#1");
}

#[test]
fn work_is_saved_whole_and_never_lost_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    fs::write(path("list.txt"), "\u{feff}sky above sea\r\nsky\r\n").unwrap();
    let mut studio = Driver::start(&path("list.txt"));
    assert!(studio.shows("first of 2 graphs"));
    studio.type_in("Graph text", HARBOUR);
    studio.drag("boat", vec2(0.7, 0.8));
    studio.click("Next style");
    let (text, layout, picture) =
        (studio.session().text.clone(), studio.layout(), studio.picture());

    // Closing asks, saving wants a name, and an existing file is spared.
    studio.close();
    studio.click("Save first");
    studio.type_in("Path", &path("list.txt"));
    studio.click("Save file");
    studio.click("Cancel");
    assert!(!studio.session().has_quit);
    assert!(fs::read_to_string(path("list.txt")).unwrap().ends_with("sky\r\n"));

    studio.click("New");
    studio.click("Save first");
    studio.type_in("Path", &path("absent/harbour"));
    studio.click("Save file");
    assert!(studio.shows("cannot write") && studio.session().has_unsaved_work());
    studio.type_in("Path", &path("harbour"));
    studio.click("Save file");
    assert_eq!(studio.session().text, "");

    // The file is a graph to `generate`, and the very scene to the studio.
    let vocabulary = &studio.session().vocabulary;
    let read = Prompt::read_all(&path("harbour.json"), vocabulary).unwrap();
    assert_eq!(read[0].describe(vocabulary), text);
    studio.click("Open…");
    studio.type_in("Path", &path("harbour.json"));
    studio.press(Modifiers::NONE, Key::Enter);
    assert_eq!((studio.layout(), studio.picture()), (layout.clone(), picture.clone()));

    studio.click("Export…");
    studio.click("gligen");
    studio.type_in("Path", &path("out"));
    studio.click("Export files");
    studio.wait_for(|studio| studio.shows("Exported to"));
    assert_eq!(image::open(path("out/0000-0.png")).unwrap().into_rgba8().into_raw(), picture);
    assert_eq!(image::open(path("out/0000-0.instances.png")).unwrap().as_bytes(), layout.owners);
    assert!(fs::read_to_string(path("out/gligen/0000-0.json")).unwrap().contains("boat"));
    studio.click("Export…");
    studio.type_in("Path", &path("out"));
    studio.click("Export files");
    assert!(studio.shows("earlier results there are removed"));
    studio.click("Cancel");

    // Its own file is replaced without a word, unless another program has changed it.
    studio.click("Next seed");
    studio.press(Modifiers::COMMAND, Key::S);
    let mut saved: Value =
        serde_json::from_slice(&fs::read(path("harbour.json")).unwrap()).unwrap();
    assert_eq!(saved["studio"]["seed"], 1);
    saved["studio"]["layout"] = serde_json::json!([[9, u32::MAX], [1, 3]]);
    fs::write(path("harbour.json"), format!("\u{feff}{saved:#}").replace('\n', "\r\n")).unwrap();
    studio.click("Save");
    assert!(studio.shows("did not put there"));
    studio.click("Cancel");

    let seeded = studio.layout();
    studio.click("Open…");
    studio.click("Open file");
    assert!(studio.shows("no layout that fits"));
    assert_eq!(studio.layout(), seeded);
    studio.close();
    assert!(studio.session().has_quit);
}
