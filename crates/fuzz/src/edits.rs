//! Whole exports, edited as a person with `jq` might. One that is accepted must stand everything that follows.
//!
//! Mutated text is hardly ever a record, so the input is read as a list of edits to a sample.

use std::sync::LazyLock;

use anteroom_api::Id;
use serde_json::{Value, json};

use crate::{
    namespace::{Log, Namespace, SAMPLES, lines},
    routine,
};

const EDIT_BYTES: usize = 6;
const MAX_EDITS: usize = 4;

static PARSED: LazyLock<[Vec<Value>; 2]> =
    LazyLock::new(|| SAMPLES.map(|sample| lines(sample).map(|line| serde_json::from_str(line).unwrap()).collect()));

pub fn seeds() -> Vec<Vec<u8>> {
    (0..32_u64).map(|number| number.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_be_bytes()[..=EDIT_BYTES].to_vec()).collect()
}

pub fn run(input: &[u8]) {
    let Some((sample, edits)) = input.split_first() else { return };
    let mut export = PARSED[usize::from(sample % 8 == 7)].clone();
    edits.as_chunks().0.iter().take(MAX_EDITS).for_each(|choices| edit(&mut export, *choices));
    let text: Vec<_> = export.iter().map(Value::to_string).collect();
    if let Ok(namespace) = Log::import(text.iter().map(String::as_str)).and_then(Namespace::open) {
        routine::run(namespace);
    }
}

fn pick<T>(items: &[T], choice: usize) -> Option<&T> {
    items.get(choice % items.len().max(1))
}

/// The JSON pointers to everything within a value.
fn places(value: &Value, at: &str) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(name, field)| (format!("{at}/{name}"), field)).collect(),
        // The bytes of a hash are all alike.
        Value::Array(items) => (0..4).zip(items).map(|(place, item)| (format!("{at}/{place}"), item)).collect(),
        _ => Vec::new(),
    };
    inner.into_iter().flat_map(|(at, value)| places(value, &at).into_iter().chain([at])).collect()
}

fn edit(export: &mut Vec<Value>, choices: [u8; EDIT_BYTES]) {
    let [table, line, place, kind, other, variant] = choices.map(usize::from);
    // By table first, since there are many jobs and few of most other kinds.
    let mut tables: Vec<_> = export.iter().map(|line| line["table"].clone()).collect();
    tables.dedup();
    let Some(table) = pick(&tables, table) else { return };
    let alike: Vec<_> = (0..export.len()).filter(|line| export[*line]["table"] == *table).collect();
    let (line, donor) = (alike[line % alike.len()], export[alike[other % alike.len()]].clone());
    let is_copied = kind % 8 < 2;
    let Some(place) = pick(&places(if is_copied { &donor } else { &export[line] }, ""), place).cloned() else { return };
    let (parent, name) = place.rsplit_once('/').unwrap();
    let new = match kind % 8 {
        0 | 1 => donor.pointer(&place).cloned(),
        2 => None,
        3 => Some(export[variant % export.len()]["id"].clone()),
        4 if variant % 2 == 0 => return drop(export.remove(line)),
        4 => {
            let (mut twin, id) = (export[line].clone(), serde_json::from_value::<Id>(export[line]["id"].clone()));
            twin["id"] = json!(id.ok().map(|id| Id(id.0.saturating_sub(variant as u64))));
            return export.insert(line, twin);
        }
        _ => export[line].pointer(&place).map(|old| extreme(old, variant)),
    };
    match (export[line].pointer_mut(parent), new) {
        (Some(Value::Object(fields)), Some(new)) => drop(fields.insert(name.to_owned(), new)),
        (Some(Value::Object(fields)), None) => drop(fields.shift_remove(name)),
        (Some(Value::Array(items)), new) => {
            let place = name.parse::<usize>().unwrap().min(items.len());
            items.splice(place..(place + 1).min(items.len()), new);
        }
        _ => {}
    }
}

/// A value at the edge of those that might stand in place of `old`.
fn extreme(old: &Value, choice: usize) -> Value {
    let choices = match old {
        Value::Bool(old) => json!([!old]),
        Value::Number(_) => {
            json!([
                0,
                1,
                2,
                3,
                -1,
                11,
                255,
                65_535,
                u32::MAX,
                1_i64 << 49,
                -(1_i64 << 49),
                i64::MIN,
                i64::MAX,
                u64::MAX
            ])
        }
        Value::String(old) if old.ends_with('Z') => {
            json!(["0001-01-01T00:00Z", "1970-01-01T00:00Z", "9999-12-30T22:00Z"])
        }
        Value::String(old) if old.parse::<Id>().is_ok() => json!(["00000000000", "y0000000000", "zzzzzzzzzzz"]),
        Value::String(old) if old.starts_with(char::is_numeric) => json!(["0s", "1ms", "10ms", "36525d"]),
        Value::Array(items) => json!([[], ([&items[..], &items[..]].concat())]),
        _ => json!([null, {}, "", "a\nb", "scheduled", "ready", "running", "done", "queued", "acked", "waiting"]),
    };
    pick(choices.as_array().unwrap(), choice).unwrap().clone()
}
