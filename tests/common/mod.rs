//! What several test binaries share.

use std::path::PathBuf;

/// A real data set, in the folder that `SCENELOOM_TEST_DATA` names.
pub fn data(name: &str) -> PathBuf {
    let root = std::env::var_os("SCENELOOM_TEST_DATA").expect("SCENELOOM_TEST_DATA must be set");
    PathBuf::from(root).join("data").join(name)
}
