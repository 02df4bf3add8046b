//! Layouts in other tools' formats.
