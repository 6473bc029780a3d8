//! What each file is called.

use std::fmt;

use anteroom_api::{Id, Name};
use anteroom_store::file_stem;
use object_store::path::Path;

/// Begins the folder of each namespace, so that deleting one cannot hit a folder of the operator's own.
pub(super) const NAMESPACE: &str = "ns.";

/// The folder of one namespace's files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Home {
    pub namespace: Name,
    /// See [`anteroom_store::Log::generation`].
    pub generation: Option<i64>,
}

impl Home {
    /// Of a namespace on a lone server.
    pub fn lone(namespace: &Name) -> Self {
        Self { namespace: namespace.clone(), generation: None }
    }

    pub(super) fn stem(&self) -> String {
        let stem = file_stem(&self.namespace);
        match self.generation {
            Some(generation) => format!("{stem}.{generation:016x}"),
            None => stem,
        }
    }
}

/// One file of one document.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub home: Home,
    pub id: Id,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Original,
    FirstPdf,
    Pdf,
    Sizes,
    Text,
    Page { number: u32, width: u32 },
    PageText { number: u32 },
}

impl Part {
    /// What a backup needs. All but the original exist only once the document is ready.
    pub const KEPT: [Self; 3] = [Self::Original, Self::Pdf, Self::Sizes];

    /// Whether it is made from the PDF when asked for, and never stored.
    pub fn is_derived(self) -> bool {
        matches!(self, Self::Text | Self::Page { .. } | Self::PageText { .. })
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Original => f.write_str("original"),
            Self::FirstPdf => f.write_str("first.pdf"),
            Self::Pdf => f.write_str("preview.pdf"),
            Self::Sizes => f.write_str("sizes.json"),
            Self::Text => f.write_str("text"),
            Self::Page { number, width } => write!(f, "pages/{number}/{width}.jpg"),
            Self::PageText { number } => write!(f, "pages/{number}/text.json"),
        }
    }
}

impl Key {
    pub fn new(home: Home, id: Id, part: Part) -> Self {
        Self { home, id, part }
    }

    pub(super) fn path(&self) -> Path {
        plain(&format!("{}/{}", of_document(&self.home.stem(), self.id), self.part))
    }
}

pub(super) fn of_namespace(stem: &str) -> Path {
    plain(&format!("{NAMESPACE}{stem}"))
}

pub(super) fn of_document(stem: &str, id: Id) -> Path {
    plain(&format!("{NAMESPACE}{stem}/{id}"))
}

/// A path that is stored just as it is written. `Path::from` would encode a `~`.
pub(super) fn plain(path: &str) -> Path {
    Path::parse(path).expect("no part of a key is a caller's own text")
}
