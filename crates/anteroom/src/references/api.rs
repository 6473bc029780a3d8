//! Every route and type, from the OpenAPI document.

use indexmap::IndexMap;
use serde_json::Value;

use super::table;

const INTRODUCTION: &str = "# API reference

The same as `/openapi.json`. [The HTTP API](api.md) has what all calls share: a refusal is a [Problem](#problem), and
a call that creates something takes `Idempotency-Key`. Names in bold are always there, or must be given.
";

pub fn page(document: &Value) -> String {
    let mut groups = IndexMap::<&str, String>::new();
    for (path, methods) in entries(&document["paths"]) {
        for (method, operation) in entries(methods) {
            let group = groups.entry(text(&operation["tags"][0])).or_default();
            *group += &route(&format!("{} {path}", method.to_uppercase()), operation);
        }
    }
    let mut schemas: Vec<_> = entries(&document["components"]["schemas"]).collect();
    schemas.sort_by_key(|(name, _)| *name);
    let routes: String = groups.iter().map(|(name, routes)| format!("\n## Calls: {name}\n{routes}")).collect();
    let types: String = schemas.into_iter().map(|(name, schema)| definition(name, schema)).collect();
    format!("{INTRODUCTION}{routes}\n## Types\n{types}")
}

fn route(title: &str, operation: &Value) -> String {
    let mut parts = vec![text(&operation["description"]).to_owned()];
    if let Some(body) = operation.get("requestBody") {
        parts.push(format!("Takes {}.", content(body)));
    }
    let mut answers = IndexMap::<String, Vec<&str>>::new();
    for (status, answer) in entries(&operation["responses"]).filter(|(status, _)| status.starts_with('2')) {
        answers.entry(content(answer)).or_default().push(status);
    }
    parts.extend(answers.iter().map(|(what, statuses)| format!("Answers {} with {what}.", statuses.join(" or "))));
    let query = list(&operation["parameters"]).filter(|parameter| parameter["in"] == "query");
    let rows = query.map(|given| field(text(&given["name"]), given["required"] == true, &given["schema"]));
    format!("\n### {title}\n\n{}\n{}", parts.join("\n"), table(["Parameter", "Type", "Meaning"], rows))
}

fn content(carrier: &Value) -> String {
    let forms = entries(&carrier["content"]).map(|(media_type, content)| match media_type.as_str() {
        "application/json" => kind(&content["schema"]),
        other => format!("`{other}`"),
    });
    Some(forms.collect::<Vec<_>>().join(" or ")).filter(|forms| !forms.is_empty()).unwrap_or("nothing".to_owned())
}

fn definition(name: &str, schema: &Value) -> String {
    let is_required = |name: &str| list(&schema["required"]).any(|required| required == name);
    let fields = entries(&schema["properties"]).map(|(name, schema)| field(name, is_required(name), schema));
    let form = schema.get("properties").is_none().then(|| format!("\nType: {}.\n", kind(schema)));
    let meaning = schema.get("description").map(|meaning| format!("\n{}\n", text(meaning)));
    let (form, meaning) = (form.unwrap_or_default(), meaning.unwrap_or_default());
    format!("\n### {name}\n{form}{meaning}{}", table(["Field", "Type", "Meaning"], fields))
}

fn field(name: &str, is_required: bool, schema: &Value) -> [String; 3] {
    let name = if is_required { format!("**`{name}`**") } else { format!("`{name}`") };
    [name, kind(schema), text(&schema["description"]).to_owned()]
}

/// A schema in a few words. Null is left out, since nearly everything may be null.
fn kind(schema: &Value) -> String {
    if let Some(name) = text(&schema["$ref"]).strip_prefix("#/components/schemas/") {
        return format!("[{name}](#{})", name.to_lowercase());
    }
    if let Some(choices) = schema.get("anyOf").or(schema.get("oneOf")) {
        return list(choices).filter(|choice| choice["type"] != "null").map(kind).collect::<Vec<_>>().join(" or ");
    }
    if let Some(words) = schema.get("enum") {
        return list(words).map(|word| format!("`{}`", text(word))).collect::<Vec<_>>().join(", ");
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("array") => format!("array of {}", kind(&schema["items"])),
        Some("object") if schema["additionalProperties"].is_object() => {
            format!("map of {}", kind(&schema["additionalProperties"]))
        }
        plain => plain.unwrap_or("any JSON").to_owned(),
    }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn list(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
