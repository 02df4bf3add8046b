//! The layers.

use super::{Init, Mode, Scope};
use crate::autograd::{Convolution, Indices, Shape, Statistics, Tensor};

impl<'t> Scope<'t> {
    /// A convolution with a bias.
    pub fn conv(&self, x: Tensor<'t>, channels: usize, convolution: Convolution) -> Tensor<'t> {
        self.conv_without_bias(x, channels, convolution) + self.bias(channels)
    }

    /// A convolution alone: for use before a normalisation, or as one term of a sum.
    pub fn conv_without_bias(
        &self,
        x: Tensor<'t>,
        channels: usize,
        convolution: Convolution,
    ) -> Tensor<'t> {
        let (kernel, inputs) = (convolution.kernel, x.shape().channels);
        x.conv(self.filter(Shape::new(kernel, kernel, inputs, channels)), convolution)
    }

    /// A convolution with a bias that keeps the image's size. Its filter's sides are odd.
    pub fn conv_same(&self, x: Tensor<'t>, channels: usize, sides: [usize; 2]) -> Tensor<'t> {
        let filter = self.filter(Shape::new(sides[0], sides[1], x.shape().channels, channels));
        x.conv_same(filter) + self.bias(channels)
    }

    /// A transposed convolution, without a bias.
    pub fn conv_transposed(
        &self,
        x: Tensor<'t>,
        channels: usize,
        convolution: Convolution,
    ) -> Tensor<'t> {
        self.conv_transposed_padded(x, channels, convolution, 0)
    }

    /// The same, with [output padding](Tensor::conv_transposed_padded).
    pub fn conv_transposed_padded(
        &self,
        x: Tensor<'t>,
        channels: usize,
        convolution: Convolution,
        output_padding: usize,
    ) -> Tensor<'t> {
        let (kernel, inputs) = (convolution.kernel, x.shape().channels);
        let filter = self.filter(Shape::new(kernel, kernel, channels, inputs));
        x.conv_transposed_padded(filter, convolution, output_padding)
    }

    /// A dense layer with a bias, on every pixel.
    pub fn dense(&self, x: Tensor<'t>, channels: usize) -> Tensor<'t> {
        self.conv(x, channels, Convolution::POINTWISE)
    }

    /// A dense layer without a bias. Adding it to another is a dense layer on the two inputs side
    /// by side, with no copy to put them there.
    pub fn linear(&self, x: Tensor<'t>, channels: usize) -> Tensor<'t> {
        self.conv_without_bias(x, channels, Convolution::POINTWISE)
    }

    /// One learned vector of `channels` for each of `entries`, looked up by index.
    pub fn embedding(&self, indices: Indices<'t>, entries: usize, channels: usize) -> Tensor<'t> {
        self.table(entries, channels).gather(indices)
    }

    /// An embedding's vectors.
    pub fn table(&self, entries: usize, channels: usize) -> Tensor<'t> {
        self.parameter("table", Shape::vectors(entries, channels), Init::Normal { deviation: 1.0 })
    }

    /// For inference: a 3x3 [convolution](Self::conv) of one-hot maps of `classes` and an edge
    /// channel, from their [tokens](Indices::look_up). The maps bring their own padding.
    pub fn look_up(&self, tokens: Indices<'t>, classes: usize, channels: usize) -> Tensor<'t> {
        let filter = self.filter(Shape::new(3, 3, classes.saturating_add(1), channels));
        tokens.look_up(filter, self.bias(channels))
    }

    /// Batch normalisation with a learned scale and shift.
    pub fn batch_norm(&self, x: Tensor<'t>) -> Tensor<'t> {
        x.normalize(self.batch_statistics(x), self.modulation(x))
    }

    /// Instance normalisation with a learned scale and shift.
    pub fn instance_norm(&self, x: Tensor<'t>) -> Tensor<'t> {
        x.normalize(Statistics::Instance, self.modulation(x))
    }

    /// SPADE (Park and others, 2019): batch normalisation whose scale and shift at each pixel come,
    /// by one 3x3 convolution, from `hidden`, a map of what lies there. A `style` vector for each
    /// image can add to both.
    pub fn spade(
        &self,
        x: Tensor<'t>,
        hidden: Tensor<'t>,
        style: Option<Tensor<'t>>,
    ) -> Tensor<'t> {
        let channels = x.shape().paired_channels();
        // The style's layer carries the bias, which saves summing its gradient over every pixel twice.
        let offset = style
            .map_or_else(|| self.bias(channels), |style| self.at("style").dense(style, channels));
        let modulation = self.conv_without_bias(hidden, channels, Convolution::same(3)) + offset;
        x.normalize(self.batch_statistics(x), modulation)
    }

    /// For inference: [`spade`](Self::spade) on the same weights, where `hidden` holds each distinct
    /// block of the map once, with a margin of one pixel, and `places` says which lies where.
    pub fn spade_in_blocks(
        &self,
        x: Tensor<'t>,
        hidden: Tensor<'t>,
        places: Indices<'t>,
    ) -> Tensor<'t> {
        let unpadded = Convolution { padding: 0, ..Convolution::same(3) };
        let blocks = self.conv(hidden, x.shape().paired_channels(), unpadded);
        x.normalize_in_blocks(self.running_moments(x), blocks, places)
    }

    fn filter(&self, shape: Shape) -> Tensor<'t> {
        let init = Init::Uniform { bound: self.gain / (shape.pixels().capacity() as f32).sqrt() };
        let filter = self.parameter("weight", shape, init);
        let Some(gain) = self.spectral else { return filter };
        self.once("normalized", || {
            // Its length does not matter: the first iteration makes it a unit vector.
            let u =
                self.state("u", Shape::vectors(1, shape.channels), Init::Normal { deviation: 1.0 });
            // The iteration moves its vector, and inference must leave the weights as they are.
            let u = if self.binding.mode == Mode::Inference { u.detach() } else { u };
            filter.spectral_norm(u) * gain
        })
    }

    pub(crate) fn bias(&self, channels: usize) -> Tensor<'t> {
        self.parameter("bias", Shape::vectors(1, channels), Init::Zero)
    }

    fn modulation(&self, x: Tensor<'t>) -> Tensor<'t> {
        self.parameter("modulation", Shape::vectors(1, x.shape().paired_channels()), Init::Zero)
    }

    fn running_moments(&self, x: Tensor<'t>) -> Tensor<'t> {
        self.state("moments", Shape::vectors(1, x.shape().paired_channels()), Init::Moments)
    }

    fn batch_statistics(&self, x: Tensor<'t>) -> Statistics<'t> {
        let running = self.running_moments(x);
        match self.statistics {
            Mode::Training => Statistics::Batch(Some(running)),
            Mode::Inference => Statistics::Fixed(running),
        }
    }
}
