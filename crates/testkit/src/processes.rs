//! Finds a server's converters and page readers.

use std::{fs, path::Path};

use rustix::process::{Pid, Signal, kill_process};

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct PreviewProcess {
    pub pid: i32,
    pub is_converter: bool,
}

/// Those that work under `folder`, whether or not their server still lives.
pub fn preview_processes(folder: &Path) -> Vec<PreviewProcess> {
    let inspect = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        fs::read_link(entry.path().join("cwd")).ok().filter(|cwd| cwd.starts_with(folder))?;
        let line = fs::read_to_string(entry.path().join("cmdline")).ok()?;
        let (_, role) = line.split_once("\0preview-child\0")?;
        Some(PreviewProcess { pid, is_converter: role.starts_with("convert") })
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(inspect).collect()
}

impl PreviewProcess {
    pub fn freeze(self) {
        self.signal(Signal::STOP);
    }

    pub fn thaw(self) {
        self.signal(Signal::CONT);
    }

    pub fn kill(self) {
        self.signal(Signal::KILL);
    }

    /// A zombie is not gone.
    pub fn is_gone(self) -> bool {
        !Path::new(&format!("/proc/{}", self.pid)).exists()
    }

    fn signal(self, signal: Signal) {
        // It may have left meanwhile.
        let _ = kill_process(Pid::from_raw(self.pid).unwrap(), signal);
    }
}
