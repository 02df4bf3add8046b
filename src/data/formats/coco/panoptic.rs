//! Panoptic annotations: one per image, with a PNG whose colours are segment ids.

use std::collections::HashMap;

use serde::Deserialize;

use super::{Coco, own_box_share};
use crate::data::folder::ImageIndex;
use crate::data::formats::label_image::LabelImage;
use crate::data::formats::{Catalog, Reader};
use crate::data::segment::{Grid, Labels, Tracing};
use crate::data::{Result, SkippedObject};
use crate::scene::runs;

#[derive(Deserialize)]
struct Annotation {
    file_name: String,
    segments_info: Vec<SegmentInfo>,
}

#[derive(Deserialize)]
struct SegmentInfo {
    id: u32,
    category_id: u32,
    bbox: Option<Vec<f64>>,
}

pub struct Panoptic<'a> {
    coco: Coco<'a>,
    maps: ImageIndex<'a>,
}

impl<'a> Panoptic<'a> {
    pub(super) fn new(mut coco: Coco<'a>, maps: ImageIndex<'a>) -> Self {
        coco.catalog.summary.format = "COCO panoptic".into();
        Self { coco, maps }
    }

    /// The pixels of each segment id in the PNG called `file_name`.
    fn trace(
        &self,
        file_name: &str,
        shape: [usize; 2],
        size: usize,
    ) -> Result<HashMap<u32, Tracing>, String> {
        let missing =
            || format!("{file_name} is missing; it belongs in a folder named as this file is");
        let path = self.maps.find(file_name).ok_or_else(missing)?;
        let map = LabelImage::read_matching(path, shape, "its image")
            .map_err(|error| error.to_string())?;
        let grid = Grid::new(shape, size);
        let mut tracings = HashMap::<_, Tracing>::new();
        for (y, row) in map.values.chunks(shape[0]).enumerate() {
            for (id, columns) in runs(row) {
                tracings.entry(id).or_default().add(&grid, columns, y);
            }
        }
        Ok(tracings)
    }
}

impl Reader for Panoptic<'_> {
    fn catalog(&self) -> &Catalog {
        &self.coco.catalog
    }

    fn labels(&self, index: usize, size: usize) -> Result<Labels> {
        let shape = self.coco.images[index].shape;
        let mut labels = Labels::new(shape);
        self.coco.for_each_annotation(index, |annotation: Annotation| {
            let mut tracings = self.trace(&annotation.file_name, shape, size)?;
            for info in &annotation.segments_info {
                let bbox = info.bbox.as_deref();
                labels.add(self.coco.class_of(info.category_id, bbox)?.and_then(|class| {
                    let tracing =
                        tracings.remove(&info.id).ok_or(SkippedObject::EmptySegmentation)?;
                    let mut segment = tracing.into_segment(class, shape);
                    segment.box_share = own_box_share(bbox, shape).unwrap_or(segment.box_share);
                    Ok(segment)
                }));
            }
            Ok(())
        })?;
        Ok(labels)
    }
}
