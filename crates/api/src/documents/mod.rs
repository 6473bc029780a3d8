//! Documents: an upload waits for its preview.

mod document;
pub mod files;
mod settings;
mod upload;

pub use document::*;
pub use settings::*;
pub use upload::{Calls as UploadCalls, FileName, JsonText, TargetText, Upload, UploadDocument};

use crate::{Id, Page, Wait, Watch, call::calls};

calls! {
    /// List the documents that the token may see, oldest first.
    ListDocuments: GET "/v1/documents" () query(DocumentFilter) => Answers Page<Document>;
    /// Read a document. With `wait`, the answer is held until it is ready or has failed.
    GetDocument: GET "/v1/documents/{id}" (id: Id) query(Watch) => Answers Document;
    /// Delete a document with all its files. A conversion under way is killed.
    DeleteDocument: DELETE "/v1/documents/{id}" (id: Id) => Answers Document;
    /// Convert a failed document again, at the back of its owner's line and with fresh attempts.
    RetryDocument: POST "/v1/documents/{id}/retry" (id: Id) query(Wait) body(DocumentRetry) => Answers Document;

    /// Change how documents are converted. Fields left out stay as they are, and `null` resets one.
    SetDocumentSettings: PUT "/v1/settings/documents" () body(DocumentSettingsChanges) => Answers DocumentSettings;
    /// Read how documents are converted, and how many there are in each state.
    GetDocumentSettings: GET "/v1/settings/documents" () => Answers DocumentSettings;
}
