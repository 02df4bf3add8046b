//! Inception-v3 from a file, as the extractor behind FID and KID.

use image::RgbImage;

use super::Pretrained;
use super::embedder::Embedder;
use super::inception_network::{Variant, WIDTH, features};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::nn::Weights;
use crate::weights::{Arrays, conv_layer, fold_norm, read_state_dict, take};

const BATCH_NORM_EPSILON: f32 = 1e-3;
/// Raise this when the features of a picture change, so that cached ones are left behind.
const REVISION: u64 = 1;

/// The 2,048 features of Inception-v3, as pytorch-fid computes them.
pub struct Inception {
    pub(crate) name: String,
    pub(crate) fingerprint: u64,
    embedder: Embedder<1>,
}

impl Inception {
    pub(crate) const WIDTH: usize = WIDTH;

    pub(crate) fn embed(&mut self, pictures: &[RgbImage]) -> Result<Vec<f32>> {
        self.embedder.run(&pictures.iter().map(|picture| [picture]).collect::<Vec<_>>())
    }

    /// Reads pytorch-fid's weights or torchvision's. Their classifiers tell them apart, and only
    /// the first gives scores that compare with published ones.
    pub fn open(gpu: &Gpu, file: &Pretrained) -> Result<Self> {
        let refuse = |problem: String| {
            Error::in_file(&file.path)(format!("{problem}; it is not Inception-v3's weights"))
        };
        let found = read_state_dict(&file.path)?;
        let (variant, label) = match found.get("fc.weight").map(|array| &array.dimensions[..]) {
            Some([1008, WIDTH]) => (Variant::Fid, "FID"),
            Some([1000, WIDTH]) => (Variant::Torchvision, "torchvision"),
            _ => return Err(refuse("it has no `fc.weight` for 1,000 or 1,008 classes".into())),
        };
        let arrays = fold_batch_norms(found).map_err(refuse)?;
        let mut checksum = crc32fast::Hasher::new();
        arrays.values().for_each(|array| checksum.update(bytemuck::cast_slice(&array.values)));
        let embedder = Embedder::new(
            gpu,
            Weights::loaded(arrays),
            Box::new(move |net, [pictures]| features(net, pictures, variant)),
        );
        Ok(Self {
            name: format!("{} ({label} Inception-v3)", file.name),
            fingerprint: REVISION << 40 | (variant as u64) << 32 | u64::from(checksum.finalize()),
            embedder: embedder.map_err(|error| refuse(error.to_string()))?,
        })
    }
}

/// Makes each unit of the trunk one convolution with a bias.
fn fold_batch_norms(mut found: Arrays) -> Result<Arrays, String> {
    let units = found.iter().filter_map(|(name, filter)| {
        let unit =
            name.strip_suffix(".conv.weight").filter(|unit| !unit.starts_with("AuxLogits"))?;
        Some((unit.to_owned(), <[usize; 4]>::try_from(&filter.dimensions[..]).ok()?))
    });
    let mut arrays = Arrays::new();
    for (unit, dimensions @ [outputs, ..]) in units.collect::<Vec<_>>() {
        let filter = take(&mut found, &format!("{unit}.conv.weight"), &dimensions)?;
        let mut norm = |part| take(&mut found, &format!("{unit}.bn.{part}"), &[outputs]);
        let (gain, shift) = (norm("weight")?, norm("bias")?);
        let (mean, variance) = (norm("running_mean")?, norm("running_var")?);
        let [scales, bias] = fold_norm([&gain, &shift, &mean, &variance], BATCH_NORM_EPSILON);
        arrays.extend(conv_layer(&unit, &filter, dimensions, |_, output| scales[output], bias));
    }
    Ok(arrays)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::{Shape, Tape};
    use crate::nn::{Array, Mode};

    #[test]
    fn a_unit_becomes_one_convolution_with_its_channels_last() -> Result<(), String> {
        let tensors: [(&str, &[usize], &[f32]); 6] = [
            ("unit.conv.weight", &[2, 1, 1, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
            ("unit.bn.weight", &[2], &[1.0, -6.0]),
            ("unit.bn.bias", &[2], &[0.5, 1.0]),
            ("unit.bn.running_mean", &[2], &[1.0, 2.0]),
            ("unit.bn.running_var", &[2], &[0.249, 3.999]),
            ("AuxLogits.conv0.conv.weight", &[1, 1, 1, 1], &[1.0]),
        ];
        let array = |(name, dimensions, values): (&str, &[usize], &[f32])| {
            (name.to_owned(), Array { dimensions: dimensions.into(), values: values.into() })
        };
        let expected: [(&str, &[usize], &[f32]); 2] = [
            ("unit.weight", &[1, 3, 1, 2], &[2.0, -12.0, 4.0, -15.0, 6.0, -18.0]),
            ("unit.bias", &[1, 1, 1, 2], &[-1.5, 7.0]),
        ];
        let mut found = Arrays::from(tensors.map(array));
        assert_eq!(fold_batch_norms(found.clone())?, expected.map(array).into());
        found.remove("unit.bn.bias");
        assert_eq!(fold_batch_norms(found).unwrap_err(), "it has no `unit.bn.bias` of [2]");
        Ok(())
    }

    #[test]
    fn the_trunk_has_the_published_units_and_weights() -> Result<()> {
        let (tape, weights) = (Tape::new(), Weights::random(0));
        let pictures = tape.input(Shape::new(2, 40, 30, 3));
        let output = features(&weights.scope(&tape, Mode::Inference), pictures, Variant::Fid);
        tape.check()?;
        assert_eq!(output.shape(), Shape::vectors(2, WIDTH));
        let arrays = weights.arrays()?;
        // torchvision counts 21,785,568, with a gain besides each bias.
        let count = |(name, array): (&String, &Array)| {
            array.values.len() * if name.ends_with("bias") { 2 } else { 1 }
        };
        assert_eq!((arrays.len(), arrays.iter().map(count).sum()), (2 * 94, 21_785_568));
        Ok(())
    }
}
