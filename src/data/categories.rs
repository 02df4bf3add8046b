//! Class lists as data sets give them, and the vocabulary that they make.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::error::InFile;
use super::folder::has_extension;
use super::{Options, Result};
use crate::scene::{Class, Vocabulary, normalized, read_text};

/// Categories with these names mark void.
const VOID_NAMES: [&str; 3] = ["unlabeled", "unlabelled", "void"];
/// COCO-Stuff numbers its things below this id and its stuff from it.
pub const FIRST_COCO_STUFF_ID: u32 = 92;
/// COCO-Stuff's class for whatever is not stuff.
const COCO_OTHER_ID: u32 = 183;

/// An entry of COCO's `categories`.
#[derive(Clone, Deserialize)]
pub struct Category {
    pub id: u32,
    pub name: String,
    #[serde(alias = "thing")]
    isthing: Option<Flag>,
    /// `[r, g, b]` or `"#rrggbb"`.
    #[serde(default)]
    color: Value,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "isthing must be 0, 1, false or true")]
enum Flag {
    Boolean(bool),
    Number(u8),
}

impl Category {
    fn named(id: u32, name: &str) -> Self {
        Self { id, name: name.to_owned(), isthing: None, color: Value::Null }
    }

    fn thing(&self) -> Option<bool> {
        self.isthing.map(|flag| !matches!(flag, Flag::Boolean(false) | Flag::Number(0)))
    }

    fn color(&self) -> Option<[u8; 3]> {
        let Some(hex) = self.color.as_str() else {
            return Deserialize::deserialize(&self.color).ok();
        };
        let [_, rgb @ ..] = u32::from_str_radix(hex.strip_prefix('#')?, 16).ok()?.to_be_bytes();
        Some(rgb)
    }

    fn is(&self, id: u32, name: &str) -> bool {
        self.id == id && self.name == name
    }
}

impl From<&Class> for Category {
    fn from(class: &Class) -> Self {
        Self {
            isthing: Some(Flag::Boolean(class.thing)),
            color: json!(class.color),
            ..Self::named(class.id, &class.name)
        }
    }
}

/// A vocabulary, and the way to it from a data set's category ids.
pub struct Categories {
    pub vocabulary: Vocabulary,
    /// Whether the ids are COCO-Stuff's, whose conventions then apply.
    pub coco_stuff: bool,
    /// `None` is void.
    by_id: HashMap<u32, Option<usize>>,
}

impl Categories {
    /// Orders the classes by id, and makes one class of categories that share a name. Those that
    /// do not say whether they are things follow `things_by_default`.
    pub fn new(
        mut list: Vec<Category>,
        things_by_default: bool,
        options: &Options,
    ) -> Result<Self, String> {
        list.sort_by_key(|category| category.id);
        let clash = |pair: &&[Category]| pair[0].id == pair[1].id && pair[0].name != pair[1].name;
        if let Some([first, second]) = list.windows(2).find(clash) {
            return Err(format!("id {} is both {:?} and {:?}", first.id, first.name, second.name));
        }
        let has = |id, name| list.iter().any(|category| category.is(id, name));
        let coco_stuff = has(FIRST_COCO_STUFF_ID, "banner") && has(182, "wood");

        let mut classes = Vec::new();
        let mut by_name = HashMap::new();
        // Its pixel maps use `other`, though its class list leaves that out.
        let mut by_id = HashMap::from_iter(coco_stuff.then_some((COCO_OTHER_ID, None)));
        for category in &list {
            let (id, key) = (category.id, normalized(&category.name));
            let is_void = VOID_NAMES.contains(&key.as_str())
                || (category.is(COCO_OTHER_ID, "other") && coco_stuff && !options.keep_other);
            let add_class = || {
                let usually_thing =
                    if coco_stuff { id < FIRST_COCO_STUFF_ID } else { things_by_default };
                classes.push(Class {
                    id,
                    name: category.name.split_whitespace().collect::<Vec<_>>().join(" "),
                    thing: category.thing().unwrap_or(usually_thing),
                    color: category.color().unwrap_or_else(|| Class::color_for(id)),
                });
                classes.len() - 1
            };
            by_id.insert(id, (!is_void).then(|| *by_name.entry(key).or_insert_with(add_class)));
        }
        let vocabulary = Vocabulary::new(classes).map_err(|error| error.to_string())?;
        Ok(Self { vocabulary, coco_stuff, by_id })
    }

    /// `None` if no category has this id, and `Some(None)` if it stands for void.
    pub fn class_of(&self, id: u32) -> Option<Option<usize>> {
        self.by_id.get(&id).copied()
    }
}

/// Reads a JSON list of categories or names, or a text file with one class a line.
/// Names without ids are numbered from 0.
pub fn read_class_file(path: &Path) -> Result<Vec<Category>> {
    let text = read_text(path).in_file(path)?;
    if has_extension(path, &["json"]) {
        from_json(&text).in_file(path)
    } else {
        from_lines(&text).in_file(path)
    }
}

/// The classes of a class list, in the order of their ids and without void.
pub fn read_vocabulary(path: &Path) -> Result<Vocabulary> {
    let categories = Categories::new(read_class_file(path)?, false, &Options::default());
    Ok(categories.in_file(path)?.vocabulary)
}

fn from_json(text: &str) -> serde_json::Result<Vec<Category>> {
    #[derive(Deserialize)]
    struct Wrapped {
        categories: Vec<Category>,
    }

    // The text is parsed again once its form is known, so that errors have line numbers.
    match serde_json::from_str(text)? {
        Value::Object(_) => Ok(serde_json::from_str::<Wrapped>(text)?.categories),
        list if list[0].is_string() => serde_json::from_str(text).map(numbered_from_zero::<String>),
        _ => serde_json::from_str(text),
    }
}

fn from_lines(text: &str) -> Result<Vec<Category>, String> {
    let is_class = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let lines: Vec<_> = text.lines().map(str::trim).filter(is_class).collect();
    let numbered: Vec<_> = lines.iter().filter_map(|line| with_id(line)).collect();
    // A few names may start with a number, but most lines doing so make a numbered list.
    if 2 * numbered.len() <= lines.len() {
        return Ok(numbered_from_zero(lines));
    }
    match lines.iter().find(|line| with_id(line).is_none()) {
        Some(line) => Err(format!("{line:?} has no id, unlike the other lines")),
        None => Ok(numbered),
    }
}

/// Reads `7: boat`, `7 boat` and the like.
fn with_id(line: &str) -> Option<Category> {
    let is_separator = |c: char| c.is_whitespace() || ":,;=".contains(c);
    let (id, name) = line.split_once(is_separator)?;
    Some(Category::named(id.parse().ok()?, name.trim_matches(is_separator)))
}

fn numbered_from_zero<S: AsRef<str>>(names: Vec<S>) -> Vec<Category> {
    (0..).zip(names).map(|(id, name)| Category::named(id, name.as_ref())).collect()
}
