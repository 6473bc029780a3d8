//! Rewrites derived schemas into the forms from which client generators make good types.

use schemars::Schema;
use serde_json::{Map, Value, json};

/// Changes one schema, and not those within it.
pub fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    // TypeScript's generator makes a field with a default a required one. Descriptions name the defaults.
    schema.shift_remove("default");
    flatten_words(schema);
    open_map(schema);
}

/// An enum with comments is derived as a choice between constants, and would become a union of many types.
fn flatten_words(schema: &mut Map<String, Value>) {
    let Some(Value::Array(choices)) = schema.get("oneOf") else { return };
    let (mut words, mut meanings) = (Vec::new(), String::new());
    for choice in choices {
        match (&choice["const"], &choice["enum"]) {
            (Value::String(word), _) => {
                words.push(json!(word));
                meanings.extend(choice["description"].as_str().map(|meaning| format!("\n- `{word}`: {meaning}")));
            }
            (_, Value::Array(plain)) if choice["type"] == "string" => words.extend(plain.iter().cloned()),
            _ => return,
        }
    }
    let lead = schema.get("description").and_then(Value::as_str).unwrap_or_default();
    let description = format!("{lead}\n{meanings}").trim().to_owned();
    schema.shift_remove("oneOf");
    schema.extend([("type", json!("string")), ("enum", json!(words)), ("description", json!(description))].map(entry));
}

/// Generators ignore `patternProperties`, and would make a map that takes no entry.
fn open_map(schema: &mut Map<String, Value>) {
    if let Some(Value::Object(patterns)) = schema.shift_remove("patternProperties") {
        let (pattern, values) = patterns.into_iter().next().expect("the keys of a map are of one type");
        schema.extend([("propertyNames", json!({"pattern": pattern})), ("additionalProperties", values)].map(entry));
    }
}

fn entry((key, value): (&str, Value)) -> (String, Value) {
    (key.to_owned(), value)
}
