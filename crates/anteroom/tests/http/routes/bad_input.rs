//! Bad input in every part of every request gets a problem that names the cause, and changes nothing.

use super::{
    Example, Objects, Route,
    schema::{fields, has_fields, takes, takes_anything, takes_numbers},
    snapshot,
};
use crate::support::*;

const MAX_PAYLOAD: usize = 64 << 10;
const MAX_REQUEST: usize = 128 << 10;
const ABSURD_NUMBERS: [&str; 4] = ["1e30", "-1e30", "1e999", "-99999999999999999999"];

/// Runs `abuse` on each route, and checks after each that nothing changed, in memory or on disk.
fn on_every_route(abuse: impl Fn(&Route, &Example, &Client)) {
    let mut server = serve(&["--max-payload", &MAX_PAYLOAD.to_string(), "--max-request", &MAX_REQUEST.to_string()]);
    let routes = Route::all(&server);
    let (objects, admin) = Objects::make(&server, "tenant", "things");
    let before = snapshot(&admin, &routes, &objects);
    for route in &routes {
        abuse(route, &route.example(&objects), &admin);
        assert_eq!(snapshot(&admin, &routes, &objects), before, "after {}", route.name);
    }
    server.restart();
    let admin = server.admin().with_header("Anteroom-Namespace", "tenant");
    assert_eq!(snapshot(&admin, &routes, &objects), before, "after a restart");
    assert!(!server.log().contains("panicked"));
}

#[track_caller]
fn assert_names(reply: &Reply, status: u16, code: &str, field: &str) {
    let problem = reply.problem(status, code);
    assert_eq!(problem["field"].as_str().unwrap_or(""), field, "{reply}");
    assert!(reply.body.len() < 2000, "the problem echoes the request: {reply}");
}

fn with_parameter(example: &Example, name: &str, value: &str) -> Example {
    let mut example = example.clone();
    example.query.retain(|(other, _)| other != name);
    example.query.push((name.to_owned(), value.to_owned()));
    example
}

#[test]
fn malformed_bodies() {
    let bodies: [&[u8]; 9] =
        [b"{", b"{\"a", b"{} {}", b"{,}", b"{'a': 1}", b"a=1&b=2", b"NaN", b"\0\0\0", b"{\"\xff\xfe\": 1}"];
    on_every_route(|route, example, admin| {
        // Some routes require a field, whose absence may be met before the text that follows the object.
        let whole = |body: &[u8]| match body {
            b"{} {}" if !example.body.is_null() => format!("{} {{}}", example.body).into_bytes(),
            _ => body.to_vec(),
        };
        for body in bodies.iter().filter(|_| route.reads_json()) {
            let problem = example.send_body(admin, whole(body)).problem(400, "malformed");
            assert!(["JSON", "UTF-8"].iter().any(|cause| text(&problem["detail"]).contains(cause)), "{problem}");
        }
    });
}

#[test]
fn wrong_types() {
    on_every_route(|route, example, admin| {
        for field in route.body_schema().map(fields).unwrap_or_default() {
            let values =
                [("boolean", "true"), ("number", "1.5"), ("string", r#""7""#), ("array", "[[]]"), ("object", "{}")];
            for (_, value) in values.iter().filter(|(kind, _)| !takes(field.schema, kind)) {
                let reply = example.send_body(admin, field.set(&example.body, value));
                assert_names(&reply, 422, "invalid", &field.name());
            }
        }
    });
}

#[test]
fn unknown_fields_and_parameters() {
    on_every_route(|route, example, admin| {
        assert_names(&with_parameter(example, "surprise", "1").send(admin), 422, "unknown_field", "surprise");
        if route.body_schema().is_none() && route.reads_json() {
            assert_names(&example.send_body(admin, r#"{"surprise": 1}"#), 422, "unknown_field", "surprise");
        }
        for mut field in route.body_schema().map(fields).unwrap_or_default() {
            if has_fields(field.schema) {
                field.steps.push("surprise");
                let reply = example.send_body(admin, field.set(&example.body, "1"));
                assert_names(&reply, 422, "unknown_field", &field.name());
            }
        }
    });
}

#[test]
fn absurd_numbers() {
    on_every_route(|route, example, admin| {
        for field in route.body_schema().map(fields).unwrap_or_default() {
            for number in ABSURD_NUMBERS.iter().filter(|_| takes_numbers(field.schema) && !takes_anything(field.schema))
            {
                let reply = example.send_body(admin, field.set(&example.body, number));
                assert_names(&reply, 422, "invalid", &field.name());
            }
        }
        for (name, _) in route.parameters("query").into_iter().filter(|(_, schema)| takes_numbers(schema)) {
            let just_outside: &[_] = match name {
                "wait" => &["120.001", "4294967295"],
                "width" => &["15", "16385"],
                "revision" => &["1.5"],
                _ => &["0", "1001", "4294967295"],
            };
            for number in ABSURD_NUMBERS.iter().chain(&["-1", "NaN"]).chain(just_outside) {
                assert_names(&with_parameter(example, name, number).send(admin), 422, "invalid", name);
            }
        }
    });
}

#[test]
fn oversized_bodies_and_values() {
    on_every_route(|route, example, admin| {
        if route.reads_json() {
            example.send_body(admin, " ".repeat(MAX_REQUEST + 1)).problem(413, "too_large");
        }
        let huge = string_of(MAX_PAYLOAD + 1).to_string();
        for field in route.body_schema().map(fields).unwrap_or_default() {
            let send = |value: &str| example.send_body(admin, field.set(&example.body, value));
            if takes_anything(field.schema) {
                assert_names(&send(&huge), 413, "too_large", &field.name());
            } else if takes(field.schema, "string") && !field.steps.is_empty() && field.name() != "error" {
                // A worker's long error is cut short rather than refused, so that its failure still counts.
                let reply = send(&huge);
                assert!(matches!(reply.status, 413 | 422) && reply.body.len() < 2000, "{}: {reply}", field.name());
            }
        }
    });
}

#[test]
fn deep_nesting() {
    on_every_route(|route, example, admin| {
        for field in route.body_schema().map(fields).unwrap_or_default() {
            for depth in [129, 30_000] {
                let reply = example.send_body(admin, field.set(&example.body, &nested(depth)));
                let problem = reply.json();
                assert!(matches!(reply.status, 413 | 422), "{reply}");
                assert!(problem["field"].as_str().unwrap_or("").starts_with(&field.name()), "{reply}");
                if takes_anything(field.schema) && depth == 129 {
                    assert!(text(&problem["detail"]).contains("128"), "{reply}");
                }
            }
        }
    });
}

#[test]
fn bad_names_ids_and_parameter_values() {
    on_every_route(|route, example, admin| {
        let long = "x".repeat(201);
        for (name, _) in route.parameters("query") {
            for value in ["a%00b", "%0D%0A"] {
                assert_names(&with_parameter(example, name, value).send(admin), 422, "invalid", name);
            }
        }
        for (place, (name, _)) in example.path.iter().enumerate() {
            let send = |value: &str| {
                let mut example = example.clone();
                example.path[place].1 = value.to_owned();
                example.send(admin)
            };
            let (status, code) = if name == "id" { (404, "not_found") } else { (422, "invalid") };
            for value in ["a%00b", "a%0Ab", "a*b", "%2E%2E", &long] {
                assert_names(&send(value), status, code, name);
            }
            assert_names(&send("%FF"), 422, "invalid", name);
        }
    });
}
