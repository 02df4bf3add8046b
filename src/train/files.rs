//! The files that a run's settings name, which must be found again from any working folder.

use std::path::{Path, PathBuf};

use super::{Recipe, Settings};

impl<R: Recipe> Settings<R> {
    /// The files that it reads besides the data's own.
    pub fn files(&mut self) -> Vec<&mut PathBuf> {
        let lists = [&mut self.data.image_list, &mut self.data.class_file].into_iter().flatten();
        lists.chain(self.recipe.files()).collect()
    }

    /// Gives each file that exists its absolute path. VGG's may be a checkpoint or safetensors,
    /// whichever is named. For a resumed `run`, files that have moved are [sought](relocated).
    pub fn locate_files(&mut self, run: Option<&Path>) {
        for file in self.files() {
            let is_vgg = file.file_stem().is_some_and(|stem| stem == "vgg16" || stem == "vgg19");
            let twins = ["safetensors", "pth"].map(|ending| file.with_extension(ending));
            let names = [file.clone()].into_iter().chain(twins.into_iter().filter(|_| is_vgg));
            let mut found = names.filter_map(|name| match run {
                Some(run) => relocated(&name, run),
                None => std::path::absolute(&name).ok().filter(|path| path.exists()),
            });
            if let Some(found) = found.next() {
                *file = found;
            }
        }
    }

    /// Downloads VGG-16 if the recipe asks for `vgg16.safetensors`, and there is no such file.
    #[cfg(feature = "download")]
    pub fn download_files(&mut self, progress: crate::eval::Progress) -> crate::error::Result<()> {
        use crate::pretrained::Pretrained;
        const USUAL: &str = "vgg16.safetensors";

        for file in self.recipe.files().into_iter().filter(|file| !file.exists()) {
            // A run may have moved away from the cache that it began with.
            if file == Path::new(USUAL) || Pretrained::is_cached_at(Pretrained::VGG_16, file) {
                let blame = |error| {
                    crate::error::Error::in_file(USUAL)(format!("no such file, and {error}"))
                };
                *file = Pretrained::download(Pretrained::VGG_16, progress).map_err(blame)?.path;
            }
        }
        Ok(())
    }

    /// The same without the paths of its files, since only their content matters.
    pub(super) fn without_paths(&self) -> Self {
        let mut settings = self.clone();
        settings.files().into_iter().for_each(PathBuf::clear);
        settings
    }
}

/// Where `path` is now. If it is not where it was, it may have moved along with the `run`'s folder,
/// so its last parts are tried in the working folder, and in the run's and those above it.
pub fn relocated(path: &Path, run: &Path) -> Option<PathBuf> {
    let (run, parts) = (run.canonicalize().ok()?, Vec::from_iter(path.components()));
    let endings = (0..parts.len()).map(|start| PathBuf::from_iter(&parts[start..]));
    let bases = || [Path::new(".")].into_iter().chain(run.ancestors());
    let mut places = endings.flat_map(|ending| bases().map(move |base| base.join(&ending)));
    std::path::absolute(places.find(|place| place.exists())?).ok()
}
