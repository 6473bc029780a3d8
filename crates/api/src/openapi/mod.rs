//! The OpenAPI document, derived from the calls.

mod by_hand;
mod plain_schemas;

use std::any::TypeId;

use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Map, Value, json};

use crate::{
    AllCalls, Call, Nothing, Success,
    call::{CallList, EachCall},
};

/// The OpenAPI 3.1 document of the whole API.
pub fn openapi() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.definitions_path = "/components/schemas".into();
        settings.meta_schema = None;
        settings.transforms.push(Box::new(RecursiveTransform(plain_schemas::simplify)));
    });
    let mut document = Document { generator: settings.into_generator(), paths: Map::new() };
    AllCalls::each(&mut document);
    by_hand::add(&mut document.paths, &mut document.generator);
    document.generator.definitions_mut().values_mut().for_each(bound_integers);
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Anteroom",
            "description": "One durable server for everything that has to wait.",
            "version": env!("CARGO_PKG_VERSION"),
            "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"},
        },
        "security": [{"token": []}],
        "paths": document.paths,
        "components": {
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "admin": {"type": "http", "scheme": "bearer", "description": "The server's own admin token"},
                "pass": {"type": "http", "scheme": "bearer", "description": "The `pass` of a ticket that is holding"},
            },
            "schemas": document.generator.take_definitions(true),
        },
    })
}

/// The generator gives 32-bit numbers only a `format`, which validators need not know.
fn bound_integers(schema: &mut Value) {
    for field in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut) {
        let (least, most) = match field["format"].as_str() {
            Some("int32") => (json!(i32::MIN), json!(i32::MAX)),
            Some("uint32") => (json!(0), json!(u32::MAX)),
            _ => continue,
        };
        let field = field.as_object_mut().expect("it has a format");
        field.entry("minimum").or_insert(least);
        field.entry("maximum").or_insert(most);
    }
}

struct Document {
    generator: SchemaGenerator,
    paths: Map<String, Value>,
}

impl EachCall for Document {
    fn call<C: Call>(&mut self) {
        let description = C::DOC.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        let mut operation = json!({
            "operationId": C::NAME,
            "summary": description.split(". ").next(),
            "description": description,
            "tags": [C::PATH.split('/').nth(2)],
            "parameters": self.parameters::<C>(),
            "responses": self.responses::<C>(),
        });
        if TypeId::of::<C::Body>() != TypeId::of::<Nothing>() {
            let schema = self.generator.subschema_for::<C::Body>();
            // Python's generator cannot leave out a body that is one item or an array.
            let required =
                matches!(C::SUCCESS, Success::Creates | Success::Issues) || crate::parse::body::<C::Body>(b"").is_err();
            operation["requestBody"] =
                json!({"required": required, "content": {"application/json": {"schema": schema}}});
        }
        self.paths.entry(C::PATH).or_insert(json!({}))[C::METHOD.as_str().to_lowercase()] = operation;
    }
}

impl Document {
    fn parameters<C: Call>(&mut self) -> Vec<Value> {
        let mut parameters = Vec::new();
        for (name, schema) in C::param_schemas(&mut self.generator) {
            parameters.push(json!({"name": name, "in": "path", "required": true, "schema": schema}));
        }
        let query = C::Query::json_schema(&mut self.generator).to_value();
        for (name, schema) in query["properties"].as_object().into_iter().flatten() {
            let required = query["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            parameters.push(json!({"name": name, "in": "query", "required": required, "schema": schema}));
        }
        let mut header = |name: &str, description: &str| {
            let schema = json!({"type": "string"});
            parameters.push(json!({"name": name, "in": "header", "description": description, "schema": schema}));
        };
        if C::SUCCESS == Success::Creates {
            header("Idempotency-Key", "For 10 minutes, a repeat with this key gets the same objects.");
        }
        header("Anteroom-Namespace", "The namespace in which the admin token acts, if not `default`.");
        parameters
    }

    fn responses<C: Call>(&mut self) -> Value {
        let problem = by_hand::problem(&mut self.generator);
        let answer = self.generator.subschema_for::<C::Answer>();
        let mut responses = json!({"default": {"description": "Refused", "content": problem}});
        let statuses: &[(&str, &str)] = match C::SUCCESS {
            Success::Answers => &[("200", "Done")],
            Success::Creates | Success::Sets => &[("201", "Created"), ("200", "Existed already")],
            Success::Issues => &[("201", "Created")],
            Success::Starts => &[("202", "Started")],
        };
        for (status, description) in statuses {
            responses[status] =
                json!({"description": description, "content": {"application/json": {"schema": answer}}});
        }
        responses
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reference_resolves_and_no_two_types_share_a_name() {
        let document = openapi();
        let schemas = document["components"]["schemas"].as_object().unwrap();
        for reference in document.to_string().split("#/components/schemas/").skip(1) {
            let name = reference.split('"').next().unwrap();
            assert!(schemas.contains_key(name), "{name} is not defined");
        }
        // The generator tells types of one name apart by a number, which would move as calls are added.
        let numbered: Vec<_> = schemas.keys().filter(|name| name.ends_with(|c: char| c.is_ascii_digit())).collect();
        assert!(numbered.is_empty(), "{numbered:?}");
    }

    #[test]
    fn path_parameters_are_declared_in_path_order() {
        struct Check;
        impl EachCall for Check {
            fn call<C: Call>(&mut self) {
                let in_path: Vec<_> = C::PATH.split(['{', '}']).skip(1).step_by(2).collect();
                let declared = C::param_schemas(&mut SchemaGenerator::default());
                assert_eq!(in_path, declared.iter().map(|(name, _)| *name).collect::<Vec<_>>(), "{}", C::NAME);
            }
        }
        AllCalls::each(&mut Check);
    }
}
