//! From the command line to the type of recipe that it means.

use std::path::Path;

use anyhow::bail;
use sceneloom::models::{Model, RecipeVisitor, visit_layout_recipes, visit_renderer_recipes};
use sceneloom::train::{Recipe, Team, base_of_recipe, kind_of_run};

use super::launch::{check_as, train_as};
use super::{Arguments, Ending};
use crate::Device;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Kind {
    /// From scene graphs to layouts; needs labels only, though the baselines need photos too
    Layout,
    /// From layouts to pictures; needs photos too
    Renderer,
}

impl Kind {
    /// The usual one comes first, and has any name that they share.
    fn families(self) -> Vec<Family> {
        let mut families = Families(Vec::new());
        match self {
            Self::Layout => visit_layout_recipes(&mut families),
            Self::Renderer => visit_renderer_recipes(&mut families),
        }
        families.0
    }

    fn recipe_names(self) -> String {
        let mut names = Vec::new();
        for &(name, _) in self.families().into_iter().flat_map(|family| family.built_in) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        names.join(", ")
    }
}

pub fn recipe_help() -> String {
    let [layouts, renderers] = [Kind::Layout, Kind::Renderer].map(Kind::recipe_names);
    format!(
        "A TOML file or a built-in recipe. For layouts: {layouts}. For renderers: {renderers} \
         [default: default]"
    )
}

/// The recipes of one type.
#[derive(Clone, Copy)]
pub(super) struct Family {
    pub train: fn(&Arguments, &Device, Team) -> anyhow::Result<Ending>,
    pub check: fn(&Arguments, &Device) -> anyhow::Result<()>,
    built_in: &'static [(&'static str, &'static str)],
    network: &'static str,
    opens_model: fn(&Path) -> bool,
}

struct Families(Vec<Family>);

impl RecipeVisitor for Families {
    fn visit<R: Recipe>(&mut self) {
        self.0.push(Family {
            train: train_as::<R>,
            check: check_as::<R>,
            built_in: R::BUILT_IN,
            network: R::KIND,
            opens_model: |name| Model::<R::Architecture>::open(name).is_ok(),
        });
    }
}

impl Family {
    /// That of the recipe, or else of the run to resume, or of the model to start from. Where
    /// those are unreadable it is the usual one, whose reader will say why.
    pub fn choose(arguments: &Arguments) -> anyhow::Result<Self> {
        let families = arguments.kind.families();
        let chosen = if let Some(recipe) = &arguments.recipe {
            Self::of_recipe(recipe, arguments.kind)?
        } else if let Some(model) = &arguments.init {
            families.iter().copied().find(|family| (family.opens_model)(model))
        } else {
            let network = arguments.resume.then(|| kind_of_run(arguments.out())).flatten();
            families.iter().copied().find(|family| Some(family.network) == network.as_deref())
        };
        Ok(chosen.unwrap_or(families[0]))
    }

    fn of_recipe(recipe: &Path, kind: Kind) -> anyhow::Result<Option<Self>> {
        let owner = |name: &Path| {
            let has_it = |family: &Self| family.built_in.iter().any(|own| Path::new(own.0) == name);
            kind.families().into_iter().find(has_it)
        };
        if let Some(family) = owner(recipe) {
            return Ok(Some(family));
        }
        let (file, names) = (recipe.display(), kind.recipe_names());
        if let Err(error) = recipe.metadata() {
            bail!("{file}: {error}; name a TOML file, or one of {names}");
        }
        match base_of_recipe(recipe).map(|base| owner(base.as_ref())) {
            Some(None) => bail!("{file}: `base` must be one of {names}"),
            family => Ok(family.flatten()),
        }
    }
}
