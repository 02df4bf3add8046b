//! Layouts in the forms that other tools take.

mod coco;
mod drawing;
mod palette;

use std::fmt;
use std::io::Cursor;
use std::str::FromStr;

use image::{DynamicImage, ImageBuffer, ImageFormat, Luma, Rgb, RgbImage};
use serde_json::json;

use super::names::{excerpt, hint, normalized};
use super::{Class, Error, Layout, Prompt, Result, Vocabulary};
use coco::DataSet;
use palette::{Entry, Palette, without_ending};

/// ControlNet was trained at this side, and takes multiples of the step.
const CONTROLNET_SIDE: usize = 512;
const CONTROLNET_STEP: usize = 64;
const GLIGEN_BOXES: usize = 30;
/// The value of void in COCO-Stuff's label maps.
const UNLABELLED: u32 = 255;

/// A form in which another tool takes layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Export {
    /// A segmentation image for ControlNet, in COCO's panoptic colours.
    ControlNetCoco,
    /// A segmentation image for ControlNet, in ADE20K's colours.
    ControlNetAde20k,
    /// GLIGEN's phrases and boxes.
    Gligen,
    /// One COCO panoptic data set.
    CocoPanoptic,
    /// One COCO instances data set, of stuff as well as things.
    CocoInstances,
    /// Label maps of the vocabulary's own ids, and instance maps.
    Spade,
    /// The same, translated to COCO-Stuff's classes.
    SpadeCoco,
    /// A drawing of the graph, as SVG.
    Graph,
}

impl Export {
    /// Every export.
    pub const ALL: &[Self] = &[
        Self::ControlNetCoco,
        Self::ControlNetAde20k,
        Self::Gligen,
        Self::CocoPanoptic,
        Self::CocoInstances,
        Self::Spade,
        Self::SpadeCoco,
        Self::Graph,
    ];

    /// What users type, and what its folder is called.
    pub fn name(self) -> &'static str {
        match self {
            Self::ControlNetCoco => "controlnet-coco",
            Self::ControlNetAde20k => "controlnet-ade20k",
            Self::Gligen => "gligen",
            Self::CocoPanoptic => "coco-panoptic",
            Self::CocoInstances => "coco-instances",
            Self::Spade => "spade",
            Self::SpadeCoco => "spade-coco",
            Self::Graph => "graph",
        }
    }
}

impl fmt::Display for Export {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Export {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().find(|own| normalized(own.name()) == normalized(name));
        found.copied().ok_or_else(|| Error::UnknownExport {
            name: excerpt(name),
            hint: hint(name, &Self::ALL.iter().map(|own| own.name()).collect::<Vec<_>>()),
        })
    }
}

/// A file of an export, in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExportFile {
    /// Its path within the export's folder, with `/` between the parts.
    pub path: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

impl ExportFile {
    fn png(path: String, image: impl Into<DynamicImage>) -> Result<Self> {
        let mut bytes = Cursor::new(Vec::new());
        let written = image.into().write_to(&mut bytes, ImageFormat::Png);
        written.map_err(|error| Error::Export(format!("{path}: {error}")))?;
        Ok(Self { path, bytes: bytes.into_inner() })
    }

    fn text(path: impl Into<String>, text: impl fmt::Display) -> Self {
        Self { path: path.into(), bytes: format!("{text:#}\n").into_bytes() }
    }
}

/// Turns results into the files of one export.
///
/// ```
/// use sceneloom::scene::{Export, Exporter, Layout, Prompt, Vocabulary};
///
/// let vocabulary = Vocabulary::numbered(2)?;
/// let prompt = Prompt::parse("0 above 1", &vocabulary)?;
/// let layout = Layout { size: 2, classes: vec![0, 1], owners: vec![1, 1, 2, 2] };
///
/// let mut exporter = Exporter::new(Export::CocoPanoptic, &vocabulary);
/// let mut files = exporter.add("first", &prompt, &layout, None)?;
/// files.extend(exporter.finish());
/// let paths: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
/// assert_eq!(paths, ["annotations/panoptic/first.png", "annotations/panoptic.json"]);
/// # Ok::<(), sceneloom::scene::Error>(())
/// ```
pub struct Exporter<'a> {
    export: Export,
    vocabulary: &'a Vocabulary,
    data_set: DataSet,
}

impl<'a> Exporter<'a> {
    /// Starts an export of layouts with these classes.
    pub fn new(export: Export, vocabulary: &'a Vocabulary) -> Self {
        Self { export, vocabulary, data_set: DataSet::default() }
    }

    /// Whether the other tool has no class for this one. Its objects are then left out, and their
    /// neighbours close the gap.
    pub fn lacks(&self, class: usize) -> bool {
        self.palette().is_some_and(|palette| palette.find(self.vocabulary.name(class)).is_none())
    }

    /// The files of one result, which are called `name`. The data sets take a copy of its picture.
    pub fn add(
        &mut self,
        name: &str,
        prompt: &Prompt,
        layout: &Layout,
        picture: Option<&RgbImage>,
    ) -> Result<Vec<ExportFile>> {
        let (vocabulary, png) = (self.vocabulary, format!("{name}.png"));
        prompt.graph.validate(vocabulary)?;
        layout.check_fits(&prompt.graph.objects)?;
        let mut files = match self.export {
            Export::ControlNetCoco | Export::ControlNetAde20k => {
                return Ok(vec![ExportFile::png(png, self.controlnet(layout))?]);
            }
            Export::Gligen => {
                return Ok(vec![ExportFile::text(format!("{name}.json"), self.gligen(layout))]);
            }
            Export::Graph => {
                let drawing = drawing::svg(prompt, layout, vocabulary);
                return Ok(vec![ExportFile::text(format!("{name}.svg"), drawing)]);
            }
            Export::CocoPanoptic => vec![self.data_set.add_panoptic(&png, layout, vocabulary)?],
            Export::CocoInstances => {
                self.data_set.add_instances(&png, layout, vocabulary);
                Vec::new()
            }
            Export::Spade | Export::SpadeCoco => self.label_maps(&png, layout)?,
        };
        if let Some(picture) = picture {
            let side = layout.size as u32;
            let picture = DynamicImage::from(picture.clone());
            let fitted = picture.resize_exact(side, side, image::imageops::CatmullRom);
            files.push(ExportFile::png(format!("images/{png}"), fitted)?);
        }
        Ok(files)
    }

    /// The files that cover all results.
    pub fn finish(self) -> Vec<ExportFile> {
        let categories = coco::categories(self.vocabulary);
        let file = match self.export {
            Export::CocoPanoptic => self.data_set.finish("panoptic", &categories),
            Export::CocoInstances => self.data_set.finish("instances", &categories),
            Export::Spade => ExportFile::text("categories.json", categories),
            _ => return Vec::new(),
        };
        vec![file]
    }

    fn palette(&self) -> Option<Palette> {
        match self.export {
            Export::ControlNetAde20k => Some(palette::ADE20K),
            Export::ControlNetCoco => Some(palette::COCO),
            Export::SpadeCoco if !self.vocabulary.is_coco_stuff() => Some(palette::COCO),
            _ => None,
        }
    }

    /// The layout without what the palette lacks, and the palette's entry for each owner.
    fn translated(&self, layout: &Layout) -> (Layout, Vec<Option<Entry>>) {
        let entry = |&class: &usize| self.palette()?.find(self.vocabulary.name(class));
        let entries: Vec<_> = [None].into_iter().chain(layout.classes.iter().map(entry)).collect();
        (layout.only(|object| entries[object + 1].is_some()).fill_void(), entries)
    }

    fn controlnet(&self, layout: &Layout) -> RgbImage {
        let (layout, entries) = self.translated(layout);
        // Enlarged before it is coloured, so that no colour is a blend.
        let side = layout.size.max(CONTROLNET_SIDE).next_multiple_of(CONTROLNET_STEP);
        layout.smoothly_resized(side).image(|owner| Rgb(entries[owner].map_or([0; 3], |e| e.color)))
    }

    fn gligen(&self, layout: &Layout) -> serde_json::Value {
        let classes = layout.classes.iter().map(|&class| &self.vocabulary.classes()[class]);
        let mut objects: Vec<(&Class, _)> = classes
            .zip(layout.regions())
            .filter_map(|(class, region)| Some((class, region?)))
            .collect();
        if objects.len() > GLIGEN_BOXES {
            objects.sort_by_key(|(_, region)| std::cmp::Reverse(region.area));
            objects.truncate(GLIGEN_BOXES);
        }
        let phrases: Vec<_> =
            objects.iter().map(|(class, _)| without_ending(&class.name)).collect();
        let is_first = |&(k, phrase): &(usize, &&str)| !phrases[..k].contains(phrase);
        let subjects: Vec<_> =
            phrases.iter().enumerate().filter(is_first).map(|(_, p)| *p).collect();
        let edges = objects.iter().map(|(_, r)| [r.left, r.top, r.right, r.bottom]);
        let locations: Vec<_> =
            edges.map(|e| e.map(|edge| edge as f64 / layout.size as f64)).collect();
        let prompt = format!("a photo of {}", subjects.join(", "));
        json!({"prompt": prompt, "phrases": phrases, "locations": locations})
    }

    fn label_maps(&self, png: &str, layout: &Layout) -> Result<Vec<ExportFile>> {
        // COCO-Stuff's maps hold the id minus one.
        let (layout, values): (_, Vec<_>) = if self.palette().is_some() {
            let (layout, entries) = self.translated(layout);
            (layout, entries.iter().map(|e| e.map_or(UNLABELLED, |e| (e.id - 1).into())).collect())
        } else {
            let offset = self.vocabulary.is_coco_stuff().into();
            let value = |&class: &usize| self.vocabulary.classes()[class].id.saturating_sub(offset);
            (
                layout.clone(),
                [UNLABELLED].into_iter().chain(layout.classes.iter().map(value)).collect(),
            )
        };
        let labels: DynamicImage = match values.iter().max().copied().unwrap_or(0) {
            ..256 => layout.image(|owner| Luma([values[owner] as u8])).into(),
            256..65_536 => layout.image(|owner| Luma([values[owner] as u16])).into(),
            id => {
                return Err(Error::Export(format!(
                    "class id {id} does not fit in a label map; use coco-panoptic"
                )));
            }
        };
        Ok(vec![
            ExportFile::png(format!("labels/{png}"), labels)?,
            ExportFile::png(format!("instances/{png}"), layout.instance_image())?,
        ])
    }
}

impl Layout {
    fn image<P: image::Pixel>(
        &self,
        pixel_of_owner: impl Fn(usize) -> P,
    ) -> ImageBuffer<P, Vec<P::Subpixel>> {
        let side = self.size as u32;
        ImageBuffer::from_fn(side, side, |x, y| {
            pixel_of_owner(self.owner(x as usize, y as usize).into())
        })
    }
}

impl Vocabulary {
    /// Whether the ids are COCO-Stuff's, as told by its first and last class of stuff.
    fn is_coco_stuff(&self) -> bool {
        let has =
            |(id, name)| self.classes().iter().any(|class| class.id == id && class.name == name);
        [(92, "banner"), (182, "wood")].into_iter().all(has)
    }
}
