//! Thousands of damaged models and checkpoints.

#[path = "../../common/damage.rs"]
mod damage;

use damage::{EXTREMES, frugally, mutations};
use sceneloom::Result;
use sceneloom::models::{LayoutModel, RendererModel};
use sceneloom::nn::WeightFile;
use sceneloom::train::{Checkpoint, RendererRecipe};
use serde_json::{Value, json};

use crate::desk::Desk;

/// A fixture, and how to open it in a desk.
type Reader = (&'static str, fn(&Desk, &str) -> Result<()>);

const READERS: [Reader; 3] = [
    ("layout.safetensors", |desk, name| LayoutModel::open(desk.path(name)).map(drop)),
    ("renderer.safetensors", |desk, name| RendererModel::open(desk.path(name)).map(drop)),
    ("checkpoint.safetensors", |desk, _| {
        Checkpoint::<RendererRecipe>::open(&desk.path("")).map(drop)
    }),
];

#[test]
fn a_file_with_a_checksum_opens_only_if_its_content_is_unchanged() {
    let desk = Desk::new();
    for (name, open) in READERS {
        let content = WeightFile::from_bytes(&desk.read(name)).unwrap();
        let whole = content.to_bytes(false).unwrap();
        desk.write(name, &whole);
        open(&desk, name).unwrap();
        for bytes in mutations(&whole, 800) {
            desk.write(name, &bytes);
            if frugally(|| open(&desk, name)).is_ok() {
                assert!(WeightFile::from_bytes(&bytes).unwrap() == content, "{name}");
            }
        }
    }
}

/// A changed weight cannot be noticed in these.
#[test]
fn a_file_without_one_is_read_safely_and_its_length_is_checked() {
    let desk = Desk::new();
    for (name, open) in READERS {
        let whole = desk.read(name);
        for bytes in mutations(&whole, 300) {
            desk.write(name, &bytes);
            assert!(
                frugally(|| open(&desk, name)).is_err() || bytes.len() == whole.len(),
                "{name}"
            );
        }
    }
}

/// The JSON pointer of every number in `value`.
fn numbers(value: &Value, path: &str) -> Vec<String> {
    match value {
        Value::Number(_) => vec![path.into()],
        Value::Array(items) => items
            .iter()
            .zip(0..)
            .flat_map(|(item, n)| numbers(item, &format!("{path}/{n}")))
            .collect(),
        Value::Object(items) => {
            items.iter().flat_map(|(key, item)| numbers(item, &format!("{path}/{key}"))).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn any_number_in_a_description_may_be_extreme_under_a_good_checksum() {
    let desk = Desk::new();
    for (name, open) in READERS {
        desk.write("whole", desk.read(name));
        let description = WeightFile::description_of(&desk.read(name)).unwrap();
        let pointers = numbers(&serde_json::from_str(&description).unwrap(), "");
        assert!(pointers.len() > 10, "{pointers:?}");
        for pointer in pointers {
            for number in EXTREMES.map(Value::from).into_iter().chain([json!(-1), json!(1e300)]) {
                let is_absurd = number.as_u64().is_none_or(|number| number > 4096);
                desk.mutate("whole", name, |_, about| {
                    *about.pointer_mut(&pointer).unwrap() = number
                });
                let opens = frugally(|| open(&desk, name)).is_ok();
                let is_shape =
                    pointer.contains("/architecture/") || pointer.contains("/generator/");
                // More partners than objects are simply all of them.
                assert!(
                    !(opens && is_absurd && is_shape) || pointer.ends_with("partners"),
                    "{pointer}"
                );
            }
        }
    }
}
