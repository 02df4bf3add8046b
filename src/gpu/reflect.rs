//! Reading a shader's interface off its source, and vetting users' shaders.

use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};
use wgpu::naga::{self, AddressSpace, Module, TypeInner};

use super::{Result, Variant};

/// The most bytes of variables in a user's shader. Drivers have crashed on far larger ones.
const MOST_VARIABLE_BYTES: u64 = 16 << 10;

pub(super) enum Resource {
    Buffer {
        name: String,
        read_only: bool,
    },
    /// A struct of one-word fields.
    Uniform {
        fields: Vec<String>,
    },
}

/// The names in a valid shader.
pub(crate) struct Survey {
    pub functions: Vec<String>,
    /// The storage buffers that its entry point uses.
    pub buffers: Vec<String>,
}

impl Variant {
    pub(crate) fn survey(&self) -> Result<Survey> {
        let (module, resources) = self.reflect(&self.source()?)?;
        let functions = module.functions.iter().filter_map(|(_, function)| function.name.clone());
        let buffers = resources.into_iter().filter_map(|(_, resource)| match resource {
            Resource::Buffer { name, .. } => Some(name),
            Resource::Uniform { .. } => None,
        });
        Ok(Survey { functions: functions.collect(), buffers: buffers.collect() })
    }

    /// The module, and the bindings that the entry point uses, by number.
    pub(super) fn reflect(&self, source: &str) -> Result<(Module, Vec<(u32, Resource)>)> {
        let module = naga::front::wgsl::parse_str(source)
            .map_err(|error| self.error(error.emit_to_string(source)))?;
        let mut validator = match &self.user {
            // wgpu validates the module itself; here we need only the analysis of what is used.
            None => Validator::new(ValidationFlags::empty(), Capabilities::all()),
            Some(_) => Validator::new(ValidationFlags::all(), Capabilities::default()),
        };
        let analysis = validator
            .validate(&module)
            .map_err(|error| self.error(error.emit_to_string(source)))?;
        if let Some(user) = &self.user {
            self.vet(&module, user.text.len())?;
        }
        let entry = (module.entry_points.iter().position(|entry| entry.name == self.entry))
            .ok_or_else(|| self.error(format!("there is no entry point `{}`", self.entry)))?;

        let used = (module.global_variables.iter())
            .filter(|&(handle, _)| !analysis.get_entry_point(entry)[handle].is_empty());
        let resources = used.filter_map(|(_, global)| {
            let resource = match (global.space, &module.types[global.ty].inner) {
                (AddressSpace::Storage { access }, _) => Resource::Buffer {
                    name: global.name.clone()?,
                    read_only: !access.contains(naga::StorageAccess::STORE),
                },
                (AddressSpace::Uniform, TypeInner::Struct { members, .. }) => Resource::Uniform {
                    fields: members.iter().filter_map(|m| m.name.clone()).collect(),
                },
                _ => return None,
            };
            Some((global.binding?.binding, resource))
        });
        let resources = resources.collect();
        Ok((module, resources))
    }

    /// Checks a module whose first `user_bytes` are a user's.
    fn vet(&self, module: &Module, user_bytes: usize) -> Result<()> {
        let globals = &module.global_variables;
        let is_users =
            |handle| globals.get_span(handle).to_range().is_none_or(|at| at.start < user_bytes);
        let own =
            || globals.iter().filter(|&(handle, _)| is_users(handle)).map(|(_, global)| global);
        if own().any(|global| global.space != AddressSpace::Private) {
            return Err(self.error("its own global variables can only be `var<private>`"));
        }
        let bytes = |ty: naga::Handle<_>| u64::from(module.types[ty].inner.size(module.to_ctx()));
        let locals = module.functions.iter().flat_map(|(_, f)| f.local_variables.iter());
        let variables = own().map(|global| global.ty).chain(locals.map(|(_, local)| local.ty));
        let largest_value = module.types.iter().map(|(ty, _)| bytes(ty)).max().unwrap_or(0);
        if variables.map(bytes).sum::<u64>().max(largest_value) > MOST_VARIABLE_BYTES {
            return Err(self.error(format!("its variables exceed {MOST_VARIABLE_BYTES} bytes")));
        }
        Ok(())
    }
}
