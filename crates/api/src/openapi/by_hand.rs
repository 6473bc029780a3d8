//! The parts of the document that no declaration gives: routes that are no calls, and bodies that are no JSON.

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::{
    Call, Name, Problem,
    documents::{
        UploadDocument,
        files::{GetOriginal, GetPage, GetPdf, GetText},
    },
    monitoring::METRICS_PATH,
    operator::{ADMIN_TOKEN_PATH, AdminTokenReplaced, EXPORT_PATH, EXPORT_TYPE, IMPORT_PATH, Imported},
    pools::{CHECK_PATH, Checking},
};

/// `paths` must have the calls already.
pub fn add(paths: &mut Map<String, Value>, generator: &mut SchemaGenerator) {
    paths.insert(CHECK_PATH.to_owned(), check(generator));
    paths.insert(METRICS_PATH.to_owned(), metrics(generator));
    paths.extend(operator(generator));
    files(paths);
}

/// The content of a refusal.
pub fn problem(generator: &mut SchemaGenerator) -> Value {
    json!({"application/problem+json": {"schema": generator.subschema_for::<Problem>()}})
}

fn check(generator: &mut SchemaGenerator) -> Value {
    let (name, problem) = (generator.subschema_for::<Name>(), problem(generator));
    let active = Checking::json_schema(generator).to_value()["properties"]["active"].take();
    json!({"get": {
        "operationId": "CheckPass",
        "summary": "Ask whether a pass holds a resource",
        "description": "Ask whether a pass holds a resource, as a proxy does for each request. Counts as a heartbeat.",
        "tags": ["pools"],
        "security": [{"pass": []}],
        "parameters": [
            {"name": "pool", "in": "path", "required": true, "schema": name},
            {"name": "name", "in": "path", "required": true, "schema": name},
            {"name": "active", "in": "query", "required": false, "schema": active},
        ],
        "responses": {
            "204": {"description": "It does"},
            "403": {"description": "Anything else", "content": problem},
        },
    }})
}

fn metrics(generator: &mut SchemaGenerator) -> Value {
    let problem = problem(generator);
    json!({"get": {
        "operationId": "GetMetrics",
        "summary": "Read metrics in the text format of Prometheus",
        "description": "Needs the `metrics` grant. The admin token gets every namespace, unless it names one.",
        "tags": ["metrics"],
        "security": [{"token": []}],
        "responses": {
            "200": {"description": "Done", "content": {"text/plain": {"schema": {"type": "string"}}}},
            "default": {"description": "Refused", "content": problem},
        },
    }})
}

fn operator(generator: &mut SchemaGenerator) -> [(String, Value); 3] {
    let problem = problem(generator);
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
                "default": {"description": "Refused", "content": problem},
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

/// What the upload and the calls for files carry in place of JSON.
fn files(paths: &mut Map<String, Value>) {
    let file = json!({"type": "string", "format": "binary"});
    let parameters = paths[UploadDocument::PATH]["post"]["parameters"].as_array().into_iter().flatten();
    let fields = parameters.filter(|parameter| parameter["in"] == "query");
    let fields = fields.filter_map(|field| Some((field["name"].as_str()?.to_owned(), field["schema"].clone())));
    let fields: Map<_, _> = fields.chain([("file".to_owned(), file.clone())]).collect();
    let form = json!({"type": "object", "properties": fields, "required": ["file"], "additionalProperties": false});
    paths[UploadDocument::PATH]["post"]["requestBody"] = json!({
        "required": true,
        "content": {"application/octet-stream": {"schema": file}, "multipart/form-data": {"schema": form}},
    });
    for (path, media_type, schema) in [
        (GetOriginal::PATH, "application/octet-stream", &file),
        (GetPdf::PATH, "application/pdf", &file),
        (GetText::PATH, "text/plain", &json!({"type": "string"})),
        (GetPage::PATH, "image/jpeg", &file),
    ] {
        let (responses, content) = (&mut paths[path]["get"]["responses"], json!({media_type: {"schema": schema}}));
        responses["200"] = json!({"description": "The whole file", "content": content});
        responses["206"] = json!({"description": "The part that `Range` names", "content": content});
        responses["304"] = json!({"description": "It is as `If-None-Match` says"});
    }
}
