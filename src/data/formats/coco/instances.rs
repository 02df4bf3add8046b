//! Annotations that each carry their own mask, as polygons or RLE.

use serde::Deserialize;

use super::mask::Segmentation;
use super::{Coco, own_box_share};
use crate::data::categories::FIRST_COCO_STUFF_ID;
use crate::data::formats::{Catalog, Reader};
use crate::data::segment::{Grid, Labels, Segment};
use crate::data::{Options, Result, SkippedImage, SkippedObject};

#[derive(Deserialize)]
struct Annotation {
    category_id: u32,
    bbox: Option<Vec<f64>>,
    segmentation: Option<Segmentation>,
}

pub struct Instances<'a> {
    coco: Coco<'a>,
    /// sg2im's `stuff_only` filter.
    needs_stuff: bool,
}

impl<'a> Instances<'a> {
    pub(super) fn new(mut coco: Coco<'a>, options: &Options) -> Self {
        let coco_stuff = coco.categories.coco_stuff;
        coco.catalog.summary.format =
            if coco_stuff { "COCO-Stuff JSON" } else { "COCO JSON" }.into();
        Self { coco, needs_stuff: coco_stuff && !options.keep_without_stuff }
    }

    fn segment(
        &self,
        annotation: &Annotation,
        shape: [usize; 2],
        grid: &Grid,
    ) -> Result<Result<Segment, SkippedObject>, String> {
        let bbox = annotation.bbox.as_deref();
        let class = match self.coco.class_of(annotation.category_id, bbox)? {
            Ok(class) => class,
            Err(reason) => return Ok(Err(reason)),
        };
        let mask = annotation.segmentation.as_ref().map(|s| s.decode(shape)).transpose()?;
        let Some(mask) = mask.filter(|mask| !mask.is_empty()) else {
            return Ok(Err(SkippedObject::EmptySegmentation));
        };
        let mut pixels = Vec::new();
        for (x, rows) in mask.columns() {
            grid.cover(x..x + 1, rows, &mut pixels);
        }
        let box_share = own_box_share(bbox, shape).unwrap_or_else(|| mask.box_share());
        Ok(Ok(Segment { class, box_share, pixels }))
    }
}

impl Reader for Instances<'_> {
    fn catalog(&self) -> &Catalog {
        &self.coco.catalog
    }

    fn labels(&self, index: usize, size: usize) -> Result<Labels> {
        let shape = self.coco.images[index].shape;
        let grid = Grid::new(shape, size);
        let mut labels = Labels::new(shape);
        let mut has_stuff = false;
        self.coco.for_each_annotation(index, |annotation: Annotation| {
            has_stuff |= annotation.category_id >= FIRST_COCO_STUFF_ID;
            labels.add(self.segment(&annotation, shape, &grid)?);
            Ok(())
        })?;
        labels.unfit = (self.needs_stuff && !has_stuff).then_some(SkippedImage::NoStuff);
        Ok(labels)
    }
}
