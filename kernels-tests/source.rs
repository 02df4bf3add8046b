//! Tensors made from integers: masks, colours and noise.

use sceneloom::autograd::{IndexPort, Port, Tape};
use sceneloom::gpu::Result;

use crate::harness::{Case, Choice, Values, check, gpu, live, mean, random_indices};

fn byte(word: usize, place: usize) -> usize {
    word >> (8 * place) & 255
}

fn masks() -> Case {
    let (maps, planes) = (live(2, 4), live(6, 9));
    let bytes = random_indices(4 * 2 * 15, 3);
    let words = bytes.chunks(4).map(|word| word.iter().rfold(0, |high, low| high << 8 | low & 255));
    Case::new(
        "masks",
        |on| on.indices[0].masks(on.indices[1]),
        move |on| {
            Values::from_fn([on.rows(planes), 1, 5, 12], |[plane, _, y, x]| {
                let (map, value) = (on.indices[1][2 * plane], on.indices[1][2 * plane + 1]);
                let word = on.indices[0][(map.min(on.rows(maps) - 1) * 5 + y) * 3 + x / 4];
                f64::from(byte(word, x % 4) == value)
            })
        },
    )
    .indices(maps, [5, 3], words.collect())
    // The fifth names a map that is not live, and the sixth a value that no byte has.
    .indices(planes, [1, 2], vec![0, 0, 1, 2, 0, 1, 1, 255, 3, 1, 0, 256])
}

fn colors() -> Case {
    let rows = live(2, 3);
    Case::new(
        "colours",
        |on| on.indices[0].colors(),
        move |on| {
            Values::from_fn([on.rows(rows), 13, 11, 3], |[row, y, x, channel]| {
                byte(on.indices[0][(row * 13 + y) * 11 + x], channel) as f64 / 127.5 - 1.0
            })
        },
    )
    .indices(rows, [13, 11], random_indices(2 * 13 * 11, u32::MAX as usize))
}

fn floats() -> Case {
    let (rows, values) = (live(2, 3), Values::random([2, 1, 3, 8], 0).to_f32());
    Case::new(
        "floats",
        |on| on.indices[0].floats(),
        move |on| {
            let data = on.indices[0].iter().map(|&bits| f32::from_bits(bits as u32).into());
            Values { dimensions: [on.rows(rows), 1, 3, 8], data: data.collect() }
        },
    )
    .indices(rows, [3, 8], values.iter().map(|value| value.to_bits() as usize).collect())
}

pub fn cases() -> Vec<Case> {
    vec![masks(), colors(), floats()]
}

#[test]
fn match_their_references() {
    check(cases());
}

const NOISE_CHANNELS: usize = 7;
const NOISE_VALUES: usize = 61 * 47 * NOISE_CHANNELS;

pub fn record_noise(tape: &Tape, rows: usize, stream: usize) -> (IndexPort, Port) {
    let keys = tape.indices(rows, 1, 2);
    (keys.port(), keys.noise(stream, 61, 47, NOISE_CHANNELS).port())
}

/// The noise of each key.
fn noise(keys: &[[u32; 2]], stream: usize) -> Result<Vec<Vec<f64>>> {
    let tape = Tape::new();
    let (input, output) = record_noise(&tape, keys.len(), stream);
    let mut program = tape.compile_with(gpu(), Choice::GPU.here())?;
    program.write_indices(input, keys.as_flattened())?;
    program.run()?;
    program.check_sentinels()?;
    let values: Vec<f64> = program.read(output)?.into_iter().map(f64::from).collect();
    Ok(values.chunks(NOISE_VALUES).map(Vec::from).collect())
}

/// Asserts that samples of this variance have a mean within four standard errors of `expected`.
#[track_caller]
fn assert_mean(name: &str, samples: impl Iterator<Item = f64>, expected: f64, variance: f64) {
    let samples: Vec<f64> = samples.collect();
    let (allowed, found) = (4.0 * (variance / samples.len() as f64).sqrt(), mean(samples));
    assert!((found - expected).abs() < allowed, "{name} is {found}, not {expected} +- {allowed}");
}

#[test]
fn noise_is_standard_normal() -> Result<()> {
    let values = noise(&[[0, 0], [1, 0], [0, 1], [u32::MAX, 7]], 0)?.concat();
    for (power, expected, variance) in
        [(1, 0.0, 1.0), (2, 1.0, 2.0), (3, 0.0, 15.0), (4, 3.0, 96.0)]
    {
        for channel in 0..NOISE_CHANNELS {
            let powers = values[channel..].iter().step_by(NOISE_CHANNELS).map(|x| x.powi(power));
            assert_mean(
                &format!("moment {power} of channel {channel}"),
                powers,
                expected,
                variance,
            );
        }
    }
    Ok(())
}

#[test]
fn noise_is_uncorrelated_across_keys_streams_and_places() -> Result<()> {
    let mut others = noise(&[[0, 0], [1, 0], [0, 1]], 0)?;
    others.extend(noise(&[[0, 0]], 1)?);
    let first = others.remove(0);
    others.extend((1..=2 * NOISE_CHANNELS).map(|shift| first[shift..].to_vec()));
    for (number, other) in others.iter().enumerate() {
        let products = first.iter().zip(other).map(|(a, b)| a * b);
        assert_mean(&format!("correlation {number}"), products, 0.0, 1.0);
    }
    Ok(())
}

#[test]
fn a_keys_noise_is_the_same_in_any_batch() -> Result<()> {
    let (alone, among) = (noise(&[[5, 9]], 3)?, noise(&[[1, 2], [3, 4], [5, 9]], 3)?);
    assert!(alone[0] == among[2] && alone[0] != among[1]);
    Ok(())
}
