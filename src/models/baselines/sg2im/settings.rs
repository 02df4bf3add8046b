//! What an sg2im checkpoint says of itself: its vocabulary, and the settings that no shape shows.

use std::path::Path;

use pytorch_reader::PytorchReader;
use serde::Deserialize;

use crate::models::shared::coco_stuff;
use crate::scene::{Class, Relation, Vocabulary};
use crate::weights::read_past;

/// The error is what is wrong with the checkpoint. The caller adds its name.
type Result<T> = std::result::Result<T, String>;

/// sg2im's `model_kwargs`. A bare state dict has none of them.
#[derive(Default, Deserialize)]
pub(super) struct Settings {
    vocab: Option<Names>,
    image_size: Option<[usize; 2]>,
    activation: Option<String>,
    normalization: Option<String>,
    mlp_normalization: Option<String>,
    gconv_pooling: Option<String>,
}

#[derive(Deserialize)]
struct Names {
    object_idx_to_name: Vec<String>,
    pred_idx_to_name: Vec<String>,
}

/// Which rows of a stored table to keep, in our order.
#[derive(Debug, PartialEq)]
pub(super) struct Rows {
    pub stored: usize,
    pub kept: Vec<usize>,
}

const USUAL_SIZE: usize = 64;
const IN_IMAGE: &str = "__in_image__";
/// The name of a number that no class has.
const GAP: &str = "NONE";

impl Settings {
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Saved {
            model_kwargs: Option<Settings>,
        }
        let saved: Saved = read_past(path, |path| PytorchReader::load_config(path, None))
            .map_err(|error| format!("its `model_kwargs` are not sg2im's ({error})"))?;
        let settings = saved.model_kwargs.unwrap_or_default();
        settings.ensure_supported().map(|()| settings)
    }

    fn ensure_supported(&self) -> Result<()> {
        for (option, found, supported) in [
            ("activation", &self.activation, "leakyrelu-0.2"),
            ("normalization", &self.normalization, "batch"),
            ("mlp_normalization", &self.mlp_normalization, "none"),
            ("gconv_pooling", &self.gconv_pooling, "avg"),
        ] {
            if let Some(found) = found.as_ref().filter(|found| *found != supported) {
                return Err(format!(
                    "its `{option}` is {found:?}, and only {supported:?} is supported"
                ));
            }
        }
        Ok(())
    }

    pub fn size(&self) -> Result<usize> {
        match self.image_size.unwrap_or([USUAL_SIZE; 2]) {
            [height, width] if height == width => Ok(height),
            [height, width] => Err(format!("it paints {width}x{height}; choose a square --size")),
        }
    }

    /// The table starts with the dummy, which ours ends with, and has one spare row at its end.
    pub fn classes(&self, stored: usize, given: Option<&Vocabulary>) -> Result<(Vocabulary, Rows)> {
        let count = stored.saturating_sub(2);
        let miscounted = |list, length| {
            Err(format!("it has vectors for {count} classes, and {list} has {length}"))
        };
        let mut rows: Vec<usize> = (1..=count.min(Vocabulary::MAX_CLASSES)).collect();
        let vocabulary = match (given, &self.vocab) {
            (Some(given), _) if given.len() != count => return miscounted("the list", given.len()),
            (Some(given), _) => Ok(given.clone()),
            (None, Some(Names { object_idx_to_name: names, .. })) => {
                if names.len() != count + 1 {
                    return miscounted("its vocabulary", names.len().saturating_sub(1));
                }
                rows.retain(|&row| names[row] != GAP);
                Vocabulary::new(rows.iter().map(|&row| class(row as u32, &names[row])).collect())
            }
            // sg2im also numbers COCO-Stuff's `other`, after the rest.
            (None, None) if count == coco_stuff::CLASSES + 1 => {
                rows.pop();
                coco_stuff::vocabulary()
            }
            (None, None) => Vocabulary::numbered(count),
        };
        rows.push(0);
        Ok((vocabulary.map_err(|error| error.to_string())?, Rows { stored, kept: rows }))
    }

    /// Our six relations and the link to the dummy, by name. Any others are left out.
    pub fn relations(&self, stored: usize) -> Result<Rows> {
        let ours = Relation::ALL.map(Relation::name);
        let names: Vec<&str> = match &self.vocab {
            Some(names) => names.pred_idx_to_name.iter().map(String::as_str).collect(),
            None => [IN_IMAGE].into_iter().chain(ours).collect(),
        };
        let advice =
            "a model of Visual Genome's relations cannot be imported, only one of COCO's six";
        if names.len() != stored {
            return Err(format!(
                "it has {stored} relations, and names for {}; {advice}",
                names.len()
            ));
        }
        let row = |name| {
            let row = names.iter().position(|&found| found == name);
            row.ok_or_else(|| format!("it has no relation `{name}`; {advice}"))
        };
        Ok(Rows {
            stored,
            kept: ours.into_iter().chain([IN_IMAGE]).map(row).collect::<Result<_>>()?,
        })
    }
}

fn class(id: u32, name: &str) -> Class {
    Class { id, name: name.into(), thing: coco_stuff::is_thing(name), color: Class::color_for(id) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(objects: &str, relations: &str) -> Settings {
        let [object_idx_to_name, pred_idx_to_name] =
            [objects, relations].map(|names| names.split(',').map(String::from).collect());
        let vocab = Some(Names { object_idx_to_name, pred_idx_to_name });
        Settings { vocab, ..Settings::default() }
    }

    #[test]
    fn gaps_in_the_numbers_are_dropped_and_the_dummy_goes_last() -> Result<()> {
        let (vocabulary, rows) = named("__image__,dog,NONE,NONE,sea", "").classes(6, None)?;
        let facts: Vec<_> =
            vocabulary.classes().iter().map(|c| (c.id, &*c.name, c.thing)).collect();
        assert_eq!((facts, rows.kept), (vec![(1, "dog", true), (4, "sea", false)], vec![1, 4, 0]));
        Ok(())
    }

    #[test]
    fn without_names_cocos_shape_gives_its_classes() -> Result<()> {
        let (coco, rows) = Settings::default().classes(185, None)?;
        assert_eq!((coco.name(181), &rows.kept[181..]), ("wood", &[182, 0][..]));
        assert_eq!(Settings::default().classes(5, None)?.0, Vocabulary::numbered(3).unwrap());
        assert!(Settings::default().classes(1, None).is_err());
        Ok(())
    }

    #[test]
    fn relations_are_matched_by_name() -> Result<()> {
        let more = named("", "__in_image__,on,surrounding,inside,below,above,right of,left of");
        assert_eq!(more.relations(8)?.kept, [7, 6, 5, 4, 3, 2, 0]);
        let refusal = named("", "__in_image__,on,above").relations(3).unwrap_err();
        assert!(refusal.starts_with("it has no relation `left of`; a model of Visual Genome's"));
        assert!(Settings::default().relations(46).unwrap_err().contains("Visual Genome"));
        Ok(())
    }
}
