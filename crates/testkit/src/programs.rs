//! Finds and runs other programs.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Child, Command},
};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Cargo's folder, in which `scripts/test` keeps its `tools`.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The PATH with `/usr/sbin`, which Debian leaves off that of ordinary users.
pub fn path() -> String {
    format!("{}:/usr/sbin", env::var("PATH").unwrap_or_default())
}

/// A command from one of the Python environments that `scripts/test` makes, such as `s3`.
pub fn python_tool(environment: &str, program: &str) -> Command {
    let tool = target().join(format!("tools/{environment}/bin/{program}"));
    assert!(tool.exists(), "{} is missing; scripts/test installs it", tool.display());
    Command::new(tool)
}

/// Runs a command, which must succeed, and returns its output.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

pub struct KillOnDrop(pub Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        // Both fail only if the process is gone already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
