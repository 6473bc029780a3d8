//! Tests that walk the server's own route table, so that a new route is covered as soon as it has an example, and
//! fails them until then.

mod bad_input;
mod examples;
mod isolation;
mod objects;
mod schema;

use examples::Example;
use objects::Objects;

use crate::support::*;

/// One operation of the OpenAPI document.
struct Route {
    name: String,
    method: String,
    /// With its parameters as `{name}`.
    path: String,
    operation: Value,
}

impl Route {
    fn all(server: &Server) -> Vec<Self> {
        let document = server.anonymous().get("/openapi.json").expect(200);
        let mut routes = Vec::new();
        for (path, methods) in document["paths"].as_object().unwrap() {
            for (method, operation) in methods.as_object().unwrap() {
                // One that takes something other than a token has tests of its own, as has the one that any token opens.
                if operation.get("security").is_some() || path == "/v1/me" {
                    continue;
                }
                let (name, operation) =
                    (text(&operation["operationId"]).to_owned(), schema::inline(operation, &document));
                routes.push(Self { name, method: method.to_uppercase(), path: path.clone(), operation });
            }
        }
        assert!(!routes.is_empty());
        routes
    }

    /// The names and schemas of its parameters in `path` or `query`.
    fn parameters(&self, place: &str) -> Vec<(&str, &Value)> {
        let there = items(&self.operation["parameters"]).iter().filter(|parameter| parameter["in"] == place);
        there.map(|parameter| (text(&parameter["name"]), &parameter["schema"])).collect()
    }

    fn body_schema(&self) -> Option<&Value> {
        self.operation.pointer("/requestBody/content/application~1json/schema")
    }

    fn example(&self, objects: &Objects) -> Example {
        examples::of(self, objects)
    }

    /// Whether the example's document would have to be converted first.
    fn needs_conversion(&self) -> bool {
        ["GetPdf", "GetText", "GetPageSizes", "GetPage", "GetPageText", "RetryDocument"].contains(&&*self.name)
    }

    /// Whether its body is JSON, or must be empty.
    fn reads_json(&self) -> bool {
        self.method != "GET" && self.name != "UploadDocument"
    }

    /// Whether it is outside every namespace, and so for the admin token alone.
    fn is_servers_own(&self) -> bool {
        self.path.starts_with("/v1/namespaces") || self.path == "/v1/nodes"
    }

    /// Whether it lists whatever the caller may see, and names no object.
    fn lists_all(&self) -> bool {
        self.method == "GET" && !self.path.contains('{') && self.name != "ListMessages"
    }
}

/// All that can be read of `objects` and around them, to show that a request changed nothing.
fn snapshot(admin: &Client, routes: &[Route], objects: &Objects) -> Vec<(String, Value)> {
    // Reading a mailbox delivers its messages.
    let reads = routes.iter().filter(|route| route.method == "GET" && route.name != "ReadMessages");
    // These count what has happened since the start, up to the present moment.
    let reads = reads.filter(|route| !["GetOverview", "GetSamples", "GetUsage", "ListNodes"].contains(&&*route.name));
    let reads = reads.filter(|route| !route.needs_conversion() && route.name != "GetOriginal");
    let read = |route: &Route| {
        let mut answer = route.example(objects).send(admin).expect(200);
        // These follow the clock, or what happens in other namespaces.
        answer.as_object_mut().unwrap().remove("estimated_start");
        answer.as_object_mut().unwrap().remove("waiting_for");
        for item in answer.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten() {
            item.as_object_mut().unwrap().remove("waiting_for");
        }
        if route.name == "GetMailbox" {
            answer["last_seen"].take();
        } else if route.name == "ListMailboxes" {
            answer = json!(["name", "depth", "online"].map(|field| column(items(&answer["items"]), field)));
        }
        if route.name == "GetNamespace" {
            answer["owner"].take();
        } else if route.name == "ListNamespaces" {
            answer = column(items(&answer["items"]), "name");
        }
        (route.name.clone(), answer)
    };
    reads.map(read).collect()
}
