//! An annotation's `segmentation`, decoded to exactly the pixels that pycocotools gives.

use std::ops::Range;

use serde::Deserialize;

use super::{polygon, rle};
use crate::data::MAX_MASK_RUNS;
use crate::data::segment::box_share;
use crate::scene::RegionBuilder;

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "segmentation is neither a list of polygons nor {\"size\", \"counts\"}"
)]
pub enum Segmentation {
    /// Rings of x, y, x, y and so on, whose union is the mask.
    Polygons(Vec<Vec<f64>>),
    Compressed {
        size: [usize; 2],
        counts: String,
    },
    Counts {
        size: [usize; 2],
        counts: Vec<usize>,
    },
    /// One ring without the list around it.
    Polygon(Vec<f64>),
}

/// A set of pixels, as disjoint ranges of their column-major indices, in order.
pub struct Mask {
    shape: [usize; 2],
    runs: Vec<Range<usize>>,
}

impl Segmentation {
    /// The mask in an image of `shape`, its width and height.
    pub fn decode(&self, shape: [usize; 2]) -> Result<Mask, String> {
        let [width, height] = shape;
        let runs = match self {
            Self::Polygons(rings) => polygon::fill(rings, shape)?,
            Self::Polygon(ring) => polygon::fill(std::slice::from_ref(ring), shape)?,
            Self::Compressed { counts, .. } if counts.is_empty() => Vec::new(),
            Self::Counts { counts, .. } if counts.is_empty() => Vec::new(),
            Self::Compressed { size, .. } | Self::Counts { size, .. }
                if *size != [height, width] =>
            {
                return Err(format!(
                    "an RLE has size {size:?}, but the image's [height, width] is {:?}",
                    [height, width]
                ));
            }
            Self::Compressed { counts, .. } => {
                rle::foreground(&rle::decompress(counts)?, width * height)?
            }
            Self::Counts { counts, .. } => rle::foreground(counts, width * height)?,
        };
        Ok(Mask { shape, runs })
    }
}

pub fn check_run_count(count: usize) -> Result<(), String> {
    if count > MAX_MASK_RUNS {
        return Err(format!("a mask has more than the limit of {MAX_MASK_RUNS} runs"));
    }
    Ok(())
}

impl Mask {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// The mask's vertical stretches, each as its column and its rows.
    pub fn columns(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let height = self.shape[1];
        self.runs.iter().flat_map(move |run| {
            let columns = (run.start / height..).take_while(move |x| x * height < run.end);
            columns.map(move |x| {
                (x, run.start.saturating_sub(x * height)..(run.end - x * height).min(height))
            })
        })
    }

    /// The share of the image in the box around the mask.
    pub fn box_share(&self) -> f64 {
        let mut transposed = RegionBuilder::default();
        self.columns().for_each(|(x, rows)| transposed.add(rows, x));
        box_share(&transposed, self.shape)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn columns(
        segmentation: Value,
        shape: [usize; 2],
    ) -> Result<Vec<(usize, Range<usize>)>, String> {
        Ok(Segmentation::deserialize(segmentation).unwrap().decode(shape)?.columns().collect())
    }

    #[test]
    fn every_form_gives_the_same_rectangle() {
        for form in [
            json!([[1, 1, 4, 1, 4, 3, 1, 3]]),
            json!([1, 1, 4, 1, 4, 3, 1, 3]),
            json!([[1, 1, 3, 1, 3, 3, 1, 3], [0, 0, 5, 5], [], [2, 1, 4, 1, 4, 3, 2, 3]]),
            json!({"size": [5, 6], "counts": [6, 2, 3, 2, 3, 2, 12]}),
            json!({"size": [5, 6], "counts": "6230009"}),
        ] {
            assert_eq!(columns(form, [6, 5]).unwrap(), [(1, 1..3), (2, 1..3), (3, 1..3)]);
        }
    }

    #[test]
    fn a_run_continues_into_the_next_columns() {
        let form = json!({"size": [2, 4], "counts": [1, 4, 3]});
        assert_eq!(columns(form.clone(), [4, 2]).unwrap(), [(0, 1..2), (1, 0..2), (2, 0..1)]);
        assert!(columns(form, [2, 4]).unwrap_err().contains("size [2, 4], but"));
    }

    #[test]
    #[ignore = "needs SCENELOOM_TEST_DATA"]
    fn real_masks_have_pycocotools_sums() {
        let root = std::env::var("SCENELOOM_TEST_DATA").expect("SCENELOOM_TEST_DATA must be set");
        let read = |name: String| -> Value {
            serde_json::from_slice(&std::fs::read(format!("{root}/data/coco/{name}.json")).unwrap())
                .unwrap()
        };
        let mut checked = 0;
        for (split, kind) in
            [("train", "instances"), ("train", "stuff"), ("val", "instances"), ("val", "stuff")]
        {
            let expected = &read(format!("expected_{split}2017"))["masks"][kind];
            let file = read(format!("annotations/{kind}_{split}2017"));
            let images = file["images"].as_array().unwrap();
            for annotation in file["annotations"].as_array().unwrap() {
                let image =
                    images.iter().find(|image| image["id"] == annotation["image_id"]).unwrap();
                let shape = ["width", "height"].map(|side| image[side].as_u64().unwrap() as usize);
                let mut sums = [0; 3];
                for (x, rows) in columns(annotation["segmentation"].clone(), shape).unwrap() {
                    sums = [
                        sums[0] + rows.len(),
                        sums[1] + x * rows.len(),
                        sums[2] + rows.sum::<usize>(),
                    ];
                }
                assert_eq!(
                    json!(sums),
                    expected[annotation["id"].to_string()],
                    "{}",
                    annotation["id"]
                );
                checked += 1;
            }
        }
        assert!(checked > 2000, "{checked}");
    }
}
