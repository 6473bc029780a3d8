//! Idempotency keys. A receipt remembers which records a request made, never what it answered.

use anteroom_api::{Code, Duration, Id, Problem};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    base::{Due, Kind, Ran, Record, Result, Sorted, Steady, Step, fit},
    state::State,
    tokens::Credential,
};

const KEPT_FOR: Duration = Duration::minutes(10);

type Hash = [u8; 16];

/// An idempotency key with the request that it came with, both hashed.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize, Deserialize)]
pub struct IdempotencyKey {
    #[cbor(n(0), with = "minicbor::bytes")]
    key: Hash,
    #[cbor(n(1), with = "minicbor::bytes")]
    request: Hash,
}

impl IdempotencyKey {
    /// Each token has keys of its own. The query is no part of the request, since a repeat may wait differently.
    pub fn new(credential: &Credential, key: &str, path: &str, body: &[u8]) -> Self {
        let hash = |head: &[u8], rest: &[u8]| {
            let digest = Sha256::new().chain_update((head.len() as u64).to_le_bytes()).chain_update(head);
            digest.chain_update(rest).finalize()[..16].try_into().expect("a digest is longer than a hash")
        };
        let token = credential.token().unwrap_or_default();
        Self { key: hash(&token.0.to_le_bytes(), key.as_bytes()), request: hash(path.as_bytes(), body) }
    }
}

#[derive(Debug, Encode, Decode, Serialize, Deserialize)]
pub struct Receipt {
    #[n(0)]
    key: IdempotencyKey,
    #[n(1)]
    kind: Kind,
    #[n(2)]
    ids: Vec<Id>,
    #[n(3)]
    created: bool,
    #[n(4)]
    expires_at: Steady,
}

impl Record for Receipt {
    type Index = Sorted<Hash, Id>;

    fn file(&self, id: Id, by_key: &mut Self::Index, member: bool) {
        by_key.put(self.key.key, member.then_some(id));
    }

    fn deadline(&self) -> Option<Due> {
        Some(Due::Steady(self.expires_at))
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        let receipt = state.receipts.remove(id, step).expect("a deadline has its record");
        state.pin(receipt.kind, &receipt.ids, false, step);
    }

    fn weight(&self) -> usize {
        80 + 20 * self.ids.len()
    }
}

/// What the request with this key did the first time, if this is a repeat.
pub fn recall(state: &State, key: &IdempotencyKey) -> Result<Option<Ran>> {
    let Some(receipt) = state.receipts.index().get(&key.key).map(|id| &state.receipts[*id]) else { return Ok(None) };
    if receipt.key.request != key.request {
        let detail = "this key came with another path or body in the last 10 minutes: use a new key for a new request";
        return Err(Problem::new(Code::IdempotencyMismatch, detail).at("Idempotency-Key"));
    }
    Ok(Some(Ran::of(receipt.ids.clone(), receipt.created)))
}

pub fn remember(state: &mut State, key: IdempotencyKey, kind: Kind, ran: &Ran, step: &mut Step) {
    let expires_at = step.now() + KEPT_FOR;
    state.receipts.insert(Receipt { key, kind, ids: ran.ids.clone(), created: ran.created, expires_at }, step);
    state.pin(kind, &ran.ids, true, step);
}

pub fn check_fit(state: &State) -> Result<(), String> {
    fit::each(&state.receipts, |_, receipt| fit::holds(State::KINDS.contains(&receipt.kind), "its `kind` is unknown"))
}

/// Pins the records that receipts name, after a load.
pub fn pin_all(state: &mut State, step: &mut Step) {
    for id in state.receipts.ids_after(None).collect::<Vec<_>>() {
        let (kind, ids) = (state.receipts[id].kind, state.receipts[id].ids.clone());
        state.pin(kind, &ids, true, step);
    }
}
