/// A tensor's values on the host, without padding.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// Its dimensions, outermost first.
    pub dimensions: Vec<usize>,
    /// Its values.
    pub values: Vec<f32>,
}

impl Array {
    /// One value for each channel, as a bias has.
    pub(crate) fn vector(values: Vec<f32>) -> Self {
        Self { dimensions: vec![1, 1, 1, values.len()], values }
    }
}
