//! Training, running and importing SG2Im and Grid2Im. `tests/fixtures/sg2im.py` wrote the
//! checkpoints.

use std::ops::ControlFlow;

use sceneloom::baselines::{BaselineModel, BaselineRecipe, BaselineSampler, Placement};
use sceneloom::data::Dataset;
use sceneloom::gpu::Gpu;
use sceneloom::import::read_state_dict;
use sceneloom::models::NoiseKey;
use sceneloom::nn::WeightFile;
use sceneloom::scene::Graph;
use sceneloom::train::{Recipe, Run, Settings, Splits, Start};

use crate::common::data;
use crate::desk::Desk;

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn graph(sampler: &BaselineSampler, text: &str) -> Graph {
    Graph::read_all(text, sampler.vocabulary()).unwrap().remove(0)
}

#[track_caller]
fn largest_difference(ours: &[f32], theirs: &[f32]) -> f32 {
    assert!(ours.len() == theirs.len() && ours.iter().all(|value| value.is_finite()));
    ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

/// Trains a fixture's recipe on the built-in scenes, and checks what holds for both baselines.
fn trained(recipe: &str) -> sceneloom::Result<(BaselineModel, BaselineSampler)> {
    let (desk, gpu) = (Desk::new(), Gpu::new()?);
    let settings = Settings::<BaselineRecipe>::open(desk.path(recipe))?;
    let split = || Dataset::procedural("val", 32, &settings.data);
    let data = Splits { folder: None, training: split()?, validation: split()? };
    let mut run = Run::new(&gpu, Start::Fresh(settings), &data, &desk.path("run"))?;
    run.train(&data, |_| ControlFlow::Continue(()))?;
    let last = |name| desk.curve("run", name).last().unwrap().1;
    assert!(last("boxes") < 0.1 && last("coverage") > 0.3, "{}", last("coverage"));

    let model = BaselineModel::open(desk.path("run/model.safetensors"))?;
    let mut sampler = BaselineSampler::new(&gpu, model.clone())?;
    let [one, other] = ["sky above sea", "tree, sky, field"].map(|text| graph(&sampler, text));
    let [first, second] = [0, 1].map(NoiseKey::new);
    let drawn = sampler.sample(&[(&one, first), (&other, first), (&one, first), (&one, second)])?;
    assert!(drawn[0] == drawn[2] && drawn[0].colors != drawn[3].colors);
    assert_eq!((drawn[1].soft.objects, drawn[1].boxes.len()), (3, 4));
    assert!(drawn[1].layout.owners.iter().all(|owner| (1..=3).contains(owner)));
    assert_eq!(sampler.layouts(&[(&other, first)])?, [drawn[1].soft.clone()]);

    let [sky, sea] = [0, 1].map(|object| drawn[0].boxes[object]);
    assert!(sky[1] + sky[3] < sea[1] + sea[3], "{sky:?} is not above {sea:?}");
    Ok((model, sampler))
}

#[test]
fn sg2im_trains_and_its_noise_leaves_the_layout_alone() -> Outcome {
    let (_, mut sampler) = trained("sg2im.toml")?;
    let graph = graph(&sampler, "sky above sea");
    let layouts = sampler.layouts(&[0, 1].map(|seed| (&graph, NoiseKey::new(seed))))?;
    assert_eq!(layouts[0], layouts[1]);
    assert!(sampler.sample_placed(&graph, &[], NoiseKey::new(0)).is_err());
    Ok(())
}

#[test]
fn grid2im_trains_keeps_archetypes_and_heeds_placements() -> Outcome {
    let (model, mut sampler) = trained("grid2im.toml")?;
    let archetypes: Vec<_> = model.arrays["archetypes"].values.chunks(8).collect();
    let [sky, sea] = ["sky", "sea"].map(|name| archetypes[model.vocabulary.find(name).unwrap()]);
    assert!(largest_difference(sky, sea) > 0.01, "{sky:?} {sea:?}");

    let (graph, key) = (graph(&sampler, "tree"), NoiseKey::new(0));
    let mut placed =
        |area| sampler.sample_placed(&graph, &[Placement { center: [0.5; 2], area }], key);
    assert_ne!(placed(0.0)?.boxes, placed(1.0)?.boxes);
    let layouts = sampler.layouts(&[(&graph, key), (&graph, key.child(0))])?;
    assert_ne!(layouts[0], layouts[1]);
    Ok(())
}

#[test]
fn the_built_in_recipes_open_and_mistakes_in_a_file_are_named() {
    for (name, _) in BaselineRecipe::BUILT_IN {
        Settings::<BaselineRecipe>::open(name).unwrap();
    }
    let desk = Desk::new();
    for (text, problem) in [
        ("[generator]\nsize = 32\nwidths = [8, 8, 8, 8, 8, 8]", "at most 5 numbers at size 32"),
        ("[discriminator]\nobject_crop = 16", "`object_widths` must be fewer"),
        ("[discriminator]\nmask_widths = [8, 8, 8]", "a recipe of the same `kind`"),
        ("[losses]\nmask_features = 1.0", "0 for SG2Im"),
        ("base = 'grid2im'\n[attributes]\ndropout = 2.0", "`dropout` must be from 0 to 1"),
        ("base = 'grid2im'\n[generator]\nouter_kernel = 4", "`outer_kernel` must be"),
    ] {
        desk.write("mine.toml", text);
        let refusal = Settings::<BaselineRecipe>::open(desk.path("mine.toml")).unwrap_err();
        assert!(refusal.to_string().contains(problem), "{refusal}");
    }
}

#[test]
fn scenes_without_photos_are_refused() -> Outcome {
    let (desk, settings) = (Desk::new(), Settings::<BaselineRecipe>::open("sg2im-narrow")?);
    desk.write_stripes("train", &[3, 4], &[]);
    let data = Dataset::open(&desk.path("data"), "train", 32, &settings.data)?;
    let refusal = settings.batch(&data, 0).err().unwrap().to_string();
    assert!(refusal.contains("photo"), "{refusal}");
    Ok(())
}

#[test]
fn an_import_paints_what_pytorch_does() -> Outcome {
    let desk = Desk::new();
    let summary = desk.run("import sg2im-zip.pt --out model").stderr;
    assert_eq!(summary, "an SG2Im model for 32x32, with 3 classes from `boat` to `sea`\n");
    desk.write("classes.txt", "boat\nspare\nsky\nsea\n");
    desk.run("import sg2im-bare.pt --classes classes.txt --size 32 --out bare");

    let (gpu, expected) = (Gpu::new()?, desk.image("sg2im-picture.png").into_rgb8());
    for file in ["model", "bare"] {
        let mut sampler = BaselineSampler::new(&gpu, BaselineModel::open(desk.path(file))?)?;
        let graph = graph(&sampler, "sky above sea, boat inside sea");
        let picture = sampler.sample(&[(&graph, NoiseKey::new(0))])?[0].picture();
        assert_eq!(picture.dimensions(), expected.dimensions());
        assert!(picture.iter().zip(expected.iter()).all(|(a, b)| a.abs_diff(*b) <= 1), "{file}");

        let crowd = Graph { objects: vec![0; Graph::MAX_OBJECTS], edges: Vec::new() };
        assert_eq!(sampler.sample(&[(&crowd, NoiseKey::new(0))])?[0].soft.planes().count(), 64);
        let unknown = Graph { objects: vec![4], edges: Vec::new() };
        assert!(sampler.sample(&[(&unknown, NoiseKey::new(0))]).is_err());
    }
    Ok(())
}

#[test]
fn a_metrics_network_keeps_its_names_and_shapes() -> Outcome {
    let desk = Desk::new();
    desk.run("import tiny-heads.pth --out heads");
    let arrays = WeightFile::from_bytes(&desk.read("heads"))?.arrays;
    let head = &read_state_dict(&desk.path("tiny-heads.pth"))?["module.lin0.model.1.weight"];
    assert_eq!((&head.dimensions[..], &head.values[..]), (&[1, 3, 1, 1][..], &[0.0, 1.0, 2.0][..]));
    assert_eq!(arrays, [("lin0.model.1.weight".to_owned(), head.clone())].into());
    Ok(())
}

#[test]
fn bad_sg2im_checkpoints_and_options_are_refused() {
    let desk = Desk::new();
    for file in ["sg2im-zip.pt", "sg2im-bare.pt"] {
        let bytes = desk.read(file);
        for length in [100, bytes.len() / 2, bytes.len() - 1] {
            desk.write("cut", &bytes[..length]);
            desk.refuses("import cut --out new", "cut: it is damaged, cut short or not a PyTorch");
        }
    }
    let bytes = desk.read("sg2im-bare.pt");
    for (name, other, problem) in [
        ("obj_embeddings.w", "obj_embroidery.w", "holds no SPADE generator, sg2im model or"),
        ("box_net.2.bias", "box_net.4.bias", "no tensor `box_net.2.bias`"),
        ("mask_net.2.weight", "mask_net.3.weight", "trained without masks"),
        ("rel_aux_net.0.bias", "rel_own_net.0.bias", "which no layer uses"),
    ] {
        let at = bytes.windows(name.len()).position(|window| window == name.as_bytes()).unwrap();
        desk.write("renamed", [&bytes[..at], other.as_bytes(), &bytes[at + name.len()..]].concat());
        desk.refuses("import renamed --out new", problem);
    }
    desk.write("classes.txt", "boat\nsky\n");
    for (arguments, problem) in [
        ("sg2im-zip.pt --classes classes.txt", "vectors for 4 classes, and the list has 2"),
        ("sg2im-zip.pt --size 48", "`size` must be 32, 64, 128 or 256"),
        ("sg2im-zip.pt --no-edges", "are for SPADE generators"),
        ("tiny-heads.pth --size 64", "--classes and --size are not for LPIPS"),
    ] {
        desk.refuses(&format!("import {arguments} --out new"), problem);
    }
    assert!(!desk.path("new").exists());
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn the_reference_model_gives_its_reference_tensors() -> Outcome {
    let (desk, folder) = (Desk::new(), data("../reference/sg2im"));
    desk.run(&format!("import '{}/checkpoint.pt' --out model", folder.display()));
    let mut sampler = BaselineSampler::new(&Gpu::new()?, BaselineModel::open(desk.path("model"))?)?;
    let graph = graph(&sampler, folder.join("graph.json").to_str().unwrap());
    let drawn = sampler.sample(&[(&graph, NoiseKey::new(0))])?.remove(0);

    let imagenet = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)].into_iter().enumerate();
    let image = imagenet.flat_map(|(channel, (mean, deviation))| {
        drawn.colors.pixels().map(move |color| (color[channel] - mean) / deviation)
    });
    let ours =
        [("image", image.collect()), ("boxes", drawn.boxes.concat()), ("masks", drawn.masks)];
    let expected = WeightFile::from_bytes(&std::fs::read(folder.join("expected.safetensors"))?)?;
    for (name, values) in ours {
        let miss = largest_difference(&values, &expected.arrays[name].values);
        assert!(miss <= 1e-4, "{name} is off by {miss}");
    }
    Ok(())
}

#[test]
fn generate_and_eval_take_a_baseline() {
    let desk = Desk::new();
    desk.run("train layout --recipe sg2im.toml --steps 1 --out run");
    let generate = "generate sky,sea --model run/model.safetensors";
    desk.run(&format!("{generate} --out own"));
    desk.run(&format!("{generate} --renderer renderer.safetensors --out painted"));
    desk.run(&format!("{generate} --no-image --out bare"));
    assert_ne!(desk.read("own/0000-0.png"), desk.read("painted/0000-0.png"));
    assert_eq!(desk.read("own/0000-0.instances.png"), desk.read("bare/0000-0.instances.png"));
    assert!(!desk.list("bare").contains("0000-0.png"));
    desk.refuses(&format!("{generate} --size 64"), "a baseline takes no");

    let scores = desk.run("eval --model run/model.safetensors --json").json();
    assert_eq!(scores["layout_diversity"], 0.0);
}
