mod delete;
mod get;
mod list;
mod read_files;
mod retry;
mod settings;
mod upload;

pub use read_files::Readable;
pub use upload::{AddDocument, BeginUpload};
