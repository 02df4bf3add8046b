//! The order of the folders, which docs/architecture.md lists.

use std::fs;
use std::path::{Path, PathBuf};

/// Each uses only those before it.
const ORDER: &str = "gpu kernels autograd nn check scene figure hold_out output data error weights \
                     family pretrained eval train models generator comparison bench";

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|e| e == "rs").then(|| path.into())),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// A file's code without comments: its re-exports from other folders, and all the rest.
fn code(file: &Path) -> (String, String) {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = lines.collect::<Vec<_>>().join("\n");
    code.split_inclusive(';').partition(|part| part.trim_start().starts_with("pub use crate::"))
}

/// The name after each `prefix`.
fn named<'a>(code: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    code.split(prefix).skip(1).filter_map(|rest| words(rest).next())
}

fn folders(path: &str) -> Vec<(String, PathBuf)> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(path).read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.map(|path| (path.file_stem().unwrap().to_str().unwrap().into(), path)).collect()
}

#[test]
fn a_folder_uses_only_those_before_it() {
    for (folder, path) in folders("src").into_iter().filter(|f| f.0 != "lib" && f.0 != "bin") {
        let rank = |name: &str| ORDER.split(' ').position(|own| own == name);
        let own = rank(&folder).unwrap_or_else(|| panic!("{folder} has no place in the order"));
        let files: Vec<_> = sources(&path).into_iter().map(|file| (code(&file), file)).collect();
        // Users may know a later folder's names from here, but this folder may not.
        let is_later = |line: &&str| named(line, "crate::").any(|name| rank(name) > Some(own));
        let later = files.iter().flat_map(|((exports, _), _)| exports.split(';').filter(is_later));
        let foreign: Vec<_> =
            later.flat_map(words).filter(|word| word.starts_with(char::is_uppercase)).collect();
        for ((_, code), file) in &files {
            for used in named(code, "crate::").filter(|&name| name != "seeded_cases") {
                let is_before = rank(used).is_some_and(|rank| rank <= own);
                assert!(is_before, "{} uses crate::{used}", file.display());
            }
            let used = words(code).find(|word| foreign.contains(word));
            assert_eq!(used, None, "{}", file.display());
        }
    }
}

#[test]
fn a_family_uses_no_other() {
    let folders: Vec<_> = folders("src/models").into_iter().filter(|f| f.1.is_dir()).collect();
    for (folder, path) in &folders {
        for file in sources(path) {
            let (exports, code) = code(&file);
            let both = exports + &code;
            let used =
                named(&both, "crate::models::").find(|name| name != folder && *name != "shared");
            assert_eq!(used, None, "{}", file.display());
            assert!(!both.contains("super::super"), "{}", file.display());
        }
    }
}
