//! Settings, and where LibreOffice is.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

pub(crate) const NO_OFFICE: &str = "LibreOffice is not installed on the server. Install it (on Debian or Ubuntu: \
    apt-get install libreoffice-writer libreoffice-calc libreoffice-impress), or name its folder with --libreoffice, \
    and start the server again.";

/// How [`Previews`](crate::Previews) runs its children.
#[derive(Clone, Debug)]
pub struct Options {
    /// A folder for temporary files, which nothing else may use: it is emptied at the start and removed at the end.
    pub scratch: PathBuf,
    /// The folder in which the documents are kept. Children must not be able to read it.
    pub storage: Option<PathBuf>,
    /// How many files are converted at once.
    pub converters: usize,
    /// The most bytes that one child may have resident.
    pub memory: u64,
    /// If set, and the system has no sandbox, nothing is converted.
    pub sandbox: bool,
    /// LibreOffice's folder, if it is not in one of the usual places.
    pub office: Option<PathBuf>,
    /// How long a child stays without work.
    pub idle: Duration,
    /// The binary to run as a child.
    pub program: PathBuf,
}

impl Options {
    /// The defaults for this machine.
    pub fn new(scratch: PathBuf) -> Self {
        // This name still leads to the running binary after an upgrade has replaced the file.
        let running = Path::new("/proc/self/exe");
        Self {
            scratch,
            storage: None,
            converters: cores(),
            memory: 2 << 30,
            sandbox: true,
            office: None,
            idle: Duration::from_secs(300),
            program: if running.exists() { running.into() } else { std::env::current_exe().unwrap_or_default() },
        }
    }

    /// The folder that holds LibreOffice's libraries.
    pub fn find_office(&self) -> Option<PathBuf> {
        let folder = self.office.clone().or_else(libreofficekit::Office::find_install_path)?;
        let has_kit = |folder: &PathBuf| {
            ["libmergedlo.so", "libsofficeapp.so", "libmergedlo.dylib"].iter().any(|kit| folder.join(kit).exists())
        };
        [folder.join("program"), folder].into_iter().find(has_kit)?.canonicalize().ok()
    }

    /// The packages that an installed LibreOffice still lacks.
    pub fn missing_office_parts(&self) -> Vec<&'static str> {
        self.find_office().iter().flat_map(|program| missing_parts(program)).map(|part| part.package).collect()
    }
}

/// Distributions pack LibreOffice in parts. Without the one that opens it, a sound file looks damaged.
pub(crate) struct Part {
    pub package: &'static str,
    pub opens: &'static [&'static str],
    settings: &'static str,
}

pub(crate) fn missing_parts(program: &Path) -> impl Iterator<Item = Part> {
    let parts = [
        Part {
            package: "libreoffice-writer",
            opens: &["doc", "docx", "odt", "rtf", "txt", "html", "wps"],
            settings: "writer.xcd",
        },
        Part { package: "libreoffice-calc", opens: &["xls", "xlsx", "xlsb", "ods", "fods"], settings: "calc.xcd" },
        Part { package: "libreoffice-impress", opens: &["ppt", "pptx", "odp"], settings: "impress.xcd" },
    ];
    parts.into_iter().filter(move |part| !program.join("../share/registry").join(part.settings).exists())
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
