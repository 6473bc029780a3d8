//! Documents: a stored file, and a job that makes its preview.
//!
//! The files themselves are the server's business. The core says who may read them, and which must be removed.

mod access;
mod calls;
mod conversion;
mod document;
pub mod fit;
mod leftovers;
mod life;
mod settings;
mod survey;
mod unlocking;
mod view;

pub use access::{may_pass_on, names_no_document};
pub use calls::{AddDocument, BeginUpload, Readable};
pub use conversion::{
    AwaitConversion, AwaitLeaseEnd, Conversion, ConversionReport, ReportConversion, ResumeUnconverted, TakeConversion,
};
pub use document::Document;
pub use leftovers::{AbandonUpload, AwaitLeftovers, ForgetLeftovers, Leftover, MayStore};
pub use settings::DocumentSettings;
pub use survey::{DocumentLines, conversion_queue, find_by_text};
