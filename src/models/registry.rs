//! Makes the list of families into what opens any model file, and what finds any recipe.

/// Is shown each type of recipe, by [`visit_layout_recipes`](super::visit_layout_recipes) or
/// [`visit_renderer_recipes`](super::visit_renderer_recipes).
#[cfg(feature = "train")]
#[doc(hidden)]
pub trait RecipeVisitor {
    fn visit<R: crate::train::Recipe>(&mut self);
}

macro_rules! families {
    (layouts $layouts:tt renderers $renderers:tt) => {
        families!(DrawLayouts, BUNDLED_LAYOUTS, "layout model", visit_layout_recipes, $layouts);
        families!(PaintLayouts, BUNDLED_RENDERERS, "renderer", visit_renderer_recipes, $renderers);
    };
    ($role:ident, $bundled:ident, $name:literal, $visit:ident, {
        $($(#[$when:meta])* $family:ty => [$($recipe:ty),+],)+
    }) => {
        impl crate::family::Stored for AnyArchitecture<dyn $role> {
            const BUNDLED: Bundle = shared::$bundled;

            fn read(kind: &str, model: Model<serde_json::Value>) -> Result<Model<Self>, String> {
                $($(#[$when])* {
                    if <$family>::recognise(kind, &model.architecture).is_ok() {
                        return <$family>::read(kind, model).map(Into::into);
                    }
                })+
                Err(crate::family::wrong_kind(kind, $name))
            }

            fn write(model: &Model<Self>) -> crate::error::Result<Vec<u8>> {
                model.family_bytes()
            }
        }

        #[cfg(feature = "train")]
        #[doc(hidden)]
        pub fn $visit(visitor: &mut impl registry::RecipeVisitor) {
            $($(#[$when])* { $(visitor.visit::<$recipe>();)+ })+
        }
    };
}
