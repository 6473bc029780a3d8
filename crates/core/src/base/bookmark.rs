//! A place in a list of which the caller may see only a part.

use std::{fmt, str::FromStr};

use anteroom_api::Id;
use sha2::{Digest, Sha256};

#[derive(Default)]
pub struct Bookmark {
    /// The last item that the caller was shown.
    pub shown: Option<Id>,
    /// The last one looked at, if that is a later one: a keyed hash of its id, and the id masked by a hash of that.
    sealed: Option<(u64, u64)>,
}

fn keyed_hash(key: &[u8; 16], purpose: &str, number: u64) -> u64 {
    let hash = Sha256::new().chain_update(key).chain_update(purpose).chain_update(number.to_le_bytes()).finalize();
    u64::from_le_bytes(hash[..8].try_into().expect("a hash is longer"))
}

impl Bookmark {
    pub fn new(shown: Option<Id>, passed: Id, key: &[u8; 16]) -> Self {
        let tag = (shown != Some(passed)).then(|| keyed_hash(key, "tag", passed.0));
        Self { shown, sealed: tag.map(|tag| (tag, passed.0 ^ keyed_hash(key, "mask", tag))) }
    }

    /// The id after which the list goes on. Under another key, what was passed over is merely looked at again.
    pub fn open(&self, key: &[u8; 16]) -> Option<Id> {
        let passed = self.sealed.and_then(|(tag, masked)| {
            Some(Id(masked ^ keyed_hash(key, "mask", tag))).filter(|id| keyed_hash(key, "tag", id.0) == tag)
        });
        passed.or(self.shown)
    }
}

impl fmt::Display for Bookmark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown.iter().try_for_each(|id| write!(f, "{id}"))?;
        self.sealed.iter().try_for_each(|(tag, masked)| write!(f, ".{tag:x}.{masked:x}"))
    }
}

impl FromStr for Bookmark {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let number = |digits| u64::from_str_radix(digits, 16).map_err(drop);
        let (shown, sealed) = match text.split('.').collect::<Vec<_>>()[..] {
            [shown] => (shown, None),
            [shown, tag, masked] => (shown, Some((number(tag)?, number(masked)?))),
            _ => return Err(()),
        };
        Ok(Self { shown: (!shown.is_empty()).then(|| shown.parse::<Id>()).transpose().map_err(drop)?, sealed })
    }
}
