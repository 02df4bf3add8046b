//! How typed names are compared, and what to suggest when none matches.

use unicode_normalization::UnicodeNormalization;

/// The most characters of a user's text that a message repeats.
const MOST_ECHOED: usize = 100;

/// The characters that structure the text form, and so cannot be part of a name there.
pub(super) const PUNCTUATION: [char; 3] = [',', ';', '#'];

/// The form in which names are compared: `Left_of` and `left  of` are the same, and so are the two
/// ways to encode `é`.
pub(crate) fn normalized(name: &str) -> String {
    let name = folded(name);
    if name.is_ascii() { name } else { name.nfc().collect() }
}

/// A name without its case and its punctuation.
pub(super) fn folded(name: &str) -> String {
    let is_gap = |c: char| c.is_whitespace() || "_-.".contains(c) || PUNCTUATION.contains(&c);
    let words: Vec<_> = name.split(is_gap).filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

/// The text, or its start if it is too long for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.trim().char_indices().nth(MOST_ECHOED) {
        Some((end, _)) => format!("{}...", &text.trim()[..end]),
        None => text.trim().into(),
    }
}

/// Advice for an unknown `name`: the nearest of `known`, or the list if nothing is near.
pub(super) fn hint(name: &str, known: &[&str]) -> String {
    const NEAR: f64 = 0.8;
    const MOST_SUGGESTED: usize = 3;
    const MOST_LISTED: usize = 40;

    let name = normalized(&excerpt(name));
    let mut near: Vec<_> = known
        .iter()
        .map(|other| (likeness(&name, &normalized(other)), other))
        .filter(|&(likeness, _)| likeness >= NEAR)
        .collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    if near.is_empty() {
        let more = if known.len() > MOST_LISTED { ", ..." } else { "" };
        let listed = &known[..known.len().min(MOST_LISTED)];
        return format!("choose from {}{more}", listed.join(", "));
    }
    let quoted: Vec<_> = near.iter().take(MOST_SUGGESTED).map(|(_, n)| format!("{n:?}")).collect();
    format!("did you mean {}?", quoted.join(" or "))
}

/// From 0 to 1. Jaro-Winkler alone misses swapped letters in short words, such as `sae`.
fn likeness(a: &str, b: &str) -> f64 {
    let one_slip = if strsim::osa_distance(a, b) == 1 { 0.9 } else { 0.0 };
    strsim::jaro_winkler(a, b).max(one_slip)
}
