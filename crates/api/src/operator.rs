//! The routes for the server's admin token alone. Exports are streams of JSON Lines, so these are no [`Call`](crate::Call)s.

use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Problem;

/// GET answers the whole namespace as of one moment.
pub const EXPORT_PATH: &str = "/v1/export";
/// POST fills an empty namespace from an export, and answers [`Imported`].
pub const IMPORT_PATH: &str = "/v1/import";
/// POST replaces the admin token, and answers [`AdminTokenReplaced`].
pub const ADMIN_TOKEN_PATH: &str = "/v1/admin-token";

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

/// The routes' entries in the OpenAPI document.
pub(crate) fn describe(generator: &mut SchemaGenerator) -> [(String, Value); 3] {
    let problem = generator.subschema_for::<Problem>();
    let operation = |id: &str, summary: &str, more: &str, answer: Value| {
        json!({
            "operationId": id,
            "summary": summary,
            "description": format!("{summary}. {more}"),
            "tags": ["operations"],
            "security": [{"admin": []}],
            "parameters": [{"name": "Anteroom-Namespace", "in": "header", "schema": {"type": "string"}}],
            "responses": {
                "200": {"description": "Done", "content": answer},
                "default": {"description": "Refused", "content": {"application/problem+json": {"schema": problem}}},
            },
        })
    };
    let lines = json!({EXPORT_TYPE: {"schema": {"type": "string", "format": "binary"}}});
    let export = operation(
        "Export",
        "Read the whole namespace as of one moment",
        "The answer is JSON Lines. It is whole only if it ends with its checksum.",
        lines.clone(),
    );
    let mut import = operation(
        "Import",
        "Fill an empty namespace from an export",
        "It takes effect wholly or not at all. Meanwhile other calls on the namespace get 503.",
        json!({"application/json": {"schema": generator.subschema_for::<Imported>()}}),
    );
    import["requestBody"] = json!({"required": true, "content": lines});
    let replace = operation(
        "ReplaceAdminToken",
        "Replace the admin token that is kept in the data folder",
        "The new one is written there, and is never sent. Open requests of the old one are cut.",
        json!({"application/json": {"schema": generator.subschema_for::<AdminTokenReplaced>()}}),
    );
    [
        (EXPORT_PATH.to_owned(), json!({"get": export})),
        (IMPORT_PATH.to_owned(), json!({"post": import})),
        (ADMIN_TOKEN_PATH.to_owned(), json!({"post": replace})),
    ]
}
