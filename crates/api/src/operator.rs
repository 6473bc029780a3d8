//! The routes for the server's admin token alone. Exports are streams of JSON Lines, so these are no [`Call`](crate::Call)s.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// GET answers the whole namespace as of one moment.
pub const EXPORT_PATH: &str = "/v1/export";
/// POST fills an empty namespace from an export, and answers [`Imported`].
pub const IMPORT_PATH: &str = "/v1/import";
/// POST replaces the admin token, and answers [`AdminTokenReplaced`].
pub const ADMIN_TOKEN_PATH: &str = "/v1/admin-token";

/// The media type of an export.
pub const EXPORT_TYPE: &str = "application/jsonl";

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Imported {
    pub records: u64,
    pub files: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AdminTokenReplaced {
    /// The file on the server that holds the new token.
    pub file: String,
}
