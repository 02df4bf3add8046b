//! Layouts as images and reports.

use image::{GrayImage, Luma, Rgb, RgbImage};
use serde::Serialize;

use super::{Edge, Graph, Layout, Region, Vocabulary};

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
        let regions = self.regions();
        let object = |(k, (&class, region)): (usize, (&usize, &Option<Region>))| ObjectReport {
            name: graph.label(k, vocabulary),
            class: vocabulary.name(class).to_owned(),
            class_id: vocabulary.classes().get(class).map(|class| class.id),
            instance: k + 1,
            bbox: region.map(|r| [r.left, r.top, r.width(), r.height()]),
            centroid: region.map(|r| r.centroid),
            area: region.map_or(0, |r| r.area),
        };
        let relation = |edge: &Edge| RelationReport {
            subject: edge.subject,
            relation: edge.relation.name(),
            object: edge.object,
            holds: edge.holds(&regions),
        };
        Report {
            graph: graph.describe(vocabulary),
            size: self.size,
            objects: self.classes.iter().zip(&regions).enumerate().map(object).collect(),
            relations: graph.edges.iter().map(relation).collect(),
        }
    }
}

#[derive(Serialize)]
struct Report {
    graph: String,
    size: usize,
    objects: Vec<ObjectReport>,
    relations: Vec<RelationReport>,
}

#[derive(Serialize)]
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
}

#[derive(Serialize)]
struct RelationReport {
    subject: usize,
    relation: &'static str,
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
