//! The trunk of Inception-v3 (Szegedy and others, 2016), under torchvision's names. Each unit's
//! batch norm is part of its convolution.

use crate::autograd::{Convolution, Pooling, Tensor};
use crate::nn::Scope;

/// The length of the result.
pub(super) const WIDTH: usize = 2048;
const SIDE: usize = 299;

const REDUCING: Convolution = Convolution { kernel: 3, stride: 2, padding: 0 };
const UNPADDED: Convolution = Convolution { kernel: 3, stride: 1, padding: 0 };
const POINT: [usize; 2] = [1, 1];
const SQUARE: [usize; 2] = [3, 3];
const ACROSS: [usize; 2] = [1, 7];
const DOWN: [usize; 2] = [7, 1];

/// The two networks differ only in how their blocks pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Variant {
    /// TensorFlow's of 2015, which published FID scores use.
    Fid,
    Torchvision,
}

/// The mean of the last map, for pictures of any size from -1 to 1.
pub(super) fn features<'t>(net: &Scope<'t>, pictures: Tensor<'t>, variant: Variant) -> Tensor<'t> {
    let (pooling, last_pooling) = match variant {
        Variant::Fid => (Pooling::MeanInside, Pooling::Max),
        Variant::Torchvision => (Pooling::Mean, Pooling::Mean),
    };
    let block = |name: &str, x| Block { net: net.at(format!("Mixed_{name}")), x };
    let mut x = stem(net, pictures.resize(SIDE, SIDE));
    for (name, pooled) in [("5b", 32), ("5c", 64), ("5d", 64)] {
        x = block(name, x).fine(pooling, pooled);
    }
    x = block("6a", x).first_reduction();
    for (name, inner) in [("6b", 128), ("6c", 160), ("6d", 160), ("6e", 192)] {
        x = block(name, x).factorized(pooling, inner);
    }
    x = block("7a", x).second_reduction();
    x = block("7b", x).forked(pooling);
    block("7c", x).forked(last_pooling).global_average()
}

fn stem<'t>(net: &Scope<'t>, pictures: Tensor<'t>) -> Tensor<'t> {
    let unit =
        |x, name, width, window| net.at(format!("Conv2d_{name}")).conv(x, width, window).relu();
    let x = unit(pictures, "1a_3x3", 32, REDUCING);
    let x = unit(x, "2a_3x3", 32, UNPADDED);
    let x = unit(x, "2b_3x3", 64, Convolution::same(3)).pool(Pooling::Max, REDUCING);
    let x = unit(x, "3b_1x1", 80, Convolution::POINTWISE);
    unit(x, "4a_3x3", 192, UNPADDED).pool(Pooling::Max, REDUCING)
}

/// Branches that read one input, and whose results are joined.
struct Block<'t> {
    net: Scope<'t>,
    x: Tensor<'t>,
}

impl<'t> Block<'t> {
    fn fine(&self, pooling: Pooling, pooled: usize) -> Tensor<'t> {
        self.unit(self.x, "1x1", 64, POINT)
            .join(self.chain("5x5", &[(48, POINT), (64, [5, 5])]))
            .join(self.chain("3x3dbl", &[(64, POINT), (96, SQUARE), (96, SQUARE)]))
            .join(self.pooled(pooling, pooled))
    }

    fn first_reduction(&self) -> Tensor<'t> {
        let double = self.chain("3x3dbl", &[(64, POINT), (96, SQUARE)]);
        self.reduce(self.x, "3x3", 384)
            .join(self.reduce(double, "3x3dbl_3", 96))
            .join(self.x.pool(Pooling::Max, REDUCING))
    }

    fn factorized(&self, pooling: Pooling, inner: usize) -> Tensor<'t> {
        let double = [(inner, POINT), (inner, DOWN), (inner, ACROSS), (inner, DOWN), (192, ACROSS)];
        self.unit(self.x, "1x1", 192, POINT)
            .join(self.chain("7x7", &[(inner, POINT), (inner, ACROSS), (192, DOWN)]))
            .join(self.chain("7x7dbl", &double))
            .join(self.pooled(pooling, 192))
    }

    fn second_reduction(&self) -> Tensor<'t> {
        let wide = self.chain("7x7x3", &[(192, POINT), (192, ACROSS), (192, DOWN)]);
        self.reduce(self.chain("3x3", &[(192, POINT)]), "3x3_2", 320)
            .join(self.reduce(wide, "7x7x3_4", 192))
            .join(self.x.pool(Pooling::Max, REDUCING))
    }

    fn forked(&self, pooling: Pooling) -> Tensor<'t> {
        let fork = |x, name: &str| {
            let across = self.unit(x, &format!("{name}a"), 384, [1, 3]);
            across.join(self.unit(x, &format!("{name}b"), 384, [3, 1]))
        };
        self.unit(self.x, "1x1", 320, POINT)
            .join(fork(self.chain("3x3", &[(384, POINT)]), "3x3_2"))
            .join(fork(self.chain("3x3dbl", &[(448, POINT), (384, SQUARE)]), "3x3dbl_3"))
            .join(self.pooled(pooling, 192))
    }

    /// Units of these widths and sides, numbered from 1.
    fn chain(&self, branch: &str, units: &[(usize, [usize; 2])]) -> Tensor<'t> {
        (1..).zip(units).fold(self.x, |x, (number, &(width, sides))| {
            self.unit(x, &format!("{branch}_{number}"), width, sides)
        })
    }

    fn pooled(&self, pooling: Pooling, width: usize) -> Tensor<'t> {
        self.unit(self.x.pool(pooling, Convolution::same(3)), "_pool", width, POINT)
    }

    fn unit(&self, x: Tensor<'t>, name: &str, width: usize, sides: [usize; 2]) -> Tensor<'t> {
        self.net.at(format!("branch{name}")).conv_same(x, width, sides).relu()
    }

    fn reduce(&self, x: Tensor<'t>, name: &str, width: usize) -> Tensor<'t> {
        self.net.at(format!("branch{name}")).conv(x, width, REDUCING).relu()
    }
}
