//! The server's own route table, with a valid request for each route. Tests and benchmarks walk it.

mod examples;
mod objects;

pub use examples::Example;
pub use objects::{CONTENT, OWNER, Objects};
use serde_json::Value;

use crate::{Client, Server, items, text};

/// One operation of the OpenAPI document.
pub struct Route {
    pub name: String,
    pub method: String,
    /// With its parameters as `{name}`.
    pub path: String,
    pub operation: Value,
}

impl Route {
    /// Those that have an example.
    pub fn all(server: &Server) -> Vec<Self> {
        Self::every(&server.anonymous()).into_iter().filter(Self::has_example).collect()
    }

    pub fn every(client: &Client) -> Vec<Self> {
        let document = client.get("/openapi.json").expect(200);
        let mut routes = Vec::new();
        for (path, methods) in document["paths"].as_object().unwrap() {
            for (method, operation) in methods.as_object().unwrap() {
                let (name, operation) = (text(&operation["operationId"]).to_owned(), inline(operation, &document));
                routes.push(Self { name, method: method.to_uppercase(), path: path.clone(), operation });
            }
        }
        assert!(!routes.is_empty());
        routes
    }

    /// One that takes something other than a token has tests of its own, as has the one that any token opens.
    pub fn has_example(&self) -> bool {
        self.operation.get("security").is_none() && self.path != "/v1/me"
    }

    /// The names and schemas of its parameters in `path` or `query`.
    pub fn parameters(&self, place: &str) -> Vec<(&str, &Value)> {
        let there =
            self.operation.get("parameters").into_iter().flat_map(items).filter(|parameter| parameter["in"] == place);
        there.map(|parameter| (text(&parameter["name"]), &parameter["schema"])).collect()
    }

    pub fn body_schema(&self) -> Option<&Value> {
        self.operation.pointer("/requestBody/content/application~1json/schema")
    }

    pub fn example(&self, objects: &Objects) -> Example {
        examples::of(self, objects)
    }

    /// Whether the example's document would have to be converted first.
    pub fn needs_conversion(&self) -> bool {
        ["GetPdf", "GetText", "GetPageSizes", "GetPage", "GetPageText", "RetryDocument"].contains(&&*self.name)
    }

    /// Whether its body is JSON, or must be empty.
    pub fn reads_json(&self) -> bool {
        self.method != "GET" && self.name != "UploadDocument"
    }

    /// Whether it is outside every namespace, and so for the admin token alone.
    pub fn is_servers_own(&self) -> bool {
        self.path.starts_with("/v1/namespaces") || self.path == "/v1/nodes"
    }

    /// Whether it lists whatever the caller may see, and names no object.
    pub fn lists_all(&self) -> bool {
        self.method == "GET" && !self.path.contains('{') && self.name != "ListMessages"
    }
}

/// `value` with each reference replaced by what it names in `document`.
fn inline(value: &Value, document: &Value) -> Value {
    match value {
        Value::Object(fields) => match fields.get("$ref") {
            Some(reference) => inline(document.pointer(&text(reference)[1..]).unwrap(), document),
            None => fields.iter().map(|(name, field)| (name.clone(), inline(field, document))).collect(),
        },
        Value::Array(list) => list.iter().map(|item| inline(item, document)).collect(),
        other => other.clone(),
    }
}
