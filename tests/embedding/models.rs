//! Whole models on a device with default limits and no features, against an owned device.

use sceneloom::gpu::{Gpu, wgpu};
use sceneloom::models::{Model, NoiseKey, Painter, Renderer};
use sceneloom::scene::Graph;
use sceneloom::{Generator, Result, Sample};

use crate::host::{COPIES, borrowed, encoder, finish, owned, texels, texture};

const RENDERER: &str = "tests/fixtures/renderer.safetensors";

fn generate(gpu: &Gpu) -> Result<Vec<Sample>> {
    let layouts = Model::open("tests/fixtures/layout.safetensors")?;
    let mut generator = Generator::new(gpu, layouts, Some(Renderer::open(RENDERER)?))?;
    let graph = Graph { objects: vec![0, 1, 2], edges: Vec::new() };
    generator.generate(&[0, 1].map(|seed| (&graph, NoiseKey::new(seed))))
}

#[test]
fn generation_is_the_same_on_the_host_and_in_its_textures() -> Result<()> {
    assert_eq!(borrowed().device().features(), wgpu::Features::empty());
    assert_eq!(borrowed().device().limits(), wgpu::Limits::default());
    let expected = generate(owned())?;
    assert_ne!(expected[0].picture, expected[1].picture);
    assert_eq!(generate(borrowed())?, expected);

    let renderer = Renderer::open(RENDERER)?;
    let vocabulary = renderer.vocabulary().clone();
    let (mut painter, mut encoder) = (Painter::new(borrowed(), renderer)?, encoder());
    let side = painter.size() as u32;
    let textures =
        [(); 2].map(|()| texture([side, side, 1], wgpu::TextureFormat::Rgba8UnormSrgb, COPIES));
    for ((sample, texture), seed) in expected.iter().zip(&textures).zip(0..) {
        painter.paint_into(
            &mut encoder,
            &sample.layout,
            &vocabulary,
            NoiseKey::new(seed),
            texture,
        )?;
    }
    finish(encoder)?;
    for (sample, texture) in expected.into_iter().zip(&textures) {
        let picture = image::DynamicImage::from(sample.picture.unwrap());
        assert_eq!(texels(texture), picture.into_rgba8().into_raw());
    }
    Ok(())
}

#[cfg(feature = "train")]
#[test]
fn a_training_step_is_the_same() -> Result<()> {
    use sceneloom::autograd::{Options, Precision};
    use sceneloom::data::Dataset;
    use sceneloom::train::{LayoutRecipe, Settings, Trainer};

    let settings = Settings::<LayoutRecipe>::open("tests/fixtures/layout.toml")?;
    let data = Dataset::procedural("val", 32, &settings.data)?;
    let step = |gpu| -> Result<_> {
        let (options, classes) = (Options::new(gpu, Precision::Full), data.vocabulary().len());
        let mut trainer = Trainer::new(gpu, options, settings.clone(), classes, None)?;
        let before = trainer.weights()?;
        trainer.step(0, &settings.batch(&data, 0)?)?;
        assert!(trainer.weights()? != before);
        Ok((trainer.losses()?, trainer.snapshot()?))
    };
    assert!(step(borrowed())? == step(owned())?);
    Ok(())
}
