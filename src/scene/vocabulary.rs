use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::names::{excerpt, folded, hint, normalized};
use super::{Error, Result};

/// A kind of object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Class {
    /// The id that the data set uses. Ids may have gaps, so models use the index instead.
    pub id: u32,
    /// The name that graphs use.
    pub name: String,
    /// Whether it is countable (a car), as opposed to stuff (sky).
    pub thing: bool,
    /// Its sRGB colour in drawn layouts.
    pub color: [u8; 3],
}

impl Class {
    /// Steps through the colour cube by a low-discrepancy sequence, which keeps any run of ids far
    /// apart. The darkest corner is left to void.
    pub(crate) fn color_for(id: u32) -> [u8; 3] {
        const STEPS: [f64; 3] = [0.819_172_513_4, 0.671_043_606_7, 0.549_700_477_9];
        STEPS.map(|step| (40.0 + 210.0 * (f64::from(id) * step).fract()) as u8)
    }

    /// The colour of the seam between two objects of this class: darker, unless the class is dark.
    pub fn seam_color(&self) -> [u8; 3] {
        let lift = if self.color.iter().all(|&channel| channel < 96) { 128 } else { 0 };
        self.color.map(|channel| channel / 2 + lift)
    }
}

/// The classes that a data set or a model knows, in a fixed order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Class>", into = "Vec<Class>")]
pub struct Vocabulary {
    classes: Vec<Class>,
    by_name: HashMap<String, usize>,
}

impl Vocabulary {
    /// The most classes that a vocabulary can have.
    pub const MAX_CLASSES: usize = 65_535;

    /// Checks that there is at least one class, and that ids and names are distinct.
    pub fn new(classes: Vec<Class>) -> Result<Self> {
        let invalid = |problem| Err(Error::Vocabulary(problem));
        if !(1..=Self::MAX_CLASSES).contains(&classes.len()) {
            let (count, limit) = (classes.len(), Self::MAX_CLASSES);
            return invalid(format!("it has {count} classes, and must have 1 to {limit}"));
        }
        let mut ids = HashSet::new();
        let mut by_name = HashMap::new();
        for (index, Class { id, name, .. }) in classes.iter().enumerate() {
            let key = folded(name);
            if key.is_empty() {
                return invalid(format!("the class with id {id} has no name"));
            }
            if by_name.insert(key, index).is_some() {
                return invalid(format!("two classes are named {name:?}"));
            }
            if !ids.insert(id) {
                return invalid(format!("two classes have id {id}"));
            }
        }
        // Names that differ only in how their accents are encoded each keep their own class.
        for (index, class) in classes.iter().enumerate() {
            by_name.entry(normalized(&class.name)).or_insert(index);
        }
        Ok(Self { classes, by_name })
    }

    /// So many classes, whose ids and names are their numbers from 0.
    pub fn numbered(count: usize) -> Result<Self> {
        let class =
            |id: u32| Class { id, name: id.to_string(), thing: false, color: Class::color_for(id) };
        Self::new((0..).take(count.min(Self::MAX_CLASSES + 1)).map(class).collect())
    }

    /// The number of classes.
    #[expect(clippy::len_without_is_empty, reason = "a vocabulary is never empty")]
    pub fn len(&self) -> usize {
        self.classes.len()
    }

    /// The classes, by index.
    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// The index of the class called `name`, whatever its case, spacing, hyphens or underscores.
    /// The error suggests the nearest names.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.index_of(name).ok_or_else(|| {
            let known: Vec<_> = self.classes.iter().map(|class| class.name.as_str()).collect();
            Error::UnknownClass { name: excerpt(name), hint: hint(name, &known) }
        })
    }

    pub(super) fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(&folded(name)).or_else(|| self.by_name.get(&normalized(name))).copied()
    }

    /// The name of the class at `index`, or `?` if there is none.
    pub fn name(&self, index: usize) -> &str {
        self.classes.get(index).map_or("?", |class| &class.name)
    }

    /// A vocabulary of stuff classes with ids from 1.
    #[cfg(test)]
    pub(crate) fn of(names: &[&str]) -> Self {
        let class = |(id, name): (u32, &&str)| Class {
            id,
            name: name.to_string(),
            thing: false,
            color: [40 * id as u8 % 200, 150, 200],
        };
        Self::new((1..).zip(names).map(class).collect()).unwrap()
    }
}

impl TryFrom<Vec<Class>> for Vocabulary {
    type Error = Error;

    fn try_from(classes: Vec<Class>) -> Result<Self> {
        Self::new(classes)
    }
}

impl From<Vocabulary> for Vec<Class> {
    fn from(vocabulary: Vocabulary) -> Self {
        vocabulary.classes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_however_they_are_typed() {
        let vocabulary = Vocabulary::of(&["sky-other", "Traffic light"]);
        assert_eq!(vocabulary.find("Sky_Other").unwrap(), 0);
        assert_eq!(vocabulary.find(" traffic  LIGHT ").unwrap(), 1);
    }

    #[test]
    fn an_unknown_name_gets_the_nearest_or_the_list() {
        let vocabulary = Vocabulary::of(&["sea", "mountain"]);
        let message = |name| vocabulary.find(name).unwrap_err().to_string();
        assert_eq!(message("montain"), r#"unknown class "montain"; did you mean "mountain"?"#);
        assert_eq!(message("sae"), r#"unknown class "sae"; did you mean "sea"?"#);
        assert_eq!(message("dog"), r#"unknown class "dog"; choose from sea, mountain"#);
    }

    #[test]
    fn deserialising_validates() {
        let vocabulary = Vocabulary::of(&["sea", "sky"]);
        let json = serde_json::to_string(&vocabulary).unwrap();
        assert_eq!(serde_json::from_str::<Vocabulary>(&json).unwrap(), vocabulary);
        for (broken, problem) in [
            (json.replace("sky", "SEA"), "two classes are named"),
            (json.replace(r#""id":2"#, r#""id":1"#), "two classes have id 1"),
            (json.replace("sky", " "), "has no name"),
            ("[]".into(), "0 classes"),
        ] {
            let message = serde_json::from_str::<Vocabulary>(&broken).unwrap_err().to_string();
            assert!(message.contains(problem), "{message}");
        }
    }
}
