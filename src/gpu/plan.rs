//! Work for the device, as plain data.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::shader::{Literal, UserShader};
use super::{Error, Extent, Result, Storage, Variant, tally};

/// The buffers and kernel launches of a program. Making one needs no device.
#[derive(Default)]
pub struct Plan {
    pub(crate) origin: Origin,
    pub(crate) slots: Vec<Reservation>,
    pub(crate) launches: Vec<Launch>,
    /// The capacity of each counter.
    pub(crate) counters: Vec<usize>,
    /// Whether it is for a device that runs independent dispatches side by side.
    pub(crate) overlaps: bool,
}

impl Plan {
    /// The distinct pipelines that the plan needs.
    pub fn variants(&self) -> BTreeSet<&Variant> {
        self.launches.iter().map(|launch| &launch.variant).chain([&*tally::KERNEL]).collect()
    }

    /// Fails if a slot is larger than `limit`, or than shaders can index with 32 bits.
    pub(crate) fn check_sizes(&self, limit: u64) -> Result<()> {
        let limit = limit.min(u32::MAX.into());
        self.slots.iter().try_for_each(|slot| check_size(&slot.name, slot.bytes, limit))
    }

    /// Fails if a launch takes a parameter from a counter that is not the plan's.
    pub(crate) fn check_counters(&self) -> Result<()> {
        let mut parameters = self.launches.iter().flat_map(|launch| launch.parameters.values());
        match parameters.any(|p| matches!(p, Parameter::Count(count) if !count.suits(self.origin)))
        {
            true => Err(Error::invalid("rows", "they come from another tape")),
            false => Ok(()),
        }
    }

    pub(crate) fn reserve(&mut self, name: String, words: usize, home: Home) -> Slot {
        // Bindings cannot be empty, and hold whole vectors.
        let bytes = (words.max(1).div_ceil(4) as u64).saturating_mul(16);
        self.slots.push(Reservation { name, bytes, home });
        Slot(self.slots.len() - 1)
    }
}

pub(super) fn check_size(name: &str, bytes: u64, limit: u64) -> Result<()> {
    if bytes > limit { Err(Error::TooLarge { name: name.into(), bytes, limit }) } else { Ok(()) }
}

/// Tells one numbering of slots and counters from another. Each default value is a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin(u64);

impl Default for Origin {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Names the memory of one tensor in a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(pub usize);

pub(crate) struct Reservation {
    pub name: String,
    pub bytes: u64,
    pub home: Home,
}

/// Where a slot's memory comes from.
#[derive(Clone)]
pub(crate) enum Home {
    /// A buffer that other slots use before its first launch and after its last.
    Shared,
    /// A buffer of its own.
    Unshared,
    /// A buffer of its own, which the host may write or read between runs.
    Own,
    /// Part of a storage, from this word on.
    Stored(Storage, usize),
}

/// A field of a shader's uniform structs.
#[derive(Clone, Copy)]
pub(crate) enum Parameter {
    Count(Extent),
    Real(f32),
}

impl From<Extent> for Parameter {
    fn from(extent: Extent) -> Self {
        Self::Count(extent)
    }
}

impl From<usize> for Parameter {
    fn from(count: usize) -> Self {
        Self::Count(count.into())
    }
}

impl From<f32> for Parameter {
    fn from(value: f32) -> Self {
        Self::Real(value)
    }
}

/// The most workgroups along one axis that every device accepts.
const LONGEST_AXIS: usize = 65_535;
/// A longer line of them is folded into rows of this many, so that at most 1.6% are spare.
const GRID_ROW: usize = 1024;

type Name = Cow<'static, str>;

/// One dispatch. Buffers and parameters go by the names that the shader gives them.
#[derive(Clone)]
pub(crate) struct Launch {
    pub variant: Variant,
    /// What the launch is for, as a profile shows it.
    pub label: String,
    /// Its arithmetic at full capacity, where that far outweighs the memory that it binds.
    pub flops: f64,
    pub(super) bindings: BTreeMap<Name, Slot>,
    pub(super) parameters: BTreeMap<Name, Parameter>,
    items: Extent,
    items_per_group: usize,
    repeats: usize,
    /// The workgroups that are its own, if it is one piece of a longer launch.
    piece: Range<usize>,
}

impl Launch {
    /// Invocations per workgroup, where a launcher does not set `GROUP`.
    pub const GROUP: usize = 256;

    pub fn new(shader: &'static str, entry: &'static str) -> Self {
        let launch = Self {
            variant: Variant { shader, entry, constants: BTreeMap::new(), user: None },
            label: String::new(),
            flops: 0.0,
            bindings: BTreeMap::new(),
            parameters: BTreeMap::new(),
            items: 1.into(),
            items_per_group: 1,
            repeats: 1,
            piece: 0..usize::MAX,
        };
        launch.constant("GROUP", Self::GROUP).constant("GRID_ROW", GRID_ROW)
    }

    /// A launch of `shaders/custom.wgsl`, with a user's text before it.
    pub fn of_user(name: &'static str, text: Arc<str>) -> Self {
        let mut launch = Self::new("custom", "main");
        launch.variant.user = Some(UserShader { name, text });
        launch
    }

    pub fn constant(mut self, name: &'static str, value: impl Literal) -> Self {
        self.variant.constants.insert(name, value.wgsl());
        self
    }

    pub fn bind(mut self, name: impl Into<Name>, slot: Slot) -> Self {
        self.bindings.insert(name.into(), slot);
        self
    }

    pub fn parameter(mut self, name: impl Into<Name>, value: impl Into<Parameter>) -> Self {
        self.parameters.insert(name.into(), value.into());
        self
    }

    /// Launches `repeats` workgroups for each `items_per_group` of the live items.
    pub fn grid(self, items: impl Into<Extent>, items_per_group: usize, repeats: usize) -> Self {
        Self { items: items.into(), items_per_group, repeats, ..self }
    }

    /// Launches one invocation for each live item, and tells the shader their number as `items`.
    pub fn for_each(self, items: Extent) -> Self {
        self.parameter("items", items).grid(items, Self::GROUP, 1)
    }

    /// Lets it be [cut](Self::cut). Its shader adds `first_group` to each workgroup's number.
    pub fn divisible(self) -> Self {
        self.parameter("first_group", 0)
    }

    /// The same work in at most `pieces` launches, if it is [divisible](Self::divisible).
    pub(super) fn cut(self, pieces: usize) -> Vec<Self> {
        if pieces <= 1 || !self.parameters.contains_key("first_group") {
            return vec![self];
        }
        let groups = self.line(self.items.capacity());
        let share = groups.div_ceil(pieces);
        let flops = self.flops * share as f64 / groups as f64;
        let piece = |first| {
            Self { piece: first..first + share, flops, ..self.clone() }
                .parameter("first_group", first)
        };
        (0..groups).step_by(share).map(piece).collect()
    }

    fn line(&self, items: usize) -> usize {
        items.div_ceil(self.items_per_group) * self.repeats
    }

    /// The workgroups to dispatch, folded into two axes when one would be too long. Spare ones that
    /// reach into the next piece write what it will write again.
    pub(super) fn groups(&self, counts: &[usize]) -> [u32; 2] {
        let end = self.line(self.items.live(counts)).min(self.piece.end);
        match end.saturating_sub(self.piece.start) {
            groups @ ..=LONGEST_AXIS => [groups as u32, 1],
            groups => [GRID_ROW as u32, groups.div_ceil(GRID_ROW) as u32],
        }
    }
}
