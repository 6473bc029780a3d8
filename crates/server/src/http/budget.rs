//! A bound on the memory of large requests or answers, of which no token can take all.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use anteroom_api::Id;
use anteroom_core::Credential;
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// An answer with up to this much payload costs little more than its connection does.
pub const SMALL_BYTES: usize = 32 << 10;

/// Semaphores count KiB.
pub struct Budget {
    all: Arc<Semaphore>,
    share_kib: usize,
    /// `None` is the admin token. A share lives as long as some of it is taken.
    shares: Mutex<HashMap<Option<Id>, Weak<Semaphore>>>,
}

/// A part of a budget, which goes back when this is dropped.
pub struct Room {
    _permits: [OwnedSemaphorePermit; 2],
    bytes: usize,
}

impl Budget {
    pub fn new(share_bytes: usize, shares: usize) -> Self {
        let share_kib = share_bytes.div_ceil(1024);
        Self { all: Arc::new(Semaphore::new(share_kib * shares)), share_kib, shares: Mutex::default() }
    }

    pub fn try_take(&self, credential: &Credential, bytes: usize) -> Option<Room> {
        let own = self.share(credential).try_acquire_many_owned(self.kib(bytes)).ok()?;
        Some(Room { bytes, _permits: [own, Arc::clone(&self.all).try_acquire_many_owned(self.kib(bytes)).ok()?] })
    }

    /// A token waits for its own share first, so that those behind it in the common line are not held up.
    pub async fn take(&self, credential: &Credential, bytes: usize) -> Room {
        let own = self.share(credential).acquire_many_owned(self.kib(bytes)).await;
        let common = Arc::clone(&self.all).acquire_many_owned(self.kib(bytes)).await;
        Room { bytes, _permits: [own, common].map(|permit| permit.expect("budgets are never closed")) }
    }

    /// What is larger than a share takes all of it.
    fn kib(&self, bytes: usize) -> u32 {
        bytes.div_ceil(1024).min(self.share_kib) as u32
    }

    fn share(&self, credential: &Credential) -> Arc<Semaphore> {
        let token = credential.token();
        let mut shares = self.shares.lock();
        shares.get(&token).and_then(Weak::upgrade).unwrap_or_else(|| {
            if shares.len() == shares.capacity() {
                shares.retain(|_, share| share.strong_count() > 0);
            }
            let share = Arc::new(Semaphore::new(self.share_kib));
            shares.insert(token, Arc::downgrade(&share));
            share
        })
    }
}

/// Where to write an answer, with space for its payloads: growing would copy them.
pub fn buffer(room: Option<&Room>) -> Vec<u8> {
    Vec::with_capacity(1024 + room.map_or(0, |room| room.bytes))
}

/// Bytes that keep their room until the last of them has been written.
pub fn within(bytes: Vec<u8>, room: Option<Room>) -> Bytes {
    struct Counted {
        bytes: Vec<u8>,
        _room: Room,
    }

    impl AsRef<[u8]> for Counted {
        fn as_ref(&self) -> &[u8] {
            &self.bytes
        }
    }

    match room {
        Some(_room) => Bytes::from_owner(Counted { bytes, _room }),
        None => bytes.into(),
    }
}
