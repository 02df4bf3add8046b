//! Runs and reads in a host's encoder.

use sceneloom::autograd::{Port, Precision, Shape, Tape};
use sceneloom::gpu::{Extent, Gpu, Program, Result};

use crate::host::{adapter, assert_refused, borrowed, encoder, finish, owned};

/// A program that takes the mean of up to three numbers.
struct Mean {
    program: Program,
    rows: Extent,
    numbers: Port,
    mean: Port,
}

impl Mean {
    fn new() -> Result<Self> {
        let tape = Tape::new();
        let rows = tape.rows(3);
        let numbers = tape.input(Shape::vectors(rows, 1));
        let (numbers, mean) = (numbers.port(), numbers.l1_loss(numbers * 0.0).port());
        Ok(Self { program: tape.compile(borrowed(), Precision::Full)?, rows, numbers, mean })
    }

    fn set(&mut self, numbers: &[f32]) -> Result<()> {
        self.program.set_rows(self.rows, numbers.len())?;
        self.program.write(self.numbers, numbers)
    }
}

#[test]
fn runs_in_one_encoder_each_have_their_own_inputs_and_rows() -> Result<()> {
    let (mut it, mut encoder, mut readings) = (Mean::new()?, encoder(), Vec::new());
    for numbers in [&[1.0, 3.0][..], &[7.0], &[4.0, 6.0]] {
        it.set(numbers)?;
        it.program.encode(&mut encoder)?;
        readings.push(it.program.encode_read(&mut encoder, it.mean)?);
    }
    it.set(&[8.0, 10.0])?;
    borrowed().wait()?;
    assert_eq!(readings[0].poll()?, None, "only the host submits");

    finish(encoder)?;
    it.program.run()?;
    readings.push(it.program.start_read(it.mean)?);
    for (reading, mean) in readings.iter().zip([2.0, 7.0, 5.0, 9.0]) {
        let arrived = std::iter::repeat_with(|| reading.poll()).find_map(Result::transpose);
        assert_eq!(arrived.unwrap()?, [mean]);
    }
    Ok(())
}

#[test]
fn a_dropped_encoder_fails_its_reads_and_leaves_the_row_counts_right() -> Result<()> {
    let (mut it, mut dropped) = (Mean::new()?, encoder());
    it.set(&[2.0, 4.0])?;
    it.program.encode(&mut dropped)?;
    let reading = it.program.encode_read(&mut dropped, it.mean)?;
    drop(dropped);
    assert_refused(reading.poll(), "without being submitted");

    it.program.run()?;
    assert_eq!(it.program.read(it.mean)?, [3.0]);
    it.set(&[])?;
    assert!(it.program.read(it.numbers)?.is_empty());
    Ok(())
}

#[test]
fn a_dropped_encoder_takes_no_inputs_with_it() -> Result<()> {
    let mut it = Mean::new()?;
    let abandon = |it: &mut Mean, numbers: &[f32]| -> Result<_> {
        // After this first run, writes travel in encoders.
        let mut abandoned = encoder();
        it.program.encode(&mut abandoned)?;
        it.set(numbers)?;
        it.program.encode(&mut abandoned)?;
        Ok(abandoned)
    };
    drop(abandon(&mut it, &[2.0, 4.0])?);
    it.program.run()?;
    assert_eq!(it.program.read(it.mean)?, [3.0]);

    // This one is dropped only once the next is recorded.
    let (abandoned, mut next) = (abandon(&mut it, &[5.0, 9.0])?, encoder());
    it.program.encode(&mut next)?;
    drop(abandoned);
    finish(next)?;
    assert_eq!(it.program.read(it.mean)?, [7.0]);
    Ok(())
}

#[test]
fn an_input_is_not_sent_again_over_what_the_host_has_put_there() -> Result<()> {
    let (mut it, mut encoder) = (Mean::new()?, encoder());
    it.program.encode(&mut encoder)?;
    it.set(&[2.0])?;
    it.program.encode(&mut encoder)?;
    encoder.clear_buffer(it.program.buffer(it.numbers)?, 0, None);
    it.program.encode(&mut encoder)?;
    finish(encoder)?;
    assert_eq!(it.program.read(it.mean)?, [0.0]);
    Ok(())
}

#[test]
fn threads_that_share_a_device_each_read_their_own_results() -> Result<()> {
    let work = |first: u8| -> Result<()> {
        let mut it = Mean::new()?;
        for number in (first..first + 50).map(f32::from) {
            it.set(&[number])?;
            it.program.run()?;
            assert_eq!(it.program.read(it.mean)?, [number]);
        }
        Ok(())
    };
    let threads = [0, 100, 200].map(|first| std::thread::spawn(move || work(first)));
    threads.into_iter().try_for_each(|thread| thread.join().unwrap())
}

#[test]
fn a_host_that_grants_the_preferred_features_gets_all_that_an_owned_device_has() {
    let adapter = adapter();
    let capabilities = |descriptor| {
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        Gpu::borrowed_with_adapter(&adapter, &device, &queue).capabilities()
    };
    assert_eq!(capabilities(Gpu::preferred(&adapter)), owned().capabilities());
    assert_eq!(capabilities(Default::default()).matrices, None);
    let mut cramped = Gpu::preferred(&adapter);
    cramped.required_limits.max_compute_workgroup_storage_size = 8 << 10;
    assert_eq!(capabilities(cramped).matrices, None);
}

/// Fails to compile unless threads can share these types and pass them on.
const _: () = {
    use sceneloom::{autograd, gpu, models, nn};
    const fn shared<T: Send + Sync>() {}
    shared::<(Gpu, Program, gpu::Plan, gpu::Storage, gpu::Error)>();
    shared::<(Tape, autograd::Tensor, Port, autograd::IndexPort, autograd::Reading)>();
    shared::<(autograd::Operation, autograd::TexelPort)>();
    shared::<(nn::Weights, nn::Scope, nn::Adam)>();
    shared::<(sceneloom::Generator, models::Painter, models::LayoutSampler, sceneloom::Error)>();
};
