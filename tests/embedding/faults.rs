//! A device that is lost, full or slow.

use std::sync::mpsc;

use sceneloom::autograd::{Convolution, Options, Precision, Shape, Tape};
use sceneloom::gpu::{Error, Gpu, Result, wgpu};

use crate::host::{assert_refused, borrowed, open};

/// Checks that a program works, and that every call fails alike once the device is destroyed.
fn lose(gpu: &Gpu) -> Result<()> {
    let tape = Tape::new();
    let x = tape.input(Shape::vectors(1, 4));
    let (x, y) = (x.port(), (x * 2.0).port());
    let mut program = tape.compile(gpu, Precision::Full)?;
    program.write(x, &[1.0; 4])?;
    program.run()?;
    assert_eq!(program.read(y)?, [2.0; 4]);

    let reading = program.start_read(y)?;
    program.run()?;
    gpu.device().destroy();
    let errors = [
        program.write(x, &[1.0; 4]).err(),
        program.run().err(),
        program.read(y).err(),
        reading.poll().err(),
        gpu.wait().err(),
        tape.compile(gpu, Precision::Full).err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Some(Error::DeviceLost))), "{errors:?}");
    Ok(())
}

#[test]
fn a_lost_device_is_named_and_can_be_reopened() -> Result<()> {
    let gpu = Gpu::new()?;
    lose(&gpu)?;
    let fresh = gpu.reopen()?;
    assert_eq!(fresh.adapter().to_string(), gpu.adapter().to_string());
    lose(&fresh)
}

#[test]
fn a_host_still_hears_of_its_own_errors_and_its_devices_loss() -> Result<()> {
    let (device, queue) = open();
    let (on_error, heard) = mpsc::channel();
    let on_loss = on_error.clone();
    device.on_uncaptured_error(std::sync::Arc::new(move |_| on_error.send("error").unwrap()));
    device.set_device_lost_callback(move |_, _| on_loss.send("loss").unwrap());

    let gpu = Gpu::borrowed(&device, &queue);
    let source = wgpu::ShaderSource::Wgsl("not WGSL".into());
    drop(device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }));
    lose(&gpu)?;
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), ["error", "loss"]);
    assert_refused(gpu.reopen(), "only its host");
    Ok(())
}

#[test]
fn a_plan_past_the_limits_does_not_fit() -> Result<()> {
    let tape = Tape::new();
    tape.input(Shape::vectors(129, 1 << 18));
    let fit = tape.plan(Options::new(borrowed(), Precision::Full))?.fits(borrowed());
    assert!(matches!(fit, Err(Error::TooLarge { .. })), "{fit:?}");
    Ok(())
}

#[test]
fn a_long_run_is_cut_into_submissions_and_gives_the_same_result() -> Result<()> {
    // Each layer of the full capacity is 69 GFLOP, of which one row is run.
    let run = |capacity| -> Result<_> {
        let tape = Tape::new();
        let (rows, channels) = (tape.rows(capacity), 2048);
        let x = tape.input(Shape::vectors(rows, channels));
        let filter = tape.input(Shape::new(1, 1, channels, channels));
        let y = (0..3).fold(x, |x, _| x.conv(filter, Convolution::POINTWISE));
        let (x, filter, y) = (x.port(), filter.port(), y.port());
        let mut program = tape.compile(borrowed(), Precision::Full)?;
        program.set_rows(rows, 1)?;
        program.write(x, &vec![3.0; channels])?;
        program.write(filter, &vec![2.0 / channels as f32; channels * channels])?;
        program.run_times(2)?;
        assert_eq!(program.read(y)?, vec![24.0; channels]);
        Ok(program.submissions())
    };
    assert_eq!(run(64)?, 1);
    // A discrete GPU may take a whole layer at once. On any other, each is cut in three.
    let kind = borrowed().device().adapter_info().device_type;
    assert_eq!(run(8192)?, if kind == wgpu::DeviceType::DiscreteGpu { 3 } else { 9 });
    Ok(())
}
