//! Shader assembly: a file from `shaders/` plus a launcher's constants makes one WGSL module.
//!
//! Beyond plain WGSL there are only `#include name`, which pastes a file from `shaders/include/`
//! once, and `#if CONSTANT` / `#else` / `#endif`, for text that cannot hide behind a WGSL `if`.

use std::collections::BTreeMap;

use super::{Error, Result};

macro_rules! embed {
    ($folder:literal: $($name:ident)*) => {
        &[$((
            stringify!($name),
            include_str!(concat!("../../shaders/", $folder, stringify!($name), ".wgsl")),
        )),*]
    };
}

const SHADERS: &[(&str, &str)] = embed!("":
    adam conv_matrix conv_register conv_register_weights conv_workgroup elementwise
    fma_ceiling gather layer_norm loss_coverage loss_cross_entropy loss_pointwise loss_relations
    noise norm norm_moments norm_sums paint paint_codes pair_mean pick planes resample scatter
    soft_box softmax spectral spectral_sums sum top_mean unpack
);

const INCLUDES: &[(&str, &str)] = embed!("include/":
    conv_geometry conv_tiles epilogue finite grid groups loss modulation reduce
);

/// One pipeline's worth of a shader: an entry point and the values of its constants.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variant {
    /// The file's name in `shaders/`, without its extension.
    pub shader: &'static str,
    /// The entry point.
    pub entry: &'static str,
    /// Constants, as WGSL literals.
    pub constants: BTreeMap<&'static str, String>,
}

impl Variant {
    /// The module's whole source.
    pub fn source(&self) -> Result<String> {
        let mut lines = Vec::new();
        self.expand(self.find(SHADERS, self.shader)?, &mut Vec::new(), &mut lines)?;
        // WGSL wants its directives first, and takes declarations in any order.
        let constants =
            self.constants.iter().map(|(name, value)| format!("const {name} = {value};"));
        Ok(lines.into_iter().map(str::to_owned).chain(constants).collect::<Vec<_>>().join("\n"))
    }

    fn expand(
        &self,
        text: &'static str,
        included: &mut Vec<&'static str>,
        lines: &mut Vec<&'static str>,
    ) -> Result<()> {
        let mut conditions: Vec<bool> = Vec::new();
        for line in text.lines() {
            let active = conditions.iter().all(|&holds| holds);
            let unmatched = || self.error(format!("`{line}` has no `#if`"));
            match line.trim().split_once(' ').unwrap_or((line.trim(), "")) {
                ("#if", name) => conditions.push(active && self.is_set(name)?),
                ("#else", _) => *conditions.last_mut().ok_or_else(unmatched)? ^= true,
                ("#endif", _) => drop(conditions.pop().ok_or_else(unmatched)?),
                _ if !active => {}
                ("#include", name) if included.contains(&name) => {}
                ("#include", name) => {
                    included.push(name);
                    self.expand(self.find(INCLUDES, name)?, included, lines)?;
                }
                _ => lines.push(line),
            }
        }
        if conditions.is_empty() { Ok(()) } else { Err(self.error("an `#if` has no `#endif`")) }
    }

    fn is_set(&self, name: &str) -> Result<bool> {
        let value = self.constants.get(name).and_then(|value| value.parse().ok());
        value.ok_or_else(|| self.error(format!("`#if {name}` needs a boolean constant")))
    }

    fn find(&self, files: &[(&str, &'static str)], name: &str) -> Result<&'static str> {
        let file = files.iter().find(|file| file.0 == name);
        file.map(|file| file.1).ok_or_else(|| self.error(format!("there is no file `{name}`")))
    }

    pub(super) fn error(&self, problem: impl Into<String>) -> Error {
        Error::Shader { shader: self.shader, problem: problem.into() }
    }
}

/// A value that can be spliced into a shader as a constant.
pub(crate) trait Literal {
    fn wgsl(self) -> String;
}

impl Literal for bool {
    fn wgsl(self) -> String {
        self.to_string()
    }
}

impl Literal for usize {
    fn wgsl(self) -> String {
        format!("{self}u")
    }
}
