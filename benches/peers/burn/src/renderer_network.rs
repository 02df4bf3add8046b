//! The small renderer.

use burn::tensor::activation::relu;
use burn::tensor::{Int, Tensor};
use serde::Deserialize;

use crate::layers::{
    Scope, convolve, enlarge, enlarge_smoothly, leaky_relu, look_up, modulate, one_hot,
};
use crate::noise::Noise;

const GRAIN_CHANNELS: usize = 4;

#[derive(Deserialize)]
pub struct RendererNetwork {
    pub size: usize,
    style: usize,
    layers_per_stage: usize,
}

impl RendererNetwork {
    pub fn sides(&self) -> impl Iterator<Item = usize> + use<> {
        (3..=self.size.ilog2()).map(|power| 1 << power)
    }

    /// From a map of tokens for each side.
    pub fn pictures(
        &self,
        net: &Scope,
        tokens: &[Tensor<4, Int>],
        keys: &[i32],
        noise: Noise,
    ) -> Tensor<4> {
        let device = tokens[0].device();
        let style = noise.draw(keys, 0, 1, self.style, &device);
        let mut x = net.at("stem").apply(style.clone()).reshape([0, 4, 4, -1]);
        let mut colors = None;
        for (index, tokens) in (0..).zip(tokens) {
            let stage = net.at(format_args!("stage{index}"));
            let hidden = embed(relu(stage.get("token.table")), tokens.clone());
            let grain = noise.draw(keys, 1 + index, tokens.dims()[1], GRAIN_CHANNELS, &device);
            x = enlarge(x) + stage.at("grain").apply(grain);
            for layer in (0..self.layers_per_stage).map(|number| stage.at(number)) {
                let spade = layer.at("spade");
                let modulation =
                    spade.apply(hidden.clone()) + spade.at("style").apply(style.clone());
                x = layer.at("conv").apply(leaky_relu(modulate(spade.batch_norm(x), modulation)));
            }
            let own = stage.at("color").apply(x.clone());
            colors = Some(colors.map(enlarge_smoothly).into_iter().fold(own, Tensor::add));
        }
        colors.unwrap_or(x).tanh()
    }
}

/// The gradient of a look-up visits the pixels one after another, so training multiplies instead.
fn embed(table: Tensor<4>, tokens: Tensor<4, Int>) -> Tensor<4> {
    if table.is_tracked() {
        return convolve(one_hot(tokens, table.dims()[0]), table.swap_dims(0, 3), None);
    }
    look_up(table, tokens)
}

/// One where any of the four neighbours has another owner.
pub fn edges(owners: &Tensor<4, Int>) -> Tensor<4, Int> {
    let side = owners.dims()[1];
    let places = Tensor::<1, Int>::arange(0..side as i64, &owners.device());
    let differs = |(axis, step): (usize, i32)| {
        let neighbours = (places.clone() + step).clamp(0, side as i32 - 1);
        owners.clone().select(axis, neighbours).not_equal(owners.clone())
    };
    let [a, b, c, d] = [(1, -1), (1, 1), (2, -1), (2, 1)].map(differs);
    a.bool_or(b).bool_or(c).bool_or(d).int()
}

/// Every `step`th pixel, from `first` on.
pub fn subsample(maps: Tensor<4, Int>, first: usize, step: usize) -> Tensor<4, Int> {
    let kept =
        Tensor::<1, Int>::arange_step(first as i64..maps.dims()[1] as i64, step, &maps.device());
    maps.select(1, kept.clone()).select(2, kept)
}
