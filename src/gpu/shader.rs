//! Shader assembly: a file from `shaders/` plus a launcher's constants makes one WGSL module.
//!
//! Beyond plain WGSL there are three directives:
//!
//! - `#include name` pastes a file from `shaders/include/`, once.
//! - `#if CONSTANT`, `#else`, `#end` choose text that cannot hide behind a WGSL `if`.
//! - `#for $i in CONSTANT`, `#end` repeat text with 0, 1, ... in place of `$i`. WGSL cannot ask for
//!   a loop to be unrolled, and what a rolled loop indexes cannot stay in registers.

use std::collections::BTreeMap;
use std::sync::Arc;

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
    adam channels compose compose_survey compose_vectors conv_matrix conv_patch conv_patch_weights
    conv_register conv_register_weights conv_workgroup custom elementwise fma_ceiling gather layer_norm
    look_up loss_coverage loss_cross_entropy loss_pointwise loss_relations members noise norm
    norm_blocks norm_moments norm_sums paint paint_codes pair_mean pick planes pool resample sample
    scatter soft_box softmax spectral spectral_sums stencil sum tally texels top_mean unpack
);

const INCLUDES: &[(&str, &str)] = embed!("include/":
    composition conv_geometry conv_patches conv_tiles epilogue grid groups loss matrices
    modulation places range reduce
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
    pub(super) user: Option<UserShader>,
}

/// Text from a user, which goes before a shader's own and makes the module untrusted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct UserShader {
    pub name: &'static str,
    pub text: Arc<str>,
}

impl Variant {
    /// The module's whole source.
    pub fn source(&self) -> Result<String> {
        let mut source = self.user.as_ref().map_or_else(String::new, |user| user.text.to_string());
        self.expand(self.find(SHADERS, self.shader)?, &mut Vec::new(), &mut source)?;
        // WGSL wants its directives first, and takes declarations in any order.
        source.extend(
            self.constants.iter().map(|(name, value)| format!("const {name} = {value};\n")),
        );
        Ok(source)
    }

    fn expand(&self, text: &str, included: &mut Vec<String>, source: &mut String) -> Result<()> {
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["#include", name] if included.iter().any(|done| done == name) => {}
                ["#include", name] => {
                    included.push(name.to_owned());
                    self.expand(self.find(INCLUDES, name)?, included, source)?;
                }
                ["#if", name] => {
                    let [then, otherwise] = self.block(&mut lines)?;
                    self.expand(
                        if self.value(name)? { &then } else { &otherwise },
                        included,
                        source,
                    )?;
                }
                ["#for", index, "in", count] => {
                    let [body, _] = self.block(&mut lines)?;
                    for value in 0..self.value::<usize>(count)? {
                        self.expand(&body.replace(index, &value.to_string()), included, source)?;
                    }
                }
                _ => source.extend([line, "\n"]),
            }
        }
        Ok(())
    }

    /// Takes the lines up to a block's `#end`: those before its `#else`, and those after.
    fn block(&self, lines: &mut std::str::Lines) -> Result<[String; 2]> {
        let (mut parts, mut part, mut depth) = (<[String; 2]>::default(), 0, 0);
        for line in lines {
            match (line.split_whitespace().next(), depth) {
                (Some("#end"), 0) => return Ok(parts),
                (Some("#else"), 0) => {
                    part = 1;
                    continue;
                }
                (Some("#if" | "#for"), _) => depth += 1,
                (Some("#end"), _) => depth -= 1,
                _ => {}
            }
            parts[part].extend([line, "\n"]);
        }
        Err(self.error("a block has no `#end`"))
    }

    fn value<T: std::str::FromStr>(&self, name: &str) -> Result<T> {
        let literal = self.constants.get(name).map(|literal| literal.trim_end_matches('u'));
        let value = literal.and_then(|literal| literal.parse().ok());
        value.ok_or_else(|| self.error(format!("its launcher gave no fitting `{name}`")))
    }

    fn find(&self, files: &[(&str, &'static str)], name: &str) -> Result<&'static str> {
        let file = files.iter().find(|file| file.0 == name);
        file.map(|file| file.1).ok_or_else(|| self.error(format!("there is no file `{name}`")))
    }

    pub(super) fn name(&self) -> &'static str {
        self.user.as_ref().map_or(self.shader, |user| user.name)
    }

    pub(super) fn error(&self, problem: impl Into<String>) -> Error {
        Error::Shader { shader: self.name(), problem: problem.into() }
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
