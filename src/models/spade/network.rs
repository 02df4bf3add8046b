//! The full-size generator of SPADE (Park and others, 2019): residual blocks, from a coarse label
//! map up to the picture. Layers have the names that its authors' checkpoints give them.

use serde::{Deserialize, Serialize};

use super::batch::SpadeInputs;
use super::encoder::ENCODER;
use super::layers::Form;
use crate::autograd::{Convolution, Shape, Tensor};
use crate::error::{Result, ensure};
use crate::family::{Architecture, Model};
use crate::nn::Scope;

/// A full-size SPADE generator, with its weights.
pub type SpadeModel = Model<SpadeArchitecture>;

/// The shape of a full-size SPADE generator. The default is that of the published COCO-Stuff one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SpadeArchitecture {
    /// The picture's side. Without a style, the same weights paint any multiple of the
    /// upsampling's factor.
    pub size: usize,
    /// The channels of the block `up_3`. The first blocks have 16 times as many.
    pub ngf: usize,
    /// The channels of each SPADE layer's hidden map.
    pub hidden: usize,
    /// How often the map doubles.
    pub upsampling: Upsampling,
    /// The values in the style vector that the first map is made from. With 0, the labels make it.
    #[serde(default)]
    pub style: usize,
    /// Whether it has an encoder, which finds a photo's style.
    #[serde(default)]
    pub encoder: bool,
}

/// How much larger a generator's picture is than its first map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Upsampling {
    /// 32 times
    Normal,
    /// 64 times, with the same weights
    More,
    /// 128 times, with one more block
    Most,
}

impl Default for SpadeArchitecture {
    fn default() -> Self {
        let upsampling = Upsampling::Normal;
        Self { size: 256, ngf: 64, hidden: 128, upsampling, style: 0, encoder: false }
    }
}

impl Architecture for SpadeArchitecture {
    const KIND: &str = "SPADE generator";
    /// Weights from elsewhere should paint what they did there.
    const COMPACT: bool = false;

    fn size(&self) -> usize {
        self.size
    }

    fn set_size(&mut self, size: usize) {
        self.size = size;
    }

    fn validate(&self) -> Result<()> {
        let least = if self.upsampling == Upsampling::Most { 2 } else { 1 };
        ensure((least..=256).contains(&self.ngf), "ngf", &format!("from {least} to 256"))?;
        ensure((1..=4096).contains(&self.hidden), "hidden", "from 1 to 4096")?;
        ensure(self.style <= 4096, "style", "from 0 to 4096")?;
        ensure(self.style > 0 || !self.encoder, "style", "above 0 if there is an encoder")?;
        let factor = 1 << self.doublings();
        let fits = (1..=1024).contains(&self.size) && self.size.is_multiple_of(factor);
        ensure(fits, "size", &format!("a multiple of {factor}, up to 1024"))
    }

    fn declare_weights(&self, net: &Scope, classes: usize) {
        let labels = SpadeInputs::new(net.tape(), 1, classes + 1, &self.sides());
        let pictures =
            self.pictures(|name| net.at(name), &labels, labels.styles(net.tape(), self.style));
        if self.encoder {
            self.encode(&net.at(ENCODER), Form::Folded, pictures);
        }
    }
}

/// The two ways in which the network reads its one-hot label map, with the edge channel.
pub(crate) trait Labels<'t> {
    /// The form of the weights that go with it.
    const FORM: Form;

    /// A 3x3 convolution of the coarsest map.
    fn conv(&self, net: &Scope<'t>, channels: usize) -> Tensor<'t>;

    /// A SPADE layer, on the map of x's size.
    fn spade(&self, net: &Scope<'t>, x: Tensor<'t>, hidden: usize) -> Tensor<'t>;
}

/// A residual block.
pub(crate) struct Block {
    pub name: &'static str,
    /// Whether the map doubles before it.
    doubles: bool,
    pub channels: usize,
}

const THREE_BY_THREE: Convolution = Convolution::same(3);

impl SpadeArchitecture {
    pub(crate) fn blocks(&self) -> Vec<Block> {
        let block = |name, doubles, channels| Block { name, doubles, channels };
        let mut blocks = vec![
            block("head_0", false, 16 * self.ngf),
            block("G_middle_0", true, 16 * self.ngf),
            block("G_middle_1", self.upsampling >= Upsampling::More, 16 * self.ngf),
            block("up_0", true, 8 * self.ngf),
            block("up_1", true, 4 * self.ngf),
            block("up_2", true, 2 * self.ngf),
            block("up_3", true, self.ngf),
        ];
        if self.upsampling == Upsampling::Most {
            blocks.push(block("up_4", true, self.ngf / 2));
        }
        blocks
    }

    fn doublings(&self) -> usize {
        self.blocks().iter().filter(|block| block.doubles).count()
    }

    /// The side of each stage, from the coarsest on.
    pub(crate) fn sides(&self) -> Vec<usize> {
        (0..=self.doublings()).rev().map(|halvings| self.size >> halvings).collect()
    }

    /// The names under which [`pictures`](Self::pictures) asks for scopes.
    pub(super) fn parts(&self) -> Vec<&'static str> {
        self.blocks().iter().map(|block| block.name).chain(["fc", "conv_img"]).collect()
    }

    /// Pictures, with red, green and blue from -1 to 1.
    pub(crate) fn pictures<'t, L: Labels<'t>>(
        &self,
        part: impl Fn(&str) -> Scope<'t>,
        labels: &L,
        styles: Option<Tensor<'t>>,
    ) -> Tensor<'t> {
        let (side, widest) = (self.sides()[0], 16 * self.ngf);
        let mut x = match styles {
            None => labels.conv(&part("fc"), widest),
            Some(styles) => {
                let filter = Shape::new(1, 1, self.style, side * side * widest);
                let net = L::FORM.plain(part("fc"), filter);
                net.dense(styles, filter.channels).reshape(side, side, widest)
            }
        };
        for Block { name, doubles, channels } in self.blocks() {
            if doubles {
                x = x.upsample_nearest(2);
            }
            x = self.residual_block(&part(name), x, channels, labels);
        }
        let net = L::FORM.plain(part("conv_img"), Shape::new(3, 3, x.shape().channels, 3));
        net.conv(x.leaky_relu(), 3, THREE_BY_THREE).tanh()
    }

    fn residual_block<'t, L: Labels<'t>>(
        &self,
        net: &Scope<'t>,
        x: Tensor<'t>,
        channels: usize,
        labels: &L,
    ) -> Tensor<'t> {
        let spade = |name, x| labels.spade(&net.at(name), x, self.hidden);
        let layer = |name| L::FORM.spectral(net.at(name));
        let shortcut = match x.shape().channels == channels {
            true => x,
            false => layer("conv_s").linear(spade("norm_s", x), channels),
        };
        let x = layer("conv_0").conv(spade("norm_0", x).leaky_relu(), channels, THREE_BY_THREE);
        layer("conv_1").conv(spade("norm_1", x).leaky_relu(), channels, THREE_BY_THREE) + shortcut
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::autograd::{Options, Precision, Tape, Target};
    use crate::gpu::Capabilities;
    use crate::nn::{Mode, Weights};

    #[test]
    fn more_upsampling_starts_from_a_smaller_map() {
        let sides = |upsampling| SpadeArchitecture { upsampling, ..Default::default() }.sides();
        assert_eq!(sides(Upsampling::Normal), [8, 16, 32, 64, 128, 256]);
        assert_eq!([Upsampling::More, Upsampling::Most].map(|more| sides(more)[0]), [4, 2]);
    }

    #[test]
    fn the_published_generator_fits_the_limits_that_every_device_has() -> Result<()> {
        let (architecture, limits) = (SpadeArchitecture::default(), wgpu::Limits::default());
        let (tape, parts) = (Tape::new(), architecture.parts());
        let weights: BTreeMap<_, _> =
            parts.into_iter().map(|part| (part, Weights::random(0))).collect();
        let labels = SpadeInputs::new(&tape, 1, 183, &architecture.sides());
        architecture
            .pictures(|part| weights[part].scope(&tape, Mode::Inference), &labels, None)
            .port();
        for software in [false, true] {
            let target = Target::new(
                Capabilities { software, slow_compiler: false, matrices: None },
                Precision::Full,
            );
            let plan = tape.plan(Options { target, fuse: true, audit: false })?;
            plan.check_sizes(128 << 20)?;
        }

        let mut parameters = 0;
        for part in weights.values() {
            let arrays = part.arrays()?;
            let learned = arrays.iter().filter(|(name, _)| !name.ends_with("moments"));
            let count: usize = learned.map(|(_, array)| array.values.len()).sum();
            assert!(4 * count < limits.max_buffer_size as usize);
            parameters += count;
        }
        assert_eq!(parameters, 97_480_899);
        Ok(())
    }
}
