//! Layouts as images and reports, and back.

use std::path::Path;

use image::{GrayImage, Luma, Rgb, RgbImage};
use serde::{Deserialize, Serialize};

use super::{Edge, Error, Graph, Layout, Pin, Prompt, Region, Result, Vocabulary, read_text};

impl Layout {
    /// The layout in its classes' colours, with void in black. A seam marks where two objects of
    /// one class touch.
    pub fn color_image(&self, vocabulary: &Vocabulary) -> RgbImage {
        RgbImage::from_fn(self.size as u32, self.size as u32, |x, y| {
            let (x, y) = (x as usize, y as usize);
            let owner = self.owner(x, y);
            let class = self.class_of(owner);
            let Some(look) = class.and_then(|class| vocabulary.classes().get(class)) else {
                return Rgb([0; 3]);
            };
            let is_twin = |other| other != owner && self.class_of(other) == class;
            let on_seam = is_twin(self.owner(x + 1, y)) || is_twin(self.owner(x, y + 1));
            Rgb(if on_seam { look.seam_color() } else { look.color })
        })
    }

    /// The owners as 8-bit grey: 0 is void, and `k + 1` is object `k`.
    pub fn instance_image(&self) -> GrayImage {
        let side = self.size as u32;
        GrayImage::from_fn(side, side, |x, y| Luma([self.owner(x as usize, y as usize)]))
    }

    /// The objects' boxes and areas, and which of `graph`'s relations hold, ready to save as JSON.
    pub fn report(&self, graph: &Graph, vocabulary: &Vocabulary) -> impl Serialize + use<> {
        Prompt::from(graph.clone()).report(self, vocabulary)
    }
}

impl Prompt {
    /// As [`Layout::report`], with the pins and whether they hold.
    pub fn report(&self, layout: &Layout, vocabulary: &Vocabulary) -> impl Serialize + use<> {
        let regions = layout.regions();
        let object = |(k, (&class, region)): (usize, (&usize, &Option<Region>))| {
            let pin = self.pins.get(k).copied().filter(|pin| !pin.is_free());
            ObjectReport {
                name: self.label(k, vocabulary),
                class: vocabulary.name(class).to_owned(),
                class_id: vocabulary.classes().get(class).map(|class| class.id),
                instance: k + 1,
                bbox: region.map(|r| [r.left, r.top, r.width(), r.height()]),
                centroid: region.map(|r| r.centroid),
                area: region.map_or(0, |r| r.area),
                pin,
                pin_holds: pin.map(|pin| pin.holds(*region, layout.size)),
            }
        };
        let relation = |edge: &Edge| RelationReport {
            subject: edge.subject,
            relation: edge.relation.name().into(),
            object: edge.object,
            holds: edge.holds(&regions),
        };
        Report {
            graph: self.describe(vocabulary),
            size: layout.size,
            objects: layout.classes.iter().zip(&regions).enumerate().map(object).collect(),
            relations: self.graph.edges.iter().map(relation).collect(),
        }
    }

    /// Reads a result back from its saved [`report`](Self::report) and its
    /// [`instance_image`](Layout::instance_image).
    pub fn read_result(
        report: &Path,
        instances: &Path,
        vocabulary: &Vocabulary,
    ) -> Result<(Self, Layout)> {
        let unreadable = |path: &Path, cause| Error::Read { path: path.into(), cause };
        let text = read_text(report).map_err(|cause| unreadable(report, cause))?;
        let parsed: Report = serde_json::from_str(&text).map_err(|cause| {
            unreadable(
                report,
                std::io::Error::other(format!("it is not a result's report ({cause})")),
            )
        })?;
        let prompt = parsed.prompt(vocabulary).map_err(|error| error.within(report.display()))?;

        let image =
            image::open(instances).map_err(|e| unreadable(instances, std::io::Error::other(e)))?;
        let (size, classes) = (image.width() as usize, prompt.graph.objects.clone());
        let layout = Layout { size, classes, owners: image.into_luma8().into_raw() };
        layout.check_fits(&layout.classes).map_err(|error| error.within(instances.display()))?;
        Ok((prompt, layout))
    }
}

#[derive(Serialize, Deserialize)]
struct Report {
    graph: String,
    size: usize,
    objects: Vec<ObjectReport>,
    relations: Vec<RelationReport>,
}

impl Report {
    fn prompt(&self, vocabulary: &Vocabulary) -> Result<Prompt> {
        let names = self.objects.iter().map(|object| object.name.as_str());
        let edges = self.relations.iter().map(|r| (r.subject, r.relation.as_str(), r.object));
        let pins = self.objects.iter().enumerate().filter_map(|(k, object)| Some((k, object.pin?)));
        Prompt::of_parts(names, edges, pins, vocabulary)
    }
}

#[derive(Serialize, Deserialize)]
struct ObjectReport {
    name: String,
    class: String,
    class_id: Option<u32>,
    /// The object's value in the instance image.
    instance: usize,
    /// Left, top, width and height in pixels, as in COCO.
    bbox: Option<[usize; 4]>,
    centroid: Option<[f64; 2]>,
    area: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pin: Option<Pin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pin_holds: Option<bool>,
}

#[derive(Serialize, Deserialize)]
struct RelationReport {
    subject: usize,
    relation: String,
    object: usize,
    holds: bool,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_objects_of_one_class_get_a_seam() {
        let vocabulary = Vocabulary::of(&["sky", "tree"]);
        let [sky, tree] = [0, 1].map(|k| vocabulary.classes()[k].color);
        let layout = Layout::drawn(&[0, 1, 1], "111 223 000");
        let image = layout.color_image(&vocabulary);
        let row = |y| [0, 1, 2].map(|x| image[(x, y)].0);
        assert_eq!(
            [row(0), row(1), row(2)],
            [[sky; 3], [tree, vocabulary.classes()[1].seam_color(), tree], [[0; 3]; 3]]
        );
        assert_eq!(layout.instance_image().into_raw(), layout.owners);
    }

    #[test]
    fn the_report_has_boxes_areas_and_verdicts() {
        let vocabulary = Vocabulary::of(&["sky", "tree"]);
        let graph = Graph::parse("sky above tree#1, tree#2 below sky", &vocabulary).unwrap();
        let report = json!(Layout::drawn(&graph.objects, "11 22").report(&graph, &vocabulary));
        let tree = json!({"name": "tree#1", "class": "tree", "class_id": 2, "instance": 2,
                          "bbox": [0, 1, 2, 1], "centroid": [1.0, 1.5], "area": 2});
        assert_eq!(report["objects"][1], tree);
        assert_eq!(report["objects"][2]["bbox"], json!(null));
        let above = json!({"subject": 0, "relation": "above", "object": 1, "holds": true});
        assert_eq!(report["relations"][0], above);
        assert_eq!(report["relations"][1]["holds"], false);
    }
}
