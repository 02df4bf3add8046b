//! What goes wrong in a long run, each provoked, and that nothing is lost by it.

use std::ops::ControlFlow;

use sceneloom::data::Dataset;
use sceneloom::gpu::{Gpu, wgpu};
use sceneloom::models::RendererModel;
use sceneloom::train::{RendererRecipe, Run, Settings, Splits, Start};
use serde_json::json;

use crate::desk::{Desk, TRAIN_RENDERER};
use crate::resume::*;

fn settings_and_data(desk: &Desk) -> (Settings<RendererRecipe>, Splits) {
    let mut settings = Settings::<RendererRecipe>::open(desk.path("renderer.toml")).unwrap();
    (settings.schedule.steps, settings.data.cache) = (8, None);
    let [training, validation] = ["train", "val"]
        .map(|split| Dataset::open(&desk.path("data"), split, 32, &settings.data).unwrap());
    (settings, Splits { folder: None, training, validation })
}

fn after_two_steps() -> Desk {
    let desk = with_stripes();
    desk.run(&format!("{TRAIN_RENDERER} data --steps 2 --checkpoint-every 1 --out run"));
    desk
}

#[test]
fn steps_that_overflow_are_skipped_and_counted() {
    let desk = after_two_steps();
    desk.mutate(LAST, LAST, |file, about| {
        about["content"]["settings"]["schedule"]["precision"] = json!("mixed");
        // The loss scale, which halves until the gradients' squares are finite.
        file.arrays.get_mut("generator/state").unwrap().values[0] = 1e24;
    });
    let before = desk.read("run/model.safetensors");
    desk.run(&format!("{RESUME} --steps 45"));
    let skipped = desk.curve("run", "skipped");
    assert!(matches!(skipped[..], [(45, 1.0..40.0)]), "{skipped:?}");
    assert!(desk.read("run/model.safetensors") != before);
}

#[test]
fn a_run_that_keeps_diverging_stops_with_its_good_checkpoints() {
    for side in ["generator", "discriminator"] {
        let desk = after_two_steps();
        // The next step is finite, and throws the weights so far that no later one is.
        desk.mutate(LAST, LAST, |file, about| {
            about["content"]["settings"]["schedule"]["betas"][0] = json!(0.5);
            let moments = format!("{side}/first_moment/");
            let arrays = file.arrays.iter_mut().filter(|(name, _)| name.starts_with(&moments));
            arrays.for_each(|(_, array)| array.values.fill(1e30));
        });
        let files = || [LAST, PREVIOUS, "run/model.safetensors"].map(|name| desk.read(name));
        let before = files();
        desk.refuses(
            &format!("{RESUME} --steps 500 --checkpoint-every 5"),
            "training diverged by step 100; the last good checkpoint is kept",
        );
        assert!(files() == before, "{side}");
    }
}

#[test]
fn a_lost_device_is_rebuilt_and_the_run_ends_with_the_same_bytes() {
    let desk = after_two_steps();
    let (settings, data) = settings_and_data(&desk);
    let initial = RendererModel::open(desk.path("run/model.safetensors")).unwrap();
    let train = |folder: &str, lost_at: usize| {
        let (gpu, mut steps) = (Gpu::new().unwrap(), Vec::new());
        let start = Start::From(settings.clone(), initial.clone());
        let mut run = Run::new(&gpu, start, &data, &desk.path(folder)).unwrap();
        run.checkpoint_every = 3;
        let outcome = run.train(&data, |progress| {
            steps.extend(progress.scores.is_none().then_some(progress.step));
            if steps.len() == lost_at {
                gpu.device().destroy();
            }
            ControlFlow::Continue(())
        });
        outcome.map(|()| steps).unwrap()
    };
    assert_eq!(train("whole", 99), [1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(train("early", 1), [1, 1, 2, 3, 4, 5, 6, 7, 8]);
    // This loss is noticed by the last save, after the last losses are logged.
    assert_eq!(train("late", 8), [1, 2, 3, 4, 5, 6, 7, 8, 7, 8]);
    for file in ["checkpoint.safetensors", "model.safetensors", "metrics.jsonl"] {
        desk.assert_same(&format!("early/{file}"), &format!("whole/{file}"));
        desk.assert_same(&format!("late/{file}"), &format!("whole/{file}"));
    }
}

#[test]
fn a_batch_too_large_is_refused_with_the_largest_that_fits() {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let required_limits =
        wgpu::Limits { max_storage_buffer_binding_size: 100 << 10, ..adapter.limits() };
    let small = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&small)).unwrap();

    let (desk, gpu) = (with_stripes(), Gpu::borrowed(&device, &queue));
    let (mut settings, data) = settings_and_data(&desk);
    let mut begin = |batch, accumulate| {
        (settings.schedule.batch, settings.schedule.accumulate) = (batch, accumulate);
        let run = Run::new(&gpu, Start::Fresh(settings.clone()), &data, &desk.path("run"));
        run.err().map(|error| error.to_string())
    };
    for (batch, advice) in [(64, "`--batch 3 --accumulate 22`"), (4, "`--batch 2 --accumulate 2`")]
    {
        let refusal = begin(batch, 1).unwrap();
        assert!(refusal.contains("fits is `--batch 3`") && refusal.contains(advice), "{refusal}");
    }
    assert!(!desk.path("run").exists());
    assert_eq!(begin(3, 22), None);

    settings.recipe.generator.style = 4096;
    let run = Run::new(&gpu, Start::Fresh(settings), &data, &desk.path("run"));
    let refusal = run.err().unwrap().to_string();
    assert!(refusal.contains("even with a batch of one; use a narrower recipe"), "{refusal}");
}

#[test]
fn an_accumulating_run_sees_more_batches_and_resumes_exactly() {
    let desk = after_two_steps();
    let plain = desk.read("run/model.safetensors");
    std::fs::remove_dir_all(desk.path("run")).unwrap();
    desk.run(&format!("{TRAIN_RENDERER} data --accumulate 2 --steps 2 --out run"));
    assert!(desk.read("run/model.safetensors") != plain);
    assert_resumes_as_if_never_stopped(&desk, "--accumulate 2");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_leaves_the_earlier_checkpoints_whole() {
    let desk = after_two_steps();
    let files = || [LAST, PREVIOUS, "run/model.safetensors"].map(|name| desk.read(name));
    let before = files();
    // Every write to this device fails for want of room.
    std::os::unix::fs::symlink("/dev/full", desk.path(&format!("{LAST}.partial"))).unwrap();
    desk.refuses(
        &format!("{RESUME} --steps 3"),
        "(os error 28); the earlier files are whole, so make room and go on with --resume",
    );
    assert!(files() == before);
    assert_resumes_as_if_never_stopped(&desk, "");
}
