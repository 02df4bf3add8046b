//! Launchers: from shapes to a shader variant, its parameters and a grid.
//!
//! Each file launches the shaders in `shaders/` that share its name.

pub(crate) mod adam;
pub(crate) mod channels;
pub(crate) mod compose;
pub(crate) mod conv;
pub(crate) mod custom;
pub(crate) mod elementwise;
mod epilogue;
pub(crate) mod gather;
mod job;
mod look_up;
pub(crate) mod loss;
pub(crate) mod norm;
pub(crate) mod pair_mean;
pub(crate) mod planes;
mod reduce;
pub(crate) mod resample;
mod shape;
pub(crate) mod source;
pub(crate) mod spectral;
pub(crate) mod stencil;
mod target;
pub(crate) mod texels;

pub use conv::{Convolution, Family};
pub use custom::Operation;
pub use epilogue::Activation;
pub(crate) use epilogue::{Broadcast, Epilogue};
pub(crate) use job::{Job, Operand};
use reduce::Reduction;
pub use resample::Pooling;
pub use shape::Shape;
pub use target::{Precision, Target};

/// Everything that the device can do. Each family's enum lists the inputs of its kernels.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    Adam(adam::Settings),
    Channels(channels::Kernel),
    Compose(compose::Kernel),
    Conv(conv::Window, conv::Pass),
    Custom(custom::Call),
    Elementwise(elementwise::Kernel),
    Gather(gather::Kernel),
    LookUp,
    Loss(loss::Loss),
    LossGradient(loss::Loss),
    Norm(norm::Kernel),
    PairMean(pair_mean::Kernel),
    Planes(planes::Kernel),
    Resample(resample::Kernel),
    Source(source::Kernel),
    Spectral(spectral::Kernel),
    Stencil(stencil::Kernel),
    Texels(texels::Rounding),
}

impl Kernel {
    pub fn launch(self, job: &mut Job) {
        match self {
            Self::Adam(settings) => settings.launch(job),
            Self::Channels(kernel) => kernel.launch(job),
            Self::Compose(kernel) => kernel.launch(job),
            Self::Conv(window, pass) => conv::launch(window, pass, job),
            Self::Custom(call) => call.launch(job),
            Self::Elementwise(kernel) => kernel.launch(job),
            Self::Gather(kernel) => kernel.launch(job),
            Self::LookUp => look_up::launch(job),
            Self::Loss(loss) => loss.launch(job, false),
            Self::LossGradient(loss) => loss.launch(job, true),
            Self::Norm(kernel) => kernel.launch(job),
            Self::PairMean(kernel) => kernel.launch(job),
            Self::Planes(kernel) => kernel.launch(job),
            Self::Resample(kernel) => kernel.launch(job),
            Self::Source(kernel) => kernel.launch(job),
            Self::Spectral(kernel) => kernel.launch(job),
            Self::Stencil(kernel) => kernel.launch(job),
            Self::Texels(rounding) => rounding.launch(job),
        }
    }

    /// Whether it writes to some of its inputs.
    pub fn has_effect(self) -> bool {
        self.writing().0
    }

    /// Whether its shader writes through `emit`.
    pub fn takes_epilogue(self) -> bool {
        self.writing().1
    }

    /// Both of those. It names every kernel, so that a new one cannot get a wrong default.
    fn writing(self) -> (bool, bool) {
        use norm::Kernel::{Moments, Sums};
        use spectral::Kernel::{Alignment, Reflect, Settle};
        match self {
            Self::Adam(_) => (true, false),
            Self::Custom(_) | Self::Texels(_) => (false, false),
            Self::Norm(Moments { tracks }) => (tracks, false),
            Self::Norm(kernel) => (false, !matches!(kernel, Sums)),
            Self::Spectral(kernel) => {
                (matches!(kernel, Settle), !matches!(kernel, Reflect | Alignment))
            }
            Self::Channels(_)
            | Self::Compose(_)
            | Self::Conv(..)
            | Self::Elementwise(_)
            | Self::Gather(_)
            | Self::LookUp
            | Self::Loss(_)
            | Self::LossGradient(_)
            | Self::PairMean(_)
            | Self::Planes(_)
            | Self::Resample(_)
            | Self::Source(_)
            | Self::Stencil(_) => (false, true),
        }
    }
}
