//! Tests that walk the server's own route table, so that a new route is covered as soon as it has an example, and
//! fails them until then.

mod bad_input;
mod isolation;
mod schema;

use anteroom_testkit::routes::{Example, Objects, Route};

use crate::support::*;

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
