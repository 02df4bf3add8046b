//! `sceneloom train renderer` with SPADE's recipes. The networks have the fixtures' shapes, so that
//! all tests share their kernels.

use sceneloom::models::SpadeModel;

use crate::desk::{Desk, PHOTO};

const TRAIN: &str = "train renderer data --recipe tiny.toml";
const TINY: &str = "base = 'spade-narrow'
    schedule = { batch = 2, generator_rate = 2e-2, decay_from = 1.0, average_decay = 0.5 }
    generator = { size = 64, ngf = 1, hidden = 3 }
    discriminator = { width = 4, halvings = 2 }";

fn stripes() -> Desk {
    let desk = Desk::new();
    desk.write("tiny.toml", TINY);
    ["train", "val"].iter().for_each(|split| desk.write_stripes(split, &[3], &[3]));
    desk
}

#[test]
fn it_learns_the_colors_and_resumes_exactly() {
    let desk = stripes();
    desk.run(&format!("{TRAIN} --steps 1 --out parts"));
    desk.run("train renderer --resume --steps 80 --out parts");
    let model = desk.run(&format!("{TRAIN} --steps 80 --out whole")).stdout;
    desk.assert_same("parts/model.safetensors", "whole/model.safetensors");

    desk.run(&format!("render data/labels/val/3.png --out a.png --renderer {model}"));
    let picture = desk.image("a.png").into_rgb8();
    let misses = picture.iter().zip(PHOTO.0.iter().cycle()).map(|(a, &b)| u32::from(a.abs_diff(b)));
    let miss = misses.sum::<u32>() / picture.len() as u32;
    assert!(miss < 25, "{miss}, where grey misses by 96");
}

#[test]
fn an_import_goes_on_training_with_its_encoder_and_the_datas_classes() {
    let desk = stripes();
    let import = "import spade-style-G.pth --encoder spade-style-E.pth --size 64";
    desk.run(&format!("{import} --no-unlabeled --out numbered"));
    desk.refuses(&format!("{TRAIN} --init numbered"), "`--init` has no class `sky`");

    desk.write("classes.txt", "sand\nsea\nmountain\nsky\n");
    desk.run(&format!("{import} --no-unlabeled --classes classes.txt --out named"));
    desk.run(&format!("{TRAIN} --init named --steps 1 --out first"));
    desk.run(&format!("{TRAIN} --init named --steps 20 --out run"));
    let [before, after] = ["first", "run"].map(|run| desk.curve(run, "divergence")[0].1);
    assert!(after < before / 2.0, "{before} to {after}");

    let [initial, trained] =
        ["named", "run/model.safetensors"].map(|file| SpadeModel::open(desk.path(file)).unwrap());
    assert_eq!((&trained.architecture, trained.vocabulary.name(0)), (&initial.architecture, "sky"));
}

#[test]
fn bad_recipes_are_refused() {
    let desk = stripes();
    let published = "train renderer data --recipe spade";
    desk.refuses(published, "needs torchvision's VGG-19, as .pth or .safetensors. A substitute is");
    desk.write("vgg19.pth", desk.read("spade-zip.pth"));
    desk.refuses(published, "vgg19.pth: it has no `features.0.bias`");
    for (setting, problem) in [
        ("generator.encoder = true", "`style` must be above 0 if there is an encoder"),
        ("discriminator.scales = 0", "`scales` must be from 1 to 4"),
        ("losses.divergence = -1.0", "`losses` must be 0 or more"),
    ] {
        desk.write("tiny.toml", format!("base = 'spade'\n{setting}"));
        desk.refuses(TRAIN, problem);
    }
}
