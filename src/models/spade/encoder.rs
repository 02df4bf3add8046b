//! SPADE's style encoder, and the styles that it and noise give a generator.

use image::RgbImage;
use image::imageops::{FilterType, resize};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::SpadeArchitecture;
use super::layers::Form;
use crate::autograd::{Convolution, Precision, Shape, Tape, Tensor};
use crate::error::{Result, ensure};
use crate::family::{NoiseKey, color_words};
use crate::gpu::Gpu;
use crate::models::shared::layers::standardized;
use crate::nn::{Mode, Scope, Weights};

/// The name of the encoder's part of the weights.
pub(crate) const ENCODER: &str = "encoder";
/// The side at which it sees every photo.
const SIDE: usize = 256;

impl SpadeArchitecture {
    /// The name and the channels of each of the encoder's halvings.
    pub(crate) fn encoder_layers(&self) -> impl Iterator<Item = (String, usize)> + use<> {
        let ngf = self.ngf;
        (0..6).map(move |depth: usize| (format!("layer{}", depth + 1), ngf << depth.min(3)))
    }

    /// The mean and the log variance of each photo's style.
    pub(crate) fn encode<'t>(
        &self,
        net: &Scope<'t>,
        form: Form,
        photos: Tensor<'t>,
    ) -> [Tensor<'t>; 2] {
        let halving = Convolution { kernel: 3, stride: 2, padding: 1 };
        let mut x = if self.size == SIDE { photos } else { photos.resize(SIDE, SIDE) };
        for (name, width) in self.encoder_layers() {
            let net = form.spectral(net.at(name));
            x = standardized(net.conv_without_bias(x, width, halving)).leaky_relu();
        }
        let x = x.flatten();
        let filter = Shape::new(1, 1, x.shape().channels, self.style);
        ["fc_mu", "fc_var"].map(|name| form.plain(net.at(name), filter).dense(x, self.style))
    }
}

/// A normal distribution of style vectors, as a mean and a deviation for each value.
pub(super) struct Styles(Vec<(f32, f32)>);

impl Styles {
    /// The standard one, which training holds the encoder close to.
    pub fn any(architecture: &SpadeArchitecture) -> Self {
        Self(vec![(0.0, 1.0); architecture.style])
    }

    /// The one that the `encoder` finds in a photo of any size.
    pub fn of_photo(
        gpu: &Gpu,
        architecture: &SpadeArchitecture,
        encoder: &Weights,
        photo: &RgbImage,
    ) -> Result<Self> {
        ensure(!photo.is_empty(), "photo", "at least one pixel")?;
        let (tape, side) = (Tape::new(), architecture.size);
        let pixels = tape.indices(1, side, side);
        let net = encoder.scope(&tape, Mode::Inference).at(ENCODER);
        let ports = architecture.encode(&net, Form::Folded, pixels.colors()).map(Tensor::port);

        let mut program = tape.compile(gpu, Precision::Full)?;
        let photo = resize(photo, side as u32, side as u32, FilterType::CatmullRom);
        program.write_indices(pixels.port(), &color_words(&photo).collect::<Vec<_>>())?;
        program.run()?;
        let deviations = program.read(ports[1])?.into_iter().map(|log| (0.5 * log).exp());
        Ok(Self(program.read(ports[0])?.into_iter().zip(deviations).collect()))
    }

    pub fn draw(&self, key: NoiseKey) -> impl Iterator<Item = f32> {
        let mut random = key.rng();
        let value = move |&(mean, deviation): &(f32, f32)| {
            mean + deviation * random.sample::<f32, _>(StandardNormal)
        };
        self.0.iter().map(value)
    }
}
