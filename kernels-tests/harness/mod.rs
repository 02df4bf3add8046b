//! Declaring a case once, and holding it to everything that the engine promises.

mod case;
mod check;
#[cfg(windows)]
pub mod dxc;
mod expected;
mod groups;
mod tolerance;
mod values;

use std::sync::{LazyLock, Mutex};

use sceneloom::autograd::{Family, Options, Precision, Target};
use sceneloom::gpu::{AdapterSummary, Capabilities, Gpu, Matrices, wgpu};

pub use case::{Case, Rows, live};
pub use check::check;
pub use groups::{groups, members};
pub use tolerance::assert_close;
pub use values::{Values, mean, random_indices};

/// A device that no other running test has. A software driver compiles one device's pipelines on
/// one thread, and later tests reuse what is compiled.
pub fn gpu() -> &'static Gpu {
    static IDLE: Mutex<Vec<&Gpu>> = Mutex::new(Vec::new());
    struct Loan(&'static Gpu);
    impl Drop for Loan {
        fn drop(&mut self) {
            IDLE.lock().unwrap().push(self.0);
        }
    }
    thread_local!(static LOAN: Loan = {
        let idle = IDLE.lock().unwrap().pop();
        Loan(idle.unwrap_or_else(|| Box::leak(Box::new(open()))))
    });
    LOAN.with(|loan| loan.0)
}

/// With `SCENELOOM_TEST_PLAIN` set, a software driver runs the shaders' text as a GPU gets it. The
/// engine rewrites that only where it has 64-bit integers.
fn open() -> Gpu {
    let gpu = Gpu::new().unwrap_or_else(|error| panic!("{error}"));
    if std::env::var_os("SCENELOOM_TEST_PLAIN").is_none() {
        return gpu;
    }
    borrow(&gpu, |adapter| {
        let mut descriptor = Gpu::preferred(adapter);
        descriptor.required_features.remove(wgpu::Features::SHADER_INT64);
        descriptor
    })
}

/// The same adapter, as a host program might open it: with default limits and no features.
pub fn borrowed_gpu() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| borrow(gpu(), |_| Default::default()));
    &GPU
}

fn borrow(like: &Gpu, describe: fn(&wgpu::Adapter) -> wgpu::DeviceDescriptor<'static>) -> Gpu {
    let wanted = like.adapter().to_string();
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()))
        .into_iter()
        .find(|adapter| AdapterSummary::from(adapter.get_info()).to_string() == wanted)
        .expect(&wanted);
    let opened = pollster::block_on(adapter.request_device(&describe(&adapter)));
    let (device, queue) = opened.expect(&wanted);
    Gpu::borrowed_with_adapter(&adapter, &device, &queue)
}

/// A way to make launchers choose, whatever the adapter is.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub software: bool,
    pub precision: Precision,
    pub family: Option<Family>,
    pub tile: Option<usize>,
    pub fuse: bool,
    /// Whether to plan for subgroups twice as wide as the device's, so that half are spare.
    pub spares: bool,
}

impl Choice {
    pub const GPU: Self = Self {
        software: false,
        precision: Precision::Full,
        family: None,
        tile: None,
        fuse: true,
        spares: false,
    };
    pub const SOFTWARE: Self = Self { software: true, ..Self::GPU };
    pub const BOTH: [Self; 2] = [Self::SOFTWARE, Self::GPU];

    pub fn options(self, matrices: Option<Matrices>) -> Options {
        let Self { software, precision, family, tile, fuse, spares } = self;
        let widened =
            |m: Matrices| Matrices { subgroup: 2 * m.subgroup, subgroup_varies: true, ..m };
        let matrices = if spares { matrices.map(widened) } else { matrices };
        let device = Capabilities { software, slow_compiler: false, matrices };
        Options { target: Target { device, precision, family, tile }, fuse, audit: true }
    }

    /// The options for the adapter at hand.
    pub fn here(self) -> Options {
        self.options(gpu().capabilities().matrices)
    }

    /// `variants` lists those for which this is false.
    pub fn runs_here(self) -> bool {
        self.family != Some(Family::Matrix) || gpu().capabilities().matrices.is_some()
    }
}

impl std::fmt::Display for Choice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let device = if self.software { "software" } else { "GPU" };
        write!(f, "{device} target, {:?} precision", self.precision)?;
        self.family.iter().try_for_each(|family| write!(f, ", {family:?} family"))?;
        self.tile.iter().try_for_each(|tile| write!(f, ", tile {tile}"))?;
        f.write_str(if self.spares { ", spare subgroups" } else { "" })?;
        f.write_str(if self.fuse { "" } else { ", unfused" })
    }
}
