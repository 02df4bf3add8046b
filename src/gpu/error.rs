/// What can go wrong in the engine.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The machine has no Vulkan, Metal or DX12 adapter.
    #[error(
        "no Vulkan, Metal or DX12 adapter was found. Install your GPU's driver. On Linux without \
         a GPU, install a software driver: conda-forge's `mesa-lavapipe` and `libvulkan-loader` \
         (then point VK_DRIVER_FILES at its lvp_icd JSON file), or the distribution's \
         `mesa-vulkan-drivers`. In a checkout, `./dev run` does this for you"
    )]
    NoAdapter,
    /// The adapter that was asked for is not among those present.
    #[error("no adapter matches `{wanted}`; this machine has: {}", available.join("; "))]
    UnknownAdapter {
        /// The name or number that was asked for.
        wanted: String,
        /// The adapters present.
        available: Vec<String>,
    },
    /// The device is gone for good, with all that was on it. [`Gpu::reopen`](super::Gpu::reopen)
    /// gives a new one.
    #[error("the device was lost, as happens when a driver is reset or a laptop sleeps; try again")]
    DeviceLost,
    /// The device has no room for a buffer.
    #[error("the device is out of memory; use a smaller batch or size")]
    OutOfMemory,
    /// The driver refused.
    #[error("the device failed: {0}")]
    Device(String),
    /// A shader did not assemble, or does not fit its launch.
    #[error("shader `{shader}`: {problem}")]
    Shader {
        /// The shader's file name without its extension, or the name of a user's operation.
        shader: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// A tensor does not fit one binding.
    #[error(
        "{name} needs {} MiB in one buffer, and this device binds at most {} MiB; \
         use a smaller batch or size",
        bytes.div_ceil(1 << 20),
        limit >> 20
    )]
    TooLarge {
        /// The operation that makes the tensor.
        name: String,
        /// The tensor's size.
        bytes: u64,
        /// The device's limit.
        limit: u64,
    },
    /// An operation was given arguments that it cannot take.
    #[error("{operation}: {problem}")]
    Invalid {
        /// The operation.
        operation: &'static str,
        /// What it expected, and what it got.
        problem: String,
    },
}

impl Error {
    pub(crate) fn invalid(operation: &'static str, problem: impl Into<String>) -> Self {
        Self::Invalid { operation, problem: problem.into() }
    }

    pub(super) fn reported(error: wgpu::Error) -> Self {
        match error {
            wgpu::Error::OutOfMemory { .. } => Self::OutOfMemory,
            error => Self::device(error),
        }
    }

    pub(super) fn device(cause: impl ToString) -> Self {
        Self::Device(cause.to_string())
    }
}

/// The engine's result type.
pub type Result<T, E = Error> = std::result::Result<T, E>;
