//! `sceneloom import`, and painting with what it makes. The scripts in `tests/fixtures` wrote the
//! files named `spade-*`.

use std::path::Path;

use image::RgbImage;
use sceneloom::autograd::{Options, Precision};
use sceneloom::gpu::Gpu;
use sceneloom::models::{LabelMap, SpadeModel, SpadePainter};

use crate::common::data;
use crate::desk::Desk;

const RENDER: &str = "render spade-labels.png --renderer spade --out picture.png --overwrite";

/// A desk with the generator in the file `spade`.
fn imported(options: &str) -> Desk {
    let desk = Desk::new();
    desk.write("classes.txt", "tree\nfield\nsky\n");
    let output = desk.run(&format!("import spade-legacy.pth --size 64 --out spade {options}"));
    assert_eq!(output.stdout, "spade\n");
    desk
}

fn picture(path: &Path) -> RgbImage {
    image::open(path).unwrap().into_rgb8()
}

#[track_caller]
fn largest_difference(one: &RgbImage, other: &RgbImage) -> u8 {
    assert_eq!(one.dimensions(), other.dimensions());
    one.iter().zip(other.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

#[test]
fn an_import_paints_what_pytorch_does() {
    let desk = imported("");
    let miss = |options: &str| {
        desk.run(&format!("{RENDER} {options}"));
        let [ours, theirs] = ["picture.png", "spade-picture.png"].map(|n| picture(&desk.path(n)));
        largest_difference(&ours, &theirs)
    };
    assert!(miss("--instances spade-instances.png") <= 1);
    assert!(miss("") > 4, "an edge within a class should show");
}

#[test]
fn a_style_comes_from_a_photo_as_in_pytorch_or_from_the_seed() {
    let desk = Desk::new();
    let import = "import spade-style-G.pth --out spade --overwrite";
    desk.refuses(import, "a first map of 2x2, not 8x8; see --size");
    desk.run(&format!("{import} --size 64 --encoder spade-style-E.pth"));
    let render = |options: &str| {
        desk.run(&format!("{RENDER} --instances spade-instances.png {options}"));
        picture(&desk.path("picture.png"))
    };
    let expected = picture(&desk.path("spade-style-picture.png"));
    assert!(largest_difference(&render("--style spade-picture.png"), &expected) <= 1);
    assert!(largest_difference(&render("--style spade-labels.png"), &expected) > 4);
    let first = render("--seed 1");
    assert!(first == render("--seed 1") && largest_difference(&first, &render("--seed 2")) > 4);
    assert_eq!(render("--size 48").dimensions(), (48, 48));

    desk.refuses(&format!("{RENDER} --style layout.toml"), "cannot read the photo: layout.toml");
    desk.refuses(&format!("{import} --size 64 --encoder spade-zip.pth"), "holds no style encoder");
    desk.refuses("import spade-zip.pth --encoder spade-style-E.pth --out new", "--use_vae");
    desk.refuses(
        "import spade-zip.pth --encoder spade --out spade",
        "it is an input of this command",
    );
    desk.run(&format!("{import} --size 64"));
    desk.refuses(&format!("{RENDER} --style spade-picture.png"), "--style needs a SPADE generator");
}

#[test]
fn the_format_the_type_and_a_wrapper_make_no_difference() {
    let desk = imported("");
    desk.run("import spade-zip.pth --size 64 --out from-zip");
    desk.assert_same("spade", "from-zip");
}

#[test]
fn channels_that_a_checkpoint_lacks_get_no_weight() {
    let rows = |options: &str| {
        let model = SpadeModel::open(imported(options).path("spade")).unwrap();
        let filter = &model.arrays["fc.weight"];
        let last_tap = filter.values.chunks(16).skip(8 * filter.dimensions[2]);
        (model.vocabulary.len(), last_tap.map(|row| row[0]).collect::<Vec<_>>())
    };
    let [a, b, c, d, e] = rows("").1.try_into().unwrap();
    assert_eq!(rows("--no-unlabeled"), (4, vec![a, b, c, d, 0.0, e]));
    assert_eq!(rows("--no-edges"), (4, vec![a, b, c, d, e, 0.0]));
    assert_eq!(rows("--no-unlabeled --no-edges"), (5, vec![a, b, c, d, e, 0.0, 0.0]));
}

#[test]
fn the_options_that_spade_recorded_are_obeyed() {
    let desk = imported("--no-edges --upsampling more");
    let lines = [
        "----------------- Options ---------------",
        "   contain_dontcare_label: True                          ",
        "                crop_size: 64                            \t[default: 256]",
        "              no_instance: True                          \t[default: False]",
        "    num_upsampling_layers: more                          \t[default: normal]",
    ];
    desk.write("opt.txt", lines.join("\n"));
    desk.run("import spade-legacy.pth --out recorded").assert_says("options are from opt.txt");
    desk.assert_same("recorded", "spade");
}

#[test]
fn generate_pairs_classes_by_name() {
    let desk = imported("--classes classes.txt");
    let models = "--model layout.safetensors --renderer spade";
    desk.refuses(&format!("generate 'sky above sea' {models}"), "the renderer has no class `sea`");
    desk.run(&format!("generate 'sky above field' {models}"));

    let mut labels = desk.image("out/0000-0.instances.png").into_luma8();
    labels.iter_mut().for_each(|owner| *owner = [255, 2, 1][usize::from(*owner)]);
    labels.save(desk.path("spade-labels.png")).unwrap();
    desk.run(RENDER);
    assert_eq!(desk.image("picture.png"), desk.image("out/0000-0.png"));
}

#[test]
fn a_picture_does_not_depend_on_its_batch() -> sceneloom::Result<()> {
    let (gpu, model) = (Gpu::new()?, SpadeModel::open(imported("").path("spade"))?);
    let stripes = |width: u32| {
        let instances: Vec<u32> = (0..64 * 64).map(|at| at % 64 / width).collect();
        LabelMap::new(&instances.iter().map(|&id| id as u16 % 4).collect::<Vec<_>>(), &instances)
    };
    let (wide, narrow) = (stripes(30)?, stripes(7)?);
    let mut painter = SpadePainter::new(&gpu, model, 2, Options::new(&gpu, Precision::Full))?;
    let pictures = painter.paint(&[wide, narrow.clone(), narrow])?;
    assert!(pictures[0] != pictures[1] && pictures[1] == pictures[2]);

    let unknown = painter.paint(&[LabelMap::new(&[4], &[0])?]).unwrap_err();
    assert!(unknown.to_string().contains("`classes` must be indices"), "{unknown}");
    Ok(())
}

#[test]
fn bad_checkpoints_and_options_are_refused() {
    let desk = imported("");
    for format in ["legacy", "zip"] {
        let bytes = desk.read(&format!("spade-{format}.pth"));
        for length in [0, 20, 5000, bytes.len() / 2, bytes.len() - 1] {
            desk.write("cut", &bytes[..length]);
            desk.refuses("import cut --out new", "cut: it is damaged, cut short or not a PyTorch");
        }
    }

    let bytes = desk.read("spade-legacy.pth");
    for (name, other, problem) in [
        (
            "head_0.norm_0.mlp_shared.0.w",
            "tail_0.norm_0.mlp_shared.0.w",
            "holds no SPADE generator",
        ),
        ("up_1.conv_s.weight_u", "up_1.conv_s.weight_w", "no tensor `up_1.conv_s.weight_u`"),
        ("num_batches_tracked", "num_patches_tracked", "which no layer uses"),
        (
            "up_3.conv_0.bias",
            "up_2.conv_1.bias",
            "`up_2.conv_1.bias` is [1], and its layer needs [2]",
        ),
    ] {
        let at = bytes.windows(name.len()).position(|window| window == name.as_bytes()).unwrap();
        desk.write("renamed", [&bytes[..at], other.as_bytes(), &bytes[at + name.len()..]].concat());
        desk.refuses("import renamed --out new", problem);
    }

    for (arguments, problem) in [
        ("missing.pth", "missing.pth: "),
        ("layout.safetensors", "not a PyTorch checkpoint"),
        (
            "spade-zip.pth --classes classes.txt --no-edges",
            "leave 4 for classes, and the list has 3",
        ),
        ("spade-zip.pth --upsampling most", "there is a block `up_4`"),
        ("spade-zip.pth --upsampling more --size 96", "`size` must be a multiple of 64"),
    ] {
        desk.refuses(&format!("import {arguments} --out new"), problem);
    }
    desk.refuses("import spade-zip.pth --out ./spade-zip.pth", "it is an input of this command");
    desk.refuses(&format!("{RENDER} --size 100"), "`size` must be a multiple of 32");
    assert!(!desk.path("new").exists() && !desk.path("picture.png").exists());
}

#[test]
fn what_a_pickle_names_is_not_called() {
    let desk = Desk::new();
    // {"a": os.mkdir("made")}
    desk.write("call.pth", b"\x80\x02}X\x01\0\0\0acos\nmkdir\nX\x04\0\0\0made\x85Rs.");
    desk.refuses("import call.pth --out new", "call.pth: it ");
    assert!(!desk.path("made").exists());
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn the_reference_generator_paints_its_reference_picture() {
    let (desk, folder) = (Desk::new(), data("../reference/spade"));
    let at = folder.display();
    desk.run(&format!("import '{at}/latest_net_G.pth' --out spade"));
    desk.run(&format!(
        "render '{at}/labels.png' --instances '{at}/instances.png' --renderer spade --size 128 --out a.png"
    ));
    let expected = picture(&folder.join("expected.png"));
    assert!(largest_difference(&picture(&desk.path("a.png")), &expected) <= 2);
}
