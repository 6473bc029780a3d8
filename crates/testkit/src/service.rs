//! A server of somebody else's making that refuses to run as root, and must not outlive the tests.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::{fs::chown, process::CommandExt},
    path::Path,
    process::{Child, Command, Stdio},
};

use rustix::process::geteuid;
use tempfile::TempDir;

use crate::{eventually, programs};

const NOBODY: u32 = 65534;

/// Stops the server at the first line of input. If instead the input ends, the tests are gone, and so is the folder.
const SUPERVISOR: &str = r#"
    folder=$1 signal=$2
    shift 2
    "$@" </dev/null &
    read -r _
    is_orphan=$?
    kill "-$signal" $!
    wait
    [ "$is_orphan" = 0 ] || rm -rf "$folder"
"#;

pub struct Service(Child);

impl Service {
    /// Runs `words` in `folder` until `is_ready`. `signal` ends it at once.
    pub fn start(folder: &Path, signal: &str, words: &[&str], mut is_ready: impl FnMut() -> bool) -> Self {
        let (path, mut command) = (folder.join("output.log"), command("sh", folder));
        let log = File::create(&path).unwrap();
        command.args(["-c", SUPERVISOR, "sh"]).arg(folder).arg(signal).args(words).stdin(Stdio::piped());
        let service = Self(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());
        eventually(&format!("{} serves", words[0]), || {
            let log = fs::read_to_string(&path).unwrap_or_default();
            assert!(!log.contains("could not create any") && !log.contains("not found"), "{log}");
            is_ready().then_some(())
        });
        service
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        // Both fail only if the supervisor is gone already.
        let _ = self.0.stdin.as_mut().map(|input| input.write_all(b"\n"));
        let _ = self.0.wait();
    }
}

/// A command that is not run as root, and is blind to a developer's own settings.
pub fn command(program: impl AsRef<Path>, folder: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env_clear().env("PATH", programs::path());
    command.current_dir(folder).stdin(Stdio::null());
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

/// A new folder that a [`command`] can write to.
pub fn folder(parent: &Path) -> TempDir {
    let folder = tempfile::Builder::new().prefix("anteroom-service-").tempdir_in(parent).unwrap();
    if geteuid().is_root() {
        chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
    }
    folder
}
