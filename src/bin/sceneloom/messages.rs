//! Lines on standard error.

use std::io::{self, Write};

/// A longer line repeats some of a user's text, which they have already.
const LONGEST: usize = 2000;

/// As `eprintln!`, which panics if standard error is closed, and writes a line in pieces between
/// which the output of other processes can land.
macro_rules! say {
    ($($format:tt)*) => { $crate::messages::write(&format!($($format)*)) };
}

pub fn write(message: &str) {
    let text: String = message.lines().map(|line| shortened(line) + "\n").collect();
    let _ = Aside.write_all(text.as_bytes());
}

fn shortened(line: &str) -> String {
    if line.len() <= LONGEST {
        return line.into();
    }
    let [head, tail] =
        [LONGEST / 2, line.len() - LONGEST / 2].map(|at| line.floor_char_boundary(at));
    format!("{} ... {}", &line[..head], &line[tail..])
}

/// Standard error, for what may go unread.
pub struct Aside;

impl Write for Aside {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(io::stderr().write(bytes).unwrap_or(bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
