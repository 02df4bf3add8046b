//! A program's inputs and their values, which find each other by name.

use std::fmt::Display;

use crate::autograd::{IndexPort, Indices};
use crate::gpu::{Error, Program, Result};

/// Things with names, in the order that they were added.
#[derive(Clone, Debug)]
pub struct Named<T>(Vec<(String, T)>);

/// Where a program takes its data.
pub(crate) type Inputs = Named<IndexPort>;
/// The data of one run, ready to upload.
pub type Batch = Named<Vec<u32>>;

impl<T> Named<T> {
    pub(crate) fn new<U: Into<T>>(parts: impl IntoIterator<Item = (impl Display, U)>) -> Self {
        Self(parts.into_iter().map(|(name, part)| (name.to_string(), part.into())).collect())
    }

    /// Parts that are called `name.0`, `name.1` and so on.
    pub(crate) fn numbered<U: Into<T>>(name: &str, parts: impl IntoIterator<Item = U>) -> Self {
        Self::new((0..).zip(parts).map(|(number, part)| (format!("{name}.{number}"), part)))
    }

    pub(crate) fn with(self, name: &str, part: impl Into<T>) -> Self {
        self.and(Self::new([(name, part)]))
    }

    pub(crate) fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// The same under `prefix`, for a program that takes two sets of one kind.
    #[cfg(feature = "train")]
    pub(crate) fn within(self, prefix: &str) -> Self {
        Self::new(self.0.into_iter().map(|(name, part)| (format!("{prefix}.{name}"), part)))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&T> {
        self.0.iter().find(|part| part.0 == name).map(|part| &part.1)
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &T)> {
        self.0.iter().map(|(name, part)| (name.as_str(), part))
    }
}

impl From<Indices<'_>> for IndexPort {
    fn from(indices: Indices) -> Self {
        indices.port()
    }
}

impl Inputs {
    /// Writes `batch`, which must have one array for each input and no other.
    pub(crate) fn feed(&self, program: &mut Program, batch: &Batch) -> Result<()> {
        let names = || self.iter().map(|input| input.0).chain(batch.iter().map(|array| array.0));
        let is_paired = |&name: &&str| {
            self.get(name).is_some() == batch.get(name).is_some()
                && names().filter(|&other| other == name).count() == 2
        };
        if let Some(name) = names().find(|name| !is_paired(name)) {
            return Err(Error::invalid("feed", format!("`{name}` needs one input and one array")));
        }
        self.iter().try_for_each(|(name, &port)| {
            program.feed(&[port], batch.get(name).map_or(&[], std::slice::from_ref))
        })
    }
}

/// The words that [`floats`](Indices::floats) reads as these values.
pub(crate) fn words(values: &[f32]) -> Vec<u32> {
    bytemuck::cast_slice(values).to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::Tape;
    use crate::gpu::Gpu;
    use crate::nn::Runner;

    #[test]
    fn arrays_go_by_name_and_a_slip_is_named() -> Result<()> {
        let tape = Tape::new();
        let [a, b] = [(); 2].map(|()| tape.indices(1, 1, 4));
        let inputs = Inputs::new([("a", a), ("b", b)]);
        let mut runner = Runner::new(&Gpu::new()?, inputs, [a.floats() * 10.0 + b.floats()])?;
        let mut run = |names: &[&str]| {
            runner.run(&Batch::new(names.iter().zip([1.0, 2.0, 3.0].map(|x| words(&[x; 4])))))
        };
        assert_eq!(run(&["b", "a"])?, [[21.0; 4]]);
        for (names, slip) in
            [(&["a"][..], "`b`"), (&["a", "b", "c"], "`c`"), (&["a", "b", "a"], "`a`")]
        {
            assert!(run(names).is_err_and(|error| error.to_string().contains(slip)), "{names:?}");
        }
        Ok(())
    }
}
