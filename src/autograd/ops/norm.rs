//! Normalisation of activations and of weights.

use crate::autograd::{Indices, Shape, Tensor};
use crate::kernels::{Kernel, channels, norm, spectral};

/// Where a normalisation's mean and variance come from. Running moments are one vector of
/// [`paired_channels`](Shape::paired_channels): means, then variances.
#[derive(Clone, Copy)]
pub enum Statistics<'t> {
    /// All live pixels. Running moments, if given, move a tenth of the way to theirs in each run.
    Batch(Option<Tensor<'t>>),
    /// Each image's own pixels.
    Instance,
    /// These running moments.
    Fixed(Tensor<'t>),
}

impl Shape {
    /// The channels of a tensor that holds two values for each channel of this one, such as a scale
    /// and a shift. It has two halves, each padded to a multiple of 4.
    pub fn paired_channels(self) -> usize {
        self.pixel_quads().saturating_mul(8)
    }
}

impl<'t> Tensor<'t> {
    /// Standardises each channel, multiplies by 1 + gamma and adds beta.
    ///
    /// `modulation` holds gamma and beta as [`paired_channels`](Shape::paired_channels). It is one
    /// vector for batch or instance norm, and has one for every pixel for SPADE.
    pub fn normalize(self, statistics: Statistics<'t>, modulation: Self) -> Self {
        let x = self.shape();
        let vector = Shape::vectors(1, x.paired_channels());
        let forms = [vector, x.with_channels(vector.channels)];
        self.require(forms.contains(&modulation.shape()), "normalize", || {
            format!("a modulation of {} or {}, not {}", forms[0], forms[1], modulation.shape())
        });
        if let Statistics::Batch(Some(running)) | Statistics::Fixed(running) = statistics {
            self.require(running.shape() == vector, "normalize", || {
                format!("running moments of {vector}, not {}", running.shape())
            });
        }
        let measure = |running: Option<Self>, shape| {
            let kernel = Kernel::Norm(norm::Kernel::Moments { tracks: running.is_some() });
            let inputs =
                running.map_or(vec![self], |running| vec![self.apart_from(running), running]);
            self.tape.kernel(kernel, &inputs, shape)
        };
        let (moments, measured) = match statistics {
            Statistics::Batch(running) => (measure(running, vector), true),
            Statistics::Instance => (measure(None, Shape { rows: x.rows, ..vector }), true),
            Statistics::Fixed(running) => (running, false),
        };
        let kernel = Kernel::Norm(norm::Kernel::Normalize { measured });
        self.tape.kernel(kernel, &[self, moments, modulation], x)
    }

    /// As [`normalize`](Self::normalize) with fixed moments, where the modulation is a list of square
    /// `blocks`. They tile each image, and `places` says which lies where. It has no gradient.
    pub fn normalize_in_blocks(self, running: Self, blocks: Self, places: Indices<'t>) -> Self {
        let (x, side) = (self.shape(), blocks.shape().width.max(1));
        let needed = [
            Shape::vectors(1, x.paired_channels()),
            Shape::new(blocks.shape().rows, side, side, x.paired_channels()),
            Shape::new(x.rows, x.height / side, x.width / side, 1),
        ];
        let tiles = x.height.is_multiple_of(side) && x.width.is_multiple_of(side);
        let found = [running.shape(), blocks.shape(), places.shape()];
        self.require(tiles && found == needed, "normalize_in_blocks", || {
            let [running, blocks, places] = needed;
            format!("moments of {running}, blocks of {blocks} that tile it, and places of {places}")
        });
        let inputs = [self, running, blocks, places.0];
        self.tape.kernel(Kernel::Norm(norm::Kernel::NormalizeInBlocks), &inputs, x)
    }

    /// Standardises each pixel across its channels.
    pub fn layer_norm(self) -> Self {
        self.tape.kernel(Kernel::Norm(norm::Kernel::Layer), &[self], self.shape())
    }

    /// Divides each pixel by its Euclidean length plus 1e-10. It has no gradient.
    pub fn unit_length(self) -> Self {
        self.tape.kernel(Kernel::Channels(channels::Kernel::UnitLength), &[self], self.shape())
    }

    /// Divides a filter by its largest singular value, as a matrix with a column for each channel.
    ///
    /// Each run makes one power iteration from the unit vector `u`, and leaves the next in its place.
    pub fn spectral_norm(self, u: Self) -> Self {
        use spectral::Kernel::{Project, Reflect, Settle, Shrink};
        let filter = self.shape();
        let vector = Shape::vectors(1, filter.channels);
        self.require(u.shape() == vector, "spectral_norm", || {
            format!("u of {vector}, not {}", u.shape())
        });
        let step = |kernel, inputs: &[Self], shape| {
            self.tape.kernel(Kernel::Spectral(kernel), inputs, shape)
        };
        let t = step(Project, &[self, u], filter.with_channels(1));
        let s = step(Reflect, &[self, t], Shape { width: 2, ..vector });
        let factors = step(Settle, &[s, u], Shape::vectors(1, 2));
        step(Shrink, &[self, factors, t, s], filter)
    }
}
