//! The rows of the paper's table, and ours.

/// One method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// What the table calls it.
    pub title: &'static str,
    /// Where its layouts come from.
    pub source: Source,
    /// What paints them.
    pub painted: Painted,
}

/// Where a row's layouts come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The data set's labels.
    Truth,
    /// The baseline that the recipe of this name trains.
    Baseline(&'static str),
    /// The layout model that the recipe of this name trains.
    Color(&'static str),
}

/// What paints a row's layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Painted {
    /// The baseline's own network.
    ByItself,
    /// The one renderer that the rows share.
    BySpade,
}

const fn row(title: &'static str, source: Source, painted: Painted) -> Row {
    Row { title, source, painted }
}

/// Every method, in the table's order.
pub const ROWS: [Row; 9] = [
    row("True layouts + SPADE", Source::Truth, Painted::BySpade),
    row("SG2Im", Source::Baseline("sg2im"), Painted::ByItself),
    row("SG2Im + SPADE", Source::Baseline("sg2im"), Painted::BySpade),
    row("Grid2Im", Source::Baseline("grid2im"), Painted::ByItself),
    row("Grid2Im + SPADE", Source::Baseline("grid2im"), Painted::BySpade),
    row("COLoR", Source::Color("paper"), Painted::BySpade),
    row("COLoR without the discriminator", Source::Color("no-discriminator"), Painted::BySpade),
    row("COLoR without the L1 loss", Source::Color("no-l1"), Painted::BySpade),
    row("sceneloom's default", Source::Color("default"), Painted::BySpade),
];

impl Source {
    /// The recipe's name, which is also that of its run's folder.
    pub fn run(self) -> Option<&'static str> {
        match self {
            Self::Truth => None,
            Self::Baseline(name) | Self::Color(name) => Some(name),
        }
    }
}
