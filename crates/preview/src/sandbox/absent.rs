//! Stands in for the sandbox on systems other than Linux.

use std::path::Path;

pub fn check(_: &Path, _: Option<&Path>) -> Result<(), String> {
    Err("Converters have a sandbox on Linux only. If you trust every file, start the server with --no-sandbox.".into())
}

pub fn enter(folder: &Path, office: Option<&Path>) -> Result<(), String> {
    check(folder, office)
}
