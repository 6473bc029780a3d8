//! One thing or several, in requests that create and in their answers.

use std::{borrow::Cow, fmt, marker::PhantomData};

use minicbor::{Decode, Encode};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, value::MapAccessDeserializer, value::SeqAccessDeserializer, value::StrDeserializer},
};

use crate::Problem;

/// The most items in any list of a request.
pub const MAX_BATCH: usize = 1000;

/// One item, or an array of them. An answer has the form of its request.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch<T> {
    pub items: Vec<T>,
    is_array: bool,
}

impl<T> Batch<T> {
    pub fn one(item: T) -> Self {
        Self { items: vec![item], is_array: false }
    }

    pub fn many(items: Vec<T>) -> Self {
        Self { items, is_array: true }
    }

    pub fn is_array(&self) -> bool {
        self.is_array
    }

    /// Other items, in the form of this batch.
    pub fn answer<U>(&self, items: Vec<U>) -> Batch<U> {
        Batch { items, is_array: self.is_array }
    }

    /// Checks each item, and names a bad one by its place.
    pub fn check(&self, mut check: impl FnMut(&T) -> Result<(), Problem>) -> Result<(), Problem> {
        self.items.iter().enumerate().try_for_each(|(place, item)| {
            check(item).map_err(|problem| if self.is_array { problem.at(&format!("[{place}]")) } else { problem })
        })
    }
}

impl<T: Serialize> Serialize for Batch<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.items[..] {
            [item] if !self.is_array => item.serialize(serializer),
            items => items.serialize(serializer),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Batch<T> {
    // Written out because raw JSON values cannot be read through `untagged`.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany(PhantomData))
    }
}

struct OneOrMany<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for OneOrMany<T> {
    type Value = Batch<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("one item or an array of them")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Batch<T>, E> {
        T::deserialize(StrDeserializer::new(text)).map(Batch::one)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, fields: A) -> Result<Batch<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(fields)).map(Batch::one)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Batch<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Batch::many)
    }
}

impl<T: JsonSchema> JsonSchema for Batch<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("{}Batch", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        json_schema!({"anyOf": [item, {"type": "array", "items": item, "maxItems": MAX_BATCH}]})
    }
}

/// What to do when a `key` is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum OnConflict {
    /// Answer with the one that exists.
    #[default]
    #[n(0)]
    Keep,
    /// End the one that exists, and make a new one.
    #[n(1)]
    Replace,
}
