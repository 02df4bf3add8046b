//! A temporary data folder, and the one small scene that most tests store in it.

use std::fs;
use std::path::PathBuf;

use png::{BitDepth, ColorType};
use sceneloom::data::{Dataset, Options, Result};
use tempfile::TempDir;

/// Sky, a sea and a boat, as values 1 to 3.
pub const SCENE: &str = "1111 1111 2332 2222";
/// What [`drawing`] makes of [`SCENE`].
pub const DRAWING: &str = "kkkk kkkk eooe eeee";
pub const CATEGORIES: &str = r##"[
    {"id": 1, "name": "sky", "isthing": 0, "color": [0, 0, 255]},
    {"id": 2, "name": "sea", "isthing": false, "color": "#00ff80"},
    {"id": 3, "name": "boat", "isthing": 1, "color": [90, 90, 90]}
]"##;

pub struct Fixture {
    folder: TempDir,
    /// At first these keep every scene and hold none out.
    pub options: Options,
}

impl Fixture {
    pub fn empty() -> Self {
        let mut options = Options::default();
        (options.min_objects, options.max_void, options.val_share) = (1, 1.0, 0.0);
        Self { folder: TempDir::new().unwrap(), options }
    }

    /// [`SCENE`] as the training label map `a`, with [`CATEGORIES`].
    pub fn with_scene() -> Self {
        let fixture = Self::empty();
        fixture.write("categories.json", CATEGORIES).write("labels/train/a.png", grey(SCENE));
        fixture
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn open(&self, split: &str) -> Result<Dataset> {
        Dataset::open(self.folder.path(), split, 4, &self.options)
    }

    pub fn train(&self) -> Dataset {
        self.open("train").unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, parts: &[&str]) {
        let message = self.open("train").err().expect("the data should be refused").to_string();
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
}

/// The first scene at 4x4, with the second letter of each pixel's class, or a dot for void.
pub fn drawing(dataset: &Dataset) -> String {
    let layout = dataset.layout(0, 4);
    let letter = |&owner: &u8| {
        let name = layout.class_of(owner).map_or("..", |class| dataset.vocabulary().name(class));
        name.chars().nth(1).unwrap()
    };
    let rows: Vec<String> =
        layout.owners.chunks(4).map(|row| row.iter().map(letter).collect()).collect();
    rows.join(" ")
}

/// The classes of the first scene's objects.
pub fn objects(dataset: &Dataset) -> Vec<&str> {
    dataset.layout(0, 4).classes.iter().map(|&class| dataset.vocabulary().name(class)).collect()
}

pub fn names(dataset: &Dataset) -> Vec<String> {
    (0..dataset.len()).map(|index| dataset.name(index).unwrap().to_owned()).collect()
}

/// An 8-bit grey PNG of rows of digits.
pub fn grey(rows: &str) -> Vec<u8> {
    png(rows, ColorType::Grayscale, BitDepth::Eight, |digit| vec![digit])
}

/// An 8-bit grey PNG in which each digit picks one of `values`.
pub fn grey_of(rows: &str, values: &[u16]) -> Vec<u8> {
    png(rows, ColorType::Grayscale, BitDepth::Eight, |digit| vec![values[usize::from(digit)]])
}

/// A PNG of rows of digits, each turned into a pixel's samples. A palette is all black.
pub fn png(
    rows: &str,
    color: ColorType,
    depth: BitDepth,
    samples: impl Fn(u16) -> Vec<u16>,
) -> Vec<u8> {
    let rows: Vec<_> = rows.split(' ').collect();
    let mut data = Vec::new();
    for row in &rows {
        let samples = row.bytes().flat_map(|digit| samples((digit - b'0').into()));
        let bits: Vec<_> =
            samples.flat_map(|s| (0..depth as u8).rev().map(move |k| (s >> k & 1) as u8)).collect();
        data.extend(
            bits.chunks(8)
                .map(|bits| bits.iter().zip((0..8).rev()).map(|(bit, k)| bit << k).sum::<u8>()),
        );
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, rows[0].len() as u32, rows.len() as u32);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == ColorType::Indexed {
        encoder.set_palette(vec![0; 3 << depth as u8]);
    }
    encoder.write_header().unwrap().write_image_data(&data).unwrap();
    file
}

/// A PNG of [`SCENE`] in which values 1 to 3 have these colours.
pub fn painted(colors: [[u16; 3]; 3]) -> Vec<u8> {
    png(SCENE, ColorType::Rgb, BitDepth::Eight, |digit| colors[usize::from(digit) - 1].to_vec())
}
