//! Just enough JSON Schema to find the fields of a request and their types.

use crate::support::*;

fn alternatives(schema: &Value) -> Vec<&Value> {
    match schema.get("anyOf").or(schema.get("oneOf")) {
        Some(choices) => items(choices).iter().flat_map(alternatives).collect(),
        None => vec![schema],
    }
}

/// Whether `schema` takes values of this JSON type.
pub fn takes(schema: &Value, kind: &str) -> bool {
    alternatives(schema).iter().any(|choice| match &choice["type"] {
        Value::Null => true,
        Value::Array(kinds) => kinds.contains(&json!(kind)),
        only => only == kind,
    })
}

pub fn takes_anything(schema: &Value) -> bool {
    takes(schema, "boolean") && takes(schema, "array")
}

pub fn takes_numbers(schema: &Value) -> bool {
    takes(schema, "integer") || takes(schema, "number")
}

/// Whether `schema` takes an object with a fixed set of fields.
pub fn has_fields(schema: &Value) -> bool {
    alternatives(schema).iter().any(|choice| choice.get("properties").is_some())
}

/// A place in a body. A list stands for its first item, as `0`.
pub struct Field<'a> {
    pub steps: Vec<&'a str>,
    pub schema: &'a Value,
}

impl Field<'_> {
    /// As a problem names it, such as `then[0].payload`.
    pub fn name(&self) -> String {
        self.steps.join(".").replace(".0", "[0]")
    }

    /// `body` with the text `value` in this place.
    pub fn set(&self, body: &Value, value: &str) -> String {
        let mut body = body.clone();
        let place = self.steps.iter().fold(&mut body, |place, step| match *step {
            "0" if place.get(0).is_some() => &mut place[0],
            "0" => {
                *place = json!([null]);
                &mut place[0]
            }
            name => &mut place[name],
        });
        *place = json!("the place");
        body.to_string().replace(r#""the place""#, value)
    }
}

/// The body itself and every place in it. Of a batch, only the single form is followed.
pub fn fields(body: &Value) -> Vec<Field<'_>> {
    let mut found = vec![Field { steps: Vec::new(), schema: body }];
    let mut next = 0;
    while let Some(Field { steps, schema }) = found.get(next) {
        let (steps, schema) = (steps.clone(), *schema);
        for choice in alternatives(schema) {
            let named = choice["properties"].as_object().into_iter().flatten().map(|(name, field)| (&**name, field));
            let listed = choice.get("items").filter(|_| !has_fields(schema)).map(|item| ("0", item));
            found.extend(
                named.chain(listed).map(|(step, schema)| Field { steps: [&steps[..], &[step]].concat(), schema }),
            );
        }
        next += 1;
    }
    found
}
