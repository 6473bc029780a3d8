//! Passwords, and the previews that they open. None of this is stored, so a restart asks for the password again.
//!
//! One who handles a document unlocks it for everybody. A mere reader unlocks it for their own token: to all others it
//! stays `failed`, and each of them must know the password too.

use std::collections::VecDeque;

use anteroom_api::{Id, Timestamp, documents::Password};

use crate::base::Caller;

/// How many tokens are remembered for one document. The earliest is then asked again.
const MOST_READERS: usize = 64;

#[derive(Default)]
pub struct Unlocking {
    /// For the present conversion alone.
    pub password: Option<Password>,
    /// The token that sent it, if the preview is to be for that token only.
    pub reader: Option<Id>,
    pub private: Option<Box<PrivatePreview>>,
}

pub struct PrivatePreview {
    pub pages: u32,
    pub format: String,
    pub made_at: Timestamp,
    /// The tokens that have sent the right password.
    readers: VecDeque<Id>,
}

impl Unlocking {
    /// Lets one more token read the preview, which has just been made with its password.
    pub fn admit(&mut self, reader: Id, pages: u32, format: String, made_at: Timestamp) {
        let mut readers = self.private.take().map(|earlier| earlier.readers).unwrap_or_default();
        readers.retain(|other| *other != reader);
        readers.truncate(MOST_READERS - 1);
        readers.push_front(reader);
        self.private = Some(Box::new(PrivatePreview { pages, format, made_at, readers }));
    }

    pub fn preview_for(&self, caller: &Caller) -> Option<&PrivatePreview> {
        self.private.as_deref().filter(|preview| caller.token.is_some_and(|token| preview.readers.contains(&token)))
    }
}
