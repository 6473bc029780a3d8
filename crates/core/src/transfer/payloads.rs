//! In JSON a payload stands where its record has a [`Blob`], so that a derive is all that a record needs.
//!
//! serde passes no context down to a field. So while one record is written or read its payloads lie here, and each of
//! its blobs is a place among them.

use std::cell::RefCell;

use anteroom_api::Json;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::log::Blob;

thread_local!(static AT_HAND: RefCell<Vec<Json>> = const { RefCell::new(Vec::new()) });

/// Returns the blob that stands for `payload` until [`take`].
pub fn lay_out(payload: Json) -> Blob {
    AT_HAND.with_borrow_mut(|payloads| {
        payloads.push(payload);
        Blob::stand_in(payloads.len() - 1)
    })
}

pub fn take() -> Vec<Json> {
    AT_HAND.take()
}

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        AT_HAND.with_borrow(|payloads| payloads.get(self.place()).serialize(serializer))
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Json::deserialize(deserializer).map(lay_out)
    }
}
