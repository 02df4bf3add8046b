//! Networks at and past what a device or a machine can hold.

#![cfg(feature = "cli")]

use std::collections::BTreeMap;

use sceneloom::autograd::Options;
use sceneloom::baselines::BaselineRecipe;
use sceneloom::data::Dataset;
use sceneloom::gpu::{Gpu, wgpu};
use sceneloom::models::Architecture;
use sceneloom::nn::{Array, WeightFile};
use sceneloom::train::{Recipe, Settings, SpadeRecipe, Trainer};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[test]
fn a_recipe_with_too_many_weights_is_refused() -> Outcome {
    let folder = tempfile::tempdir()?;
    let recipe = "generator = { graph_layers = 32, graph_hidden = 4096, embedding = 4096 }";
    std::fs::write(folder.path().join("huge.toml"), recipe)?;
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_sceneloom"))
        .args("train layout --recipe huge.toml --cache cache".split(' '))
        .current_dir(&folder)
        .output()?;
    let stderr = String::from_utf8(output.stderr)?;
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    assert!(stderr.contains("use fewer or narrower layers"), "{stderr}");
    Ok(())
}

/// The default adapter, binding no more than every device can.
fn small_device() -> Outcome<Gpu> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let mut descriptor = Gpu::preferred(&adapter);
    descriptor.required_limits.max_storage_buffer_binding_size = 128 << 20;
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
    Ok(Gpu::borrowed_with_adapter(&adapter, &device, &queue))
}

/// Arbitrary weights in the shapes of VGG-19.
fn vgg() -> Outcome<Vec<u8>> {
    let (mut arrays, mut number, mut inputs) = (BTreeMap::new(), 0, 3);
    for (layers, outputs) in [2, 2, 4, 4, 4].into_iter().zip([64, 128, 256, 512, 512]) {
        for _ in 0..layers {
            for (part, dimensions) in
                [("weight", vec![outputs, inputs, 3, 3]), ("bias", vec![outputs])]
            {
                let value =
                    |i: usize| ((i * 7919 % 251) as f32 - 125.0) / (40.0 * inputs as f32 + 300.0);
                let values = (0..dimensions.iter().product()).map(value).collect();
                arrays.insert(format!("features.{number}.{part}"), Array { dimensions, values });
            }
            (number, inputs) = (number + 2, outputs);
        }
        number += 1;
    }
    Ok(WeightFile { arrays, description: String::new() }.to_bytes(false)?)
}

fn takes_a_step<R: Recipe>(gpu: &Gpu, name: &str) -> Outcome {
    let mut settings = Settings::<R>::open(name)?;
    settings.schedule.batch = 1;
    let data = Dataset::procedural("val", settings.recipe.architecture().size(), &settings.data)?;
    let (batch, classes) = (settings.batch(&data, 0)?, data.vocabulary().len());
    let options = Options::new(gpu, settings.schedule.precision);
    let mut trainer = Trainer::new(gpu, options, settings, classes, None)?;
    let before = trainer.average()?;
    trainer.step(0, &batch)?;
    let losses = trainer.losses()?;
    println!("{name}: {losses:.3?}");
    assert!(losses.iter().all(|(_, loss)| loss.is_finite()), "{name}");
    assert!(trainer.skipped_steps()? == 0 && trainer.average()? != before, "{name}");
    Ok(())
}

#[test]
#[ignore = "it takes minutes, so only the full `.ci/portability` runs it"]
fn the_largest_recipes_train_at_the_least_binding_limit() -> Outcome {
    let (gpu, folder) = (small_device()?, tempfile::tempdir()?);
    for name in ["vgg19.pth", "vgg19.safetensors"] {
        std::fs::write(folder.path().join(name), vgg()?)?;
    }
    // The recipes look for those files in the current folder.
    std::env::set_current_dir(&folder)?;
    takes_a_step::<SpadeRecipe>(&gpu, "spade")?;
    takes_a_step::<BaselineRecipe>(&gpu, "grid2im")?;
    takes_a_step::<SpadeRecipe>(&gpu, "spade-style")
}
