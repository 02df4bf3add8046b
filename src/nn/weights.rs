//! A network's weights, in one run of memory so that an optimiser's step takes few dispatches.

use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::{Array, Init, Scope};
use crate::autograd::Shape;
use crate::gpu::{Error, Result, Storage, SyncCell, zeros};

/// The named tensors of one network. Each comes to be when a layer first asks for it, which must
/// happen before the first program that uses them is compiled.
pub struct Weights {
    pub(super) storage: Storage,
    table: SyncCell<Table>,
}

struct Table {
    entries: BTreeMap<String, Entry>,
    /// Values that no layer has asked for yet.
    loaded: BTreeMap<String, Array>,
    /// Without it, a tensor that was not loaded is an error.
    random: Option<ChaCha8Rng>,
}

#[derive(Clone, Copy)]
struct Entry {
    shape: Shape,
    offset: usize,
}

impl Weights {
    /// Weights that start from their layers' initialisers. More than 2^29 values are an error.
    pub fn random(seed: u64) -> Self {
        Self::new(BTreeMap::new(), Some(ChaCha8Rng::seed_from_u64(seed)))
    }

    /// Weights with these values. A layer that asks for any other, or another shape, is an error.
    pub fn loaded(arrays: BTreeMap<String, Array>) -> Self {
        Self::new(arrays, None)
    }

    fn new(loaded: BTreeMap<String, Array>, random: Option<ChaCha8Rng>) -> Self {
        let table = Table { entries: BTreeMap::new(), loaded, random };
        Self { storage: Storage::default(), table: SyncCell::new(table) }
    }

    /// The current values, once the work submitted so far is done.
    pub fn arrays(&self) -> Result<BTreeMap<String, Array>> {
        let mut arrays = self.arrays_in(&self.storage)?;
        arrays.extend(self.table.borrow().loaded.clone());
        Ok(arrays)
    }

    /// The name of a loaded tensor that no layer has asked for, if there is one.
    pub fn unused(&self) -> Option<String> {
        self.table.borrow().loaded.keys().next().cloned()
    }

    /// The size of the tensors that layers have asked for, which share one buffer on a device.
    pub fn bytes(&self) -> u64 {
        4 * self.storage.words() as u64
    }

    /// Names the values of a storage that is laid out like these weights.
    pub(super) fn arrays_in(&self, storage: &Storage) -> Result<BTreeMap<String, Array>> {
        let words = storage.read()?;
        let array = |Entry { shape, offset }| {
            let values = shape.unpad(words.get(offset..offset + shape.words())?);
            Some(Array { dimensions: shape.dimensions().to_vec(), values })
        };
        let table = self.table.borrow();
        Ok(table
            .entries
            .iter()
            .filter_map(|(name, &entry)| Some((name.clone(), array(entry)?)))
            .collect())
    }

    /// Gives each tensor that a layer has asked for the `array` of its name.
    #[cfg(feature = "train")]
    pub(crate) fn replace(&self, array: impl Fn(&str) -> Option<Array>) -> Result<()> {
        self.fill(&self.storage, array)
    }

    /// The reverse of [`arrays_in`](Self::arrays_in).
    pub(super) fn fill(
        &self,
        storage: &Storage,
        array: impl Fn(&str) -> Option<Array>,
    ) -> Result<()> {
        let mut words = vec![0.0; storage.words()];
        for (name, &Entry { shape, offset }) in &self.table.borrow().entries {
            let array = array(name).filter(|array| array.values.len() == shape.values().capacity());
            let (Some(array), Some(room)) = (array, words.get_mut(offset..offset + shape.words()))
            else {
                return Err(Error::invalid(
                    "weights",
                    format!("`{name}` is missing, or is not {shape}"),
                ));
            };
            room.copy_from_slice(&shape.pad(&array.values));
        }
        storage.overwrite(&words);
        Ok(())
    }

    /// The offset of a tensor, which is made if this is the first call for it.
    pub(super) fn declare(&self, name: &str, shape: Shape, init: Init) -> Result<usize> {
        let mistake = |problem: String| Error::invalid("weights", format!("`{name}` {problem}"));
        let mismatch =
            |found: &[usize]| mistake(format!("is {found:?}, and its layer needs {shape}"));
        let mut table = self.table.borrow_mut();
        if let Some(entry) = table.entries.get(name) {
            let fits = entry.shape == shape;
            return fits.then_some(entry.offset).ok_or_else(|| mismatch(&entry.shape.dimensions()));
        }
        let count = shape.values().capacity();
        if !(1..=MAX_VALUES).contains(&count) {
            return Err(mistake(format!(
                "would be {shape}: a tensor has 1 to {MAX_VALUES} values"
            )));
        }
        let values = match (table.loaded.remove(name), &mut table.random) {
            (Some(array), _)
                if array.dimensions == shape.dimensions() && array.values.len() == count =>
            {
                array.values
            }
            (Some(array), _) => return Err(mismatch(&array.dimensions)),
            (None, Some(_)) if self.storage.words() + shape.words() > MAX_DRAWN => {
                let most = format!("{MAX_DRAWN} values ({} GiB)", MAX_DRAWN >> 28);
                let problem =
                    format!("takes the network past {most}; use fewer or narrower layers");
                return Err(mistake(problem));
            }
            (None, Some(random)) => draw(init, count, random)?,
            (None, None) => return Err(mistake("is missing".into())),
        };
        let offset = match shape.channels.is_multiple_of(4) {
            true => self.storage.append(&values)?,
            false => self.storage.append(&shape.pad(&values))?,
        };
        table.entries.insert(name.to_owned(), Entry { shape, offset });
        Ok(offset)
    }
}

impl Scope<'_> {
    /// Whether the weights have a tensor of this full name, whether or not a layer has asked for it.
    pub fn holds(&self, name: &str) -> bool {
        let table = self.binding.weights.table.borrow();
        table.entries.contains_key(name) || table.loaded.contains_key(name)
    }
}

/// Keeps a slip in a width from exhausting the host's memory.
const MAX_VALUES: usize = 1 << 28;
/// The same for a whole network. Few devices could hold more in one buffer.
const MAX_DRAWN: usize = 1 << 29;

fn draw(init: Init, count: usize, random: &mut ChaCha8Rng) -> Result<Vec<f32>> {
    let mut value = |index: usize| match init {
        Init::Zero => 0.0,
        Init::Normal { deviation } => deviation * random.sample::<f32, _>(StandardNormal),
        Init::Uniform { bound } => bound * random.random_range(-1.0..1.0),
        Init::Moments => f32::from(index >= count / 2),
    };
    let mut values = zeros(count)?;
    values.iter_mut().enumerate().for_each(|(index, room)| *room = value(index));
    Ok(values)
}
