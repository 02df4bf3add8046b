//! A host's buffers as inputs and results.

use sceneloom::autograd::{Precision, Shape, Statistics, Tape};
use sceneloom::gpu::wgpu::BufferUsages as Usage;
use sceneloom::gpu::{Result, wgpu};

use crate::host::{assert_refused, borrowed, buffer, contents, encoder, finish};

const ANY: Usage = Usage::STORAGE.union(Usage::COPY_SRC).union(Usage::COPY_DST);

#[test]
fn a_hosts_buffer_goes_in_and_comes_out_with_clean_padding() -> Result<()> {
    let (source, target) = (buffer(&[0.0; 8], ANY), buffer(&[9.0; 10], ANY));
    let tape = Tape::new();
    let x = tape.wrap(&source, Shape::vectors(2, 3));
    let (doubled, mean) = ((x * 2.0).port(), x.l1_loss(x * 2.0).port());
    let mut program = tape.compile(borrowed(), Precision::Full)?;

    let mut encoder = encoder();
    let drawn = buffer(&[1.0, 2.0, 3.0, f32::NAN, 4.0, 5.0, 9.0, 7.0], ANY);
    encoder.copy_buffer_to_buffer(&drawn, 0, &source, 0, None);
    program.encode(&mut encoder)?;
    program.copy_to_buffer(&mut encoder, doubled, &target, 4)?;
    finish(encoder)?;

    let expected = [2.0, 4.0, 6.0, 0.0, 8.0, 10.0, 18.0, 0.0];
    assert_eq!(contents::<f32>(program.buffer(doubled)?), expected);
    assert_eq!(contents::<f32>(&target), [&[9.0], &expected[..], &[9.0]].concat());
    assert!((program.read(mean)?[0] - 4.0).abs() < 1e-6);
    Ok(())
}

#[test]
fn a_buffer_wrapped_twice_may_be_read_and_written_by_one_operation() -> Result<()> {
    let both = buffer(&[1.0, 1.0, 1.0, 1.0, 3.0, 3.0, 3.0, 3.0], ANY);
    let tape = Tape::new();
    let [x, running] = [Shape::vectors(2, 4), Shape::vectors(1, 8)].map(|s| tape.wrap(&both, s));
    x.normalize(Statistics::Batch(Some(running)), tape.input(running.shape()));
    tape.compile(borrowed(), Precision::Full)?.run()?;
    assert!((contents::<f32>(&both)[0] - 1.1).abs() < 1e-6);
    Ok(())
}

#[test]
fn unfit_buffers_are_refused_and_the_host_hears_nothing() -> Result<()> {
    let wrap = |buffer: &wgpu::Buffer| {
        let tape = Tape::new();
        let x = tape.wrap(buffer, Shape::vectors(2, 4));
        let ports = (x.port(), (x * 2.0).port());
        tape.compile(borrowed(), Precision::Full).map(|program| (program, ports))
    };
    assert_refused(wrap(&buffer(&[0.0; 7], ANY)), "needs 32 bytes, and has 28");
    assert_refused(wrap(&buffer(&[0.0; 8], Usage::VERTEX)), "STORAGE");

    let plain = buffer(&[0.0; 8], Usage::STORAGE);
    let (mut program, (x, y)) = wrap(&plain)?;
    assert_refused(program.write(x, &[0.0; 8]), "COPY_DST");
    assert_refused(program.read(x), "COPY_SRC");
    assert_refused(program.buffer(x), "wrapped buffers have none");

    let (mut encoder, roomy) = (encoder(), buffer(&[0.0; 9], ANY));
    let mut copy = |buffer, offset| program.copy_to_buffer(&mut encoder, y, buffer, offset);
    assert_refused(copy(&plain, 0), "COPY_DST");
    assert_refused(copy(&roomy, 8), "needs 40 bytes");
    assert_refused(copy(&roomy, u64::MAX), "bytes");
    assert_refused(copy(&roomy, 2), "multiple of 4");
    assert_refused(copy(program.buffer(y)?, 0), "not the port's");
    finish(encoder)?;

    plain.destroy();
    assert_refused(program.run(), "destroyed");
    Ok(())
}
