//! Results in a few numbers each, and those that they should have.
//!
//! `known.txt` was made on a driver that passes the kernel tests, which hold each kernel to an `f64`
//! reference. A test holds the file to the present kernels, and prints it anew when they differ.

use super::Verdict;

const KNOWN: &str = include_str!("known.txt");
/// As a share of a result's length. Vulkan lets a sine or a cosine be this far out.
const TOLERANCE: f64 = 1.0 / 2048.0;

/// Numbers from -1 to 1 in steps of 1/1024, the same on every machine.
pub(super) fn scattered(count: usize, seed: usize) -> impl Iterator<Item = f32> {
    (0..count as u64).map(move |index| {
        let mut bits = (index + 1 + ((seed as u64) << 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ bits >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (bits >> 53) as f32 / 1024.0 - 1.0
    })
}

/// A result's length, and two sums of it with scattered signs, in which every value counts fully.
fn summary(values: &[f32]) -> [f64; 3] {
    let dot = |other: &mut dyn Iterator<Item = f32>| -> f64 {
        values.iter().zip(other).map(|(&a, b)| f64::from(a) * f64::from(b)).sum()
    };
    let signed = |seed| dot(&mut scattered(values.len(), seed).map(f32::signum));
    [dot(&mut values.iter().copied()).sqrt(), signed(1001), signed(1002)]
}

fn known(name: &str) -> Vec<[f64; 3]> {
    let lines = KNOWN.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let numbers = |line: &str| line.split(' ').flat_map(str::parse).collect::<Vec<f64>>();
    lines.filter_map(|line| numbers(line).try_into().ok()).collect()
}

/// Whether these are the results that the check of that name should have.
pub(super) fn compare(name: &str, results: &[Vec<f32>]) -> Verdict {
    let known = known(name);
    if known.len() != results.len() {
        return Verdict::Wrong(format!("{} results, not {}", results.len(), known.len()));
    }
    let mut pairs = results.iter().map(|values| summary(values)).zip(known).enumerate();
    Verdict::unless(pairs.find_map(|(nth, (found, known))| {
        let is_near = |k: usize| (found[k] - known[k]).abs() <= TOLERANCE * known[0];
        (!(0..3).all(is_near)).then(|| format!("result {nth} sums to {found:.5?}, not {known:.5?}"))
    }))
}

#[cfg(test)]
mod tests {
    use super::super::{Trial, probes};
    use super::*;
    use crate::gpu::{Gpu, Result};

    #[test]
    fn the_known_results_are_the_kernels_own_and_one_wrong_value_shows() -> Result<()> {
        let gpu = Gpu::new()?;
        let mut trial = Trial { gpu: &gpu, variants: Default::default() };
        let (mut file, mut changed) = (String::new(), Vec::new());
        for &(name, probe) in probes::ALL {
            let mut results = probes::run(&mut trial, probe)?;
            for [length, first, second] in results.iter().map(|values| summary(values)) {
                assert!(length > 0.0, "a result of `{name}` is all zeros");
                file += &format!("{name}: {length:.6e} {first:.6e} {second:.6e}\n");
            }
            changed.extend((compare(name, &results) != Verdict::Right).then_some(name));

            for nth in 0..results.len() {
                let typical = summary(&results[nth])[0] / (results[nth].len() as f64).sqrt();
                let right = results[nth][0];
                for wrong in [right + 0.1 * typical as f32, f32::NAN] {
                    results[nth][0] = wrong;
                    assert_ne!(compare(name, &results), Verdict::Right, "{name}, result {nth}");
                }
                results[nth][0] = right;
            }
        }
        assert!(changed.is_empty(), "{changed:?} have changed. This device gives:\n{file}");
        Ok(())
    }
}
