//! A case: inputs, the code that records it on a tape, and a reference.

use std::cell::RefCell;

use half::f16;
use sceneloom::autograd::{Groups, Indices, Options, Shape, Tape, Tensor};
use sceneloom::gpu::{Extent, Plan, Result};

use super::{Choice, Values};

/// A number of rows. Inputs that are given equal live rows share one counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    Fixed(usize),
    Live { live: usize, capacity: usize },
}

pub const fn live(live: usize, capacity: usize) -> Rows {
    Rows::Live { live, capacity }
}

impl From<usize> for Rows {
    fn from(rows: usize) -> Self {
        Self::Fixed(rows)
    }
}

impl Rows {
    pub fn live(self) -> usize {
        let (Self::Fixed(live) | Self::Live { live, .. }) = self;
        live
    }

    /// How many hold values, in a usual run or in an `empty` one, where every counter is zero.
    fn filled(self, empty: bool) -> usize {
        if empty && matches!(self, Self::Live { .. }) { 0 } else { self.live() }
    }
}

/// A case's inputs on a tape, in the order of their declaration.
pub struct OnTape<'t> {
    pub x: Vec<Tensor<'t>>,
    pub indices: Vec<Indices<'t>>,
    tape: &'t Tape,
    pub(super) counters: RefCell<Vec<(Rows, Extent)>>,
}

impl<'t> OnTape<'t> {
    pub fn rows(&self, rows: Rows) -> Extent {
        let Rows::Live { capacity, .. } = rows else { return rows.live().into() };
        let mut counters = self.counters.borrow_mut();
        let known = counters.iter().find(|counter| counter.0 == rows).map(|counter| counter.1);
        known.unwrap_or_else(|| {
            counters.push((rows, self.tape.rows(capacity)));
            counters[counters.len() - 1].1
        })
    }

    /// The first indices, as groups.
    pub fn groups(&self) -> Groups<'t> {
        Groups(self.indices[0])
    }
}

/// The same inputs on the host.
#[derive(Clone)]
pub struct OnHost {
    pub x: Vec<Values>,
    pub indices: Vec<Vec<usize>>,
    pub(super) empty: bool,
}

impl OnHost {
    pub fn rows(&self, rows: Rows) -> usize {
        rows.filled(self.empty)
    }
}

struct Input {
    rows: Rows,
    values: Values,
    differentiated: bool,
}

struct IndexInput {
    rows: Rows,
    sides: [usize; 2],
    values: Vec<usize>,
}

type Record = dyn for<'t> Fn(&OnTape<'t>) -> Tensor<'t>;

pub struct Case {
    pub name: String,
    pub choices: Vec<Choice>,
    record: Box<Record>,
    pub(super) reference: Box<dyn Fn(&OnHost) -> Values>,
    inputs: Vec<Input>,
    indices: Vec<IndexInput>,
}

/// A case on a tape, with its backward pass.
pub(super) struct Recording<'t> {
    pub inputs: OnTape<'t>,
    pub seed: Tensor<'t>,
    /// The output, then the gradient of each differentiated input.
    pub results: Vec<Tensor<'t>>,
}

impl Case {
    pub fn new(
        name: impl Into<String>,
        record: impl for<'t> Fn(&OnTape<'t>) -> Tensor<'t> + 'static,
        reference: impl Fn(&OnHost) -> Values + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            choices: Choice::BOTH.into(),
            record: Box::new(record),
            reference: Box::new(reference),
            inputs: Vec::new(),
            indices: Vec::new(),
        }
    }

    /// Adds an input of this height, width and channels, with values from -1 to 1.
    pub fn input(self, rows: impl Into<Rows>, [height, width, channels]: [usize; 3]) -> Self {
        let (rows, seed) = (rows.into(), self.inputs.len() as u64);
        self.given(rows, Values::random([rows.live(), height, width, channels], seed))
    }

    /// Adds an input with these values.
    pub fn given(mut self, rows: impl Into<Rows>, values: Values) -> Self {
        self.inputs.push(Input { rows: rows.into(), values, differentiated: true });
        self
    }

    /// Moves the last input's values to the range from `low` to `high`.
    pub fn ranging(mut self, low: f64, high: f64) -> Self {
        let values = &mut self.last_input().values;
        *values = values.map(|value| f64::from((low + (high - low) * (value + 1.0) / 2.0) as f32));
        self
    }

    /// Takes no gradient by the last input.
    pub fn held(mut self) -> Self {
        self.last_input().differentiated = false;
        self
    }

    /// Rounds the inputs so far to `f16`, so that kernels which narrow them lose nothing.
    pub fn in_halves(mut self) -> Self {
        self.inputs.iter_mut().for_each(|input| input.values = to_halves(&input.values));
        self
    }

    /// Adds indices of this height and width.
    pub fn indices(mut self, rows: impl Into<Rows>, sides: [usize; 2], values: Vec<usize>) -> Self {
        self.indices.push(IndexInput { rows: rows.into(), sides, values });
        self
    }

    pub fn under(self, choices: impl IntoIterator<Item = Choice>) -> Self {
        Self { choices: choices.into_iter().collect(), ..self }
    }

    /// The launches of the case and its backward pass.
    pub fn plan(&self, options: Options) -> Result<Plan> {
        let tape = Tape::new();
        for result in self.record(&tape).results {
            result.port();
        }
        tape.plan(options)
    }

    fn last_input(&mut self) -> &mut Input {
        self.inputs.last_mut().expect("an input was declared")
    }

    pub(super) fn differentiated(&self) -> impl Iterator<Item = usize> {
        (0..self.inputs.len()).filter(|&input| self.inputs[input].differentiated)
    }

    pub(super) fn on_host(&self, empty: bool) -> OnHost {
        let x = self.inputs.iter().map(|Input { rows, values, .. }| {
            let [_, height, width, channels] = values.dimensions;
            Values::from_fn([rows.filled(empty), height, width, channels], |at| values[at])
        });
        let indices = self.indices.iter().map(|IndexInput { rows, sides, values }| {
            values[..rows.filled(empty) * sides[0] * sides[1]].to_vec()
        });
        OnHost { x: x.collect(), indices: indices.collect(), empty }
    }

    pub(super) fn record<'t>(&self, tape: &'t Tape) -> Recording<'t> {
        let mut on = OnTape { x: vec![], indices: vec![], tape, counters: RefCell::default() };
        for Input { rows, values, .. } in &self.inputs {
            let [_, height, width, channels] = values.dimensions;
            on.x.push(tape.input(Shape::new(on.rows(*rows), height, width, channels)));
        }
        for &IndexInput { rows, sides: [height, width], .. } in &self.indices {
            on.indices.push(tape.indices(on.rows(rows), height, width));
        }
        let output = (self.record)(&on);
        let seed = tape.input(output.shape());
        let targets: Vec<Tensor> = self.differentiated().map(|input| on.x[input]).collect();
        let gradients = tape.gradients(output, seed, &targets).into_iter().flatten();
        Recording { inputs: on, seed, results: [output].into_iter().chain(gradients).collect() }
    }
}

pub(super) fn to_halves(values: &Values) -> Values {
    values.map(|value| f16::from_f64(value).into())
}
