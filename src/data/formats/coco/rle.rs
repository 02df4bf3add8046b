//! COCO's run-length coding: counts of background and foreground pixels in turn.

use std::ops::Range;

use super::mask::check_run_count;

/// Seven digits hold any count, and keep the sums far from overflowing.
const MAX_BITS: u32 = 35;

/// The counts in a compressed string.
///
/// A character is 48 plus a base-32 digit, least significant first, plus 32 if another follows.
/// Numbers are in two's complement, and from the fourth on add to the count two places before.
pub fn decompress(text: &str) -> Result<Vec<usize>, String> {
    let invalid = |problem| Err(format!("an RLE string is invalid: {problem}"));
    let mut counts: Vec<usize> = Vec::with_capacity(text.len());
    let (mut number, mut bits) = (0i64, 0);
    for byte in text.bytes() {
        let code @ 0..64 = byte.wrapping_sub(b'0') else {
            return invalid("it has a character outside \"0\" to \"o\"");
        };
        if bits == MAX_BITS {
            return invalid("a count is too long");
        }
        number |= i64::from(code & 0x1f) << bits;
        bits += 5;
        if code & 0x20 == 0 {
            let signed = number << (64 - bits) >> (64 - bits);
            let base = if counts.len() > 2 { counts[counts.len() - 2] } else { 0 };
            let Ok(count) = usize::try_from(base as i64 + signed) else {
                return invalid("a count is negative");
            };
            counts.push(count);
            check_run_count(counts.len())?;
            (number, bits) = (0, 0);
        }
    }
    if bits == 0 { Ok(counts) } else { invalid("it ends inside a count") }
}

/// The ranges of foreground pixels. The counts must add up to `pixels`.
pub fn foreground(counts: &[usize], pixels: usize) -> Result<Vec<Range<usize>>, String> {
    check_run_count(counts.len())?;
    let mut runs = Vec::with_capacity(counts.len() / 2);
    let mut end = 0usize;
    for (k, &count) in counts.iter().enumerate() {
        let start = end;
        end = end.saturating_add(count);
        if k % 2 == 1 && count > 0 {
            runs.push(start..end);
        }
    }
    if end != pixels {
        return Err(format!("an RLE's counts add up to {end}, but the image has {pixels} pixels"));
    }
    Ok(runs)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::data::MAX_MASK_RUNS;

    fn compress(counts: &[usize]) -> String {
        let mut text = String::new();
        for (k, &count) in counts.iter().enumerate() {
            let mut number = count as i64 - if k > 2 { counts[k - 2] as i64 } else { 0 };
            while !(-16..16).contains(&number) {
                text.push(char::from(b'0' + 32 + number.rem_euclid(32) as u8));
                number = number.div_euclid(32);
            }
            text.push(char::from(b'0' + number.rem_euclid(32) as u8));
        }
        text
    }

    #[test]
    fn strings_from_pycocotools() {
        assert_eq!(decompress("0X15kNSo0O^UO").unwrap(), [0, 40, 5, 3, 1000, 2, 150]);
        assert_eq!(decompress("8162N2NN2O1O7").unwrap(), [8, 1, 6, 3, 4, 5, 2, 3, 4, 2, 5, 1, 12]);
    }

    #[test]
    fn broken_counts_are_refused() {
        for (text, problem) in [
            ("12 3", "character"),
            ("1X", "ends inside"),
            ("O", "negative"),
            ("XXXXXXXX0", "too long"),
            (&"0".repeat(MAX_MASK_RUNS + 1), "limit"),
        ] {
            assert!(decompress(text).unwrap_err().contains(problem), "{problem}");
        }
        assert!(foreground(&[3, 4], 8).unwrap_err().contains("add up to 7"));
        assert!(foreground(&[usize::MAX, 9], 8).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn counts_survive_compression(counts in prop::collection::vec(prop_oneof![0..40usize, 0..1usize << 27], 0..40)) {
            prop_assert_eq!(decompress(&compress(&counts)).unwrap(), counts);
        }

        #[test]
        fn foreground_is_every_other_count(counts in prop::collection::vec(0..5usize, 0..20)) {
            let pixels: Vec<_> = counts.iter().enumerate().flat_map(|(k, &n)| vec![k % 2 == 1; n]).collect();
            let expected: Vec<_> = (0..pixels.len()).filter(|&at| pixels[at]).collect();
            let found: Vec<_> = foreground(&counts, pixels.len()).unwrap().into_iter().flatten().collect();
            prop_assert_eq!(found, expected);
        }

        #[test]
        fn any_string_is_refused_or_has_a_count_per_last_digit(text in "[/-p]{0,24}") {
            if let Ok(counts) = decompress(&text) {
                prop_assert_eq!(counts.len(), text.bytes().filter(|&byte| byte < b'0' + 32).count());
            }
        }
    }
}
