//! Which files make a split, and the validation split of data that has none.

use std::collections::BTreeSet;

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

use super::Options;
use super::folder::{Place, words};
use crate::hold_out::HoldOut;

const SPLITS: [&str; 3] = ["train", "val", "test"];
/// Enough that the data is still recognised after some of its images are removed.
const RECORDED_RANKS: usize = 16;

impl Place {
    /// Whether this belongs to `split`, or with `None`, to no split.
    pub fn is_in(&self, split: Option<&str>) -> bool {
        // The last such word counts, so that `train_val/val` is never trained on.
        let own = self.words.iter().rfind(|word| SPLITS.contains(&kind(word)));
        let Some(split) = split else { return own.is_none() };
        let has = |wanted: &String| {
            if !SPLITS.contains(&kind(wanted)) {
                return self.words.contains(wanted);
            }
            own.is_some_and(|own| own == wanted || !has_year(wanted) && kind(own) == kind(wanted))
        };
        let wanted = words(split);
        !wanted.is_empty() && wanted.iter().all(has)
    }
}

fn has_year(word: &str) -> bool {
    word.ends_with(|c: char| c.is_ascii_digit())
}

/// `val2017`, `valid` and `validation` are all `val`.
fn kind(word: &str) -> &str {
    match word.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "training" => "train",
        "valid" | "validation" => "val",
        "testing" => "test",
        name => name,
    }
}

/// Which split of `places` to read for the `wanted` one, and which part of it. Without a validation
/// split, `train` and `val` share the training files, or else those of no split.
/// The error lists the splits that there are.
pub fn resolve<'s>(places: &[&Place], wanted: &'s str) -> Result<(Option<&'s str>, Part), String> {
    let exists = |split| places.iter().any(|place| place.is_in(split));
    let training = [Some("train"), None].into_iter().find(|&split| exists(split));
    let has_val = exists(Some("val"));
    let training_part = if has_val { Part::Whole } else { Part::Train };
    let name = wanted.to_lowercase();
    match (kind(&name), training) {
        ("train", _) if exists(Some(wanted)) => Ok((Some(wanted), training_part)),
        _ if exists(Some(wanted)) => Ok((Some(wanted), Part::Whole)),
        ("train", Some(training)) if !has_year(&name) => Ok((training, training_part)),
        ("val", Some(training)) if !has_val => Ok((training, Part::HeldOut)),
        _ => {
            let own = SPLITS.into_iter().filter(|&split| exists(Some(split)));
            let available: BTreeSet<_> =
                own.chain(training.iter().flat_map(|_| ["train", "val"])).collect();
            Err(Vec::from_iter(available).join(", "))
        }
    }
}

/// Which of the images in a split's files are used.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    /// All but the held-out ones.
    Train,
    HeldOut,
}

impl Part {
    /// The indices of the images in this part, and how they were chosen. Images are ranked by a
    /// seeded hash of their names, and the lowest are held out.
    pub fn choose(self, names: &[&str], options: &Options) -> (Vec<usize>, Option<HoldOut>) {
        if self == Self::Whole {
            return ((0..names.len()).collect(), None);
        }
        let Options { val_share, split_seed, .. } = *options;
        let rank = |(name, index): (&&str, usize)| {
            let mut rng = ChaCha8Rng::seed_from_u64(split_seed);
            rng.set_stream(crc32fast::hash(name.as_bytes()).into());
            (rng.next_u64(), index)
        };
        let mut ranked: Vec<_> = names.iter().zip(0..).map(rank).collect();
        ranked.sort_unstable();
        let (ranks, indices): (Vec<u64>, Vec<usize>) = ranked.into_iter().unzip();

        // A share would move images across whenever others are added or removed.
        let recorded = options.held_out.as_ref().filter(|earlier| {
            (earlier.val_share, earlier.split_seed) == (val_share, split_seed)
                && earlier.last_ranks.iter().any(|rank| ranks.binary_search(rank).is_ok())
        });
        let count = match recorded {
            Some(earlier) => ranks.partition_point(|rank| Some(rank) <= earlier.last_ranks.last()),
            None => {
                let share = (names.len() as f32 * val_share).round() as usize;
                share.max((val_share > 0.0).into()).min(names.len().saturating_sub(1))
            }
        };
        let last_ranks = ranks[count.saturating_sub(RECORDED_RANKS)..count].to_vec();
        let (held_out, train) = indices.split_at(count);
        let mut chosen = if self == Self::HeldOut { held_out } else { train }.to_vec();
        chosen.sort_unstable();
        (chosen, Some(recorded.cloned().unwrap_or(HoldOut { val_share, split_seed, last_ranks })))
    }

    /// Tells the user that `chosen` of `all` images are used, and why.
    pub fn note(self, chosen: usize, all: usize) -> Option<String> {
        let held_out = match self {
            Self::Whole => return None,
            Self::Train => all - chosen,
            Self::HeldOut => chosen,
        };
        Some(match held_out {
            0 => "the data has no val split; --val-share holds one out".into(),
            _ => format!(
                "the data has no val split, so {held_out} of its {all} images are held out (--val-share, --split-seed)"
            ),
        })
    }
}
