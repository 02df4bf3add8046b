//! Picture metrics. Inception is too large for a test, so colours stand in for its features.

use std::cell::Cell;
use std::collections::BTreeMap;

use image::imageops::{FilterType, resize};
use image::{Rgb, RgbImage};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use sceneloom::comparison::{ROWS, Table, side_by_side};
use sceneloom::data::{Dataset, Options};
use sceneloom::eval::{
    Extractor, Judges, Lpips, PictureScorer, PictureSettings, Pretrained, evaluate_pictures,
};
use sceneloom::gpu::Gpu;
use sceneloom::models::{LayoutModel, Painter, Renderer};
use sceneloom::nn::{Array, WeightFile};
use sceneloom::{Generator, Result};

use crate::desk::{Desk, TINY};

const SIZE: usize = 32;

/// The share of a picture's values in each sixteenth of their range. It counts its pictures.
struct Histogram<'a>(&'a Cell<usize>);

impl Extractor for Histogram<'_> {
    fn name(&self) -> &str {
        "a histogram"
    }

    fn fingerprint(&self) -> u64 {
        0
    }

    fn width(&self) -> usize {
        16
    }

    fn vectors(&mut self, pictures: &[RgbImage]) -> Result<Vec<f32>> {
        self.0.set(self.0.get() + pictures.len());
        let histogram = |picture: &RgbImage| {
            let mut shares = [0.0; 16];
            let share = 16.0 / picture.len() as f32;
            picture.iter().for_each(|value| shares[usize::from(value / 16)] += share);
            shares
        };
        Ok(pictures.iter().flat_map(histogram).collect())
    }
}

fn splits() -> [Dataset; 2] {
    ["val", "other"].map(|split| Dataset::procedural(split, SIZE, &Options::default()).unwrap())
}

fn settings(scenes: usize) -> PictureSettings {
    let mut settings = PictureSettings::new(SIZE);
    (settings.scenes, settings.training_photos) = (scenes, 50);
    settings
}

fn write_arrays(desk: &Desk, name: &str, arrays: BTreeMap<String, Array>) -> Pretrained {
    desk.write(name, WeightFile { arrays, ..WeightFile::default() }.to_bytes(false).unwrap());
    Pretrained::file(desk.path(name))
}

/// AlexNet with random weights, and heads that give every channel this weight.
fn write_alexnet(desk: &Desk, head: f32) -> [Pretrained; 2] {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let noise: Vec<f32> = (0..1009).map(|_| rng.random_range(-0.05..0.05)).collect();
    let (mut backbone, mut heads, mut inputs) = (BTreeMap::new(), BTreeMap::new(), 3);
    let layers = [(0, 64, 11), (3, 192, 5), (6, 384, 3), (8, 256, 3), (10, 256, 3)];
    for (map, (number, outputs, side)) in layers.into_iter().enumerate() {
        for (part, dimensions) in
            [("weight", vec![outputs, inputs, side, side]), ("bias", vec![outputs])]
        {
            let values = noise.iter().copied().cycle().take(dimensions.iter().product()).collect();
            backbone.insert(format!("features.{number}.{part}"), Array { dimensions, values });
        }
        let weights = Array { dimensions: vec![1, outputs, 1, 1], values: vec![head; outputs] };
        heads.insert(format!("lin{map}.model.1.weight"), weights);
        inputs = outputs;
    }
    [write_arrays(desk, "alexnet", backbone), write_arrays(desk, "heads", heads)]
}

#[test]
fn photos_close_the_whole_gap_and_their_features_are_computed_once() -> Result<()> {
    let (desk, [data, training], count) = (Desk::new(), splits(), Cell::new(0));
    let mut settings = settings(40);
    settings.cache = Some(desk.path("features"));
    let photo = |scene| Ok(data.picture(data.picture_of_scene(scene).unwrap(), SIZE)?.photo);
    let photos = (0..40).map(photo).collect::<Result<Vec<_>>>()?;
    let run = |pictures: &[RgbImage]| -> Result<_> {
        let mut histogram = Histogram(&count);
        let mut scorer =
            PictureScorer::new(&mut histogram, &data, Some(&training), &settings, &|_, _, _| ())?;
        Ok((scorer.score(pictures)?, scorer.references().clone(), count.take()))
    };

    let (scores, references, computed) = run(&photos)?;
    assert_eq!((references.pictures, references.training_photos), (40, 50));
    assert!(scores.fid < 1e-9 && scores.kid == references.kid_floor, "{scores:?}");
    assert_eq!(scores.gap_closed, Some(1.0));
    assert!(computed > 3 * 40, "{computed}");
    assert_eq!(run(&photos)?, (scores.clone(), references.clone(), 40));

    let folder = "features/0000000000000000";
    let damaged = format!("{folder}/{}", desk.list(folder).pop_first().unwrap());
    desk.write(&damaged, vec![7; desk.read(&damaged).len()]);
    assert_eq!(run(&photos)?, (scores, references, 41));

    let grey = run(&vec![RgbImage::from_pixel(9, 9, Rgb([128; 3])); 40])?.0;
    assert!(grey.fid > 100.0 && grey.gap_closed < Some(0.0), "{grey:?}");
    Ok(())
}

#[test]
fn a_report_names_its_weights_and_counts_and_has_no_kid_without_training_photos() -> Result<()> {
    let (desk, gpu, [data, _], count) = (Desk::new(), Gpu::new()?, splits(), Cell::new(0));
    let lpips = Lpips::open(&gpu, &write_alexnet(&desk, 1.0)[0], None)?;
    let mut histogram = Histogram(&count);
    let scorer = PictureScorer::new(&mut histogram, &data, None, &settings(3), &|_, _, _| ())?;
    let model = LayoutModel::open(desk.path("layout.safetensors"))?;
    let renderer = Renderer::open(desk.path("renderer.safetensors"))?;
    let (mut painter, mut judges) =
        (Painter::new(&gpu, renderer.clone())?, Judges { scorer, lpips });
    let mut generator = Generator::new(&gpu, model.clone(), Some(renderer))?;
    let draw = |graphs: &[(&_, _)]| generator.generate(graphs);
    let report = evaluate_pictures(model.vocabulary(), draw, &mut painter, &mut judges)?;

    let report = serde_json::to_value(report).unwrap();
    assert_eq!(report["feature_weights"], "a histogram");
    assert_eq!(report["diversity_weights"], "alexnet (AlexNet, uncalibrated)");
    assert_eq!([&report["pictures"], &report["training_photos"]], [3, 0]);
    for score in [&report["fid"], &report["diversity"], &report["from_true_layouts"]["fid"]] {
        assert!(score.as_f64() > Some(0.0), "{report}");
    }
    assert!(["kid", "kid_floor", "gap_closed"].iter().all(|key| report[key].is_null()));
    Ok(())
}

#[test]
fn the_table_scores_every_row_once_and_again_when_its_model_changes() -> Result<()> {
    let (desk, gpu, [data, training], count) = (Desk::new(), Gpu::new()?, splits(), Cell::new(0));
    desk.run("train layout --recipe sg2im.toml --steps 1 --out t/sg2im");
    for run in ["grid2im", "paper", "no-discriminator", "no-l1", "default"] {
        let model =
            if run == "grid2im" { "t/sg2im/model.safetensors" } else { "layout.safetensors" };
        desk.write(&format!("t/{run}/model.safetensors"), desk.read(model));
    }
    let lpips = Lpips::open(&gpu, &write_alexnet(&desk, 1.0)[0], None)?;
    let mut histogram = Histogram(&count);
    let scorer = PictureScorer::new(&mut histogram, &data, None, &settings(3), &|_, _, _| ())?;
    let mut judges = Judges { scorer, lpips };
    let (folder, renderer) = (&desk.path("t"), &desk.path("renderer.safetensors"));
    let table = Table { gpu: &gpu, folder, renderer, data: &data, training: &training, size: SIZE };
    let mut score = || {
        count.set(0);
        let rows = ROWS.iter().map(|row| table.score(row, &mut judges).unwrap());
        (rows.collect::<Vec<_>>(), count.get())
    };

    let (rows, pictures) = score();
    assert_eq!(pictures, 3 * ROWS.len());
    assert_eq!(rows[0]["relation_score"], 1.0);
    assert!(rows[1]["coverage"] == rows[2]["coverage"] && rows[1]["fid"] != rows[2]["fid"]);
    assert_eq!(score().1, 0);
    desk.write("t/paper/model.safetensors", desk.read("t/sg2im/model.safetensors"));
    let (changed, pictures) = score();
    assert_eq!((pictures, &changed[5]), (3, &rows[2]));

    let text = table.markdown(&rows, &judges);
    let line = format!("| COLoR | {:.3} |", rows[5]["coverage"]);
    assert!(text.contains(&line) && text.contains("3 pictures") && text.contains("a histogram"));
    assert!(side_by_side(&table)?.height() > 96 * ROWS.len() as u32);
    desk.refuses("table --recipes none", "cannot read none");
    desk.refuses("table --renderer layout.safetensors", "where a renderer is needed");
    Ok(())
}

#[test]
fn lpips_is_a_distance_that_its_heads_scale() -> Result<()> {
    let (desk, gpu, [data, _]) = (Desk::new(), Gpu::new()?, splits());
    let [backbone, heads] = write_alexnet(&desk, 0.25);
    let [a, b] = [0, 1].map(|index| data.picture(index, SIZE).unwrap().photo);
    let blurred = image::imageops::blur(&a, 0.6);
    let pairs = [[&a, &a, &a, &b], [&a, &blurred, &b, &a]].map(|list| list.map(RgbImage::clone));

    let plain = Lpips::open(&gpu, &backbone, None)?.distances(&pairs[0], &pairs[1])?;
    assert!(plain[0] == 0.0 && 0.0 < plain[1] && plain[1] < plain[2], "{plain:?}");
    assert_eq!(plain[2], plain[3]);
    let mut lpips = Lpips::open(&gpu, &backbone, Some(&heads))?;
    assert_eq!(lpips.name(), "alexnet (AlexNet, heads of heads)");
    let quarter: Vec<f64> = plain.iter().map(|distance| distance / 4.0).collect();
    assert_eq!(lpips.distances(&pairs[0], &pairs[1])?, quarter);

    let [small, large] = [30, 33].map(|side| [resize(&a, side, side, FilterType::Nearest)]);
    for (first, second) in [(&small[..], &small[..]), (&large, &[a]), (&large, &[])] {
        assert!(lpips.distances(first, second).is_err());
    }
    Ok(())
}

fn desk_with_photos() -> Desk {
    let desk = Desk::new();
    for split in ["train", "val"] {
        desk.write_stripes(split, &[3, 4], &[3, 4]);
    }
    desk
}

#[test]
fn eval_refuses_weights_that_are_not_the_networks_and_data_without_photos() {
    let desk = desk_with_photos();
    write_alexnet(&desk, f32::NAN);
    desk.write("cut", &desk.read("alexnet")[..9000]);
    let classifier = Array { dimensions: vec![1000, 2048], values: vec![0.0; 1000 * 2048] };
    write_arrays(&desk, "classifier", [("fc.weight".into(), classifier)].into());
    desk.write_stripes("test", &[3, 4], &[]);
    for (options, problem) in [
        ("--inception absent.pth --lpips-backbone alexnet", "absent.pth: "),
        ("--inception alexnet --lpips-backbone alexnet", "no `fc.weight`"),
        ("--inception classifier --lpips-backbone alexnet", "`Conv2d_1a_3x3.weight` is missing"),
        ("--inception alexnet --lpips-backbone classifier", "LPIPS needs AlexNet or VGG-16"),
        ("--inception alexnet --lpips-backbone cut", "cut short"),
        ("--inception alexnet --lpips-backbone layout.toml", "not a PyTorch checkpoint"),
        ("--inception alexnet --lpips-backbone alexnet --lpips-heads heads", "not finite"),
        ("--inception alexnet --lpips-backbone alexnet --lpips-heads alexnet", "heads for AlexNet"),
        ("--inception alexnet --lpips-backbone alexnet --split test", "photo"),
        ("--pictures 1", "--pictures"),
    ] {
        desk.refuses(&format!("eval data {TINY} {options}"), problem);
    }
    desk.refuses("eval --inception alexnet", "required arguments");
}
