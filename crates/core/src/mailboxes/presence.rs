//! A mailbox's reader: which one is the newest, and whether it is online.
//!
//! Only coming online and going offline are stored, so a poll costs no write, and a restart raises no event.

use anteroom_api::{Code, Id, Name, Problem, Timestamp, mailboxes::PresenceEvent};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::settings::{self, Settings};
use crate::{
    base::{Clock, EndTime, Map, Record, Result, Steady, Step},
    state::State,
    subject::Subject,
    targets,
};

#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Presence {
    #[n(0)]
    mailbox: Name,
    /// When the reader was last seen, once it counts as offline.
    #[n(1)]
    left_at: Option<EndTime>,
    /// The newest reader. Readers are numbered from the sequence of ids.
    #[cbor(skip)]
    #[serde(skip)]
    reader: Id,
    /// When its last request ended, unless one is open.
    #[cbor(skip)]
    #[serde(skip)]
    idle_since: Option<EndTime>,
    /// When to look next whether it has gone offline. Left to ring too early, since moving it with each poll costs more.
    #[cbor(skip)]
    #[serde(skip)]
    check_at: Steady,
}

impl Presence {
    pub fn is_online(&self) -> bool {
        self.left_at.is_none()
    }

    pub fn last_seen(&self, clock: &Clock) -> Timestamp {
        self.left_at.or(self.idle_since).map_or(clock.wall(), |at| at.wall)
    }
}

impl Record for Presence {
    type Index = Map<Name, Id>;

    fn file(&self, id: Id, by_mailbox: &mut Self::Index, member: bool) {
        if member {
            by_mailbox.insert(self.mailbox.clone(), id)
        } else {
            by_mailbox.remove(&self.mailbox)
        };
    }

    fn subject(&self, _: Id) -> Option<Subject> {
        Some(Subject::Mailbox(self.mailbox.clone()))
    }

    /// A restart gives every reader one fresh period in which to come back.
    fn revive(&mut self, clock: &Clock) {
        self.idle_since = Some(EndTime::now(clock));
    }
}

pub fn of(state: &State, mailbox: &Name) -> Option<Id> {
    state.presences.index().get(mailbox).copied()
}

/// Refuses a reader that would need new memory on a full server, and has nothing to finish.
pub fn admit(state: &State, mailbox: &Name, step: &Step) -> Result<()> {
    let is_new = || of(state, mailbox).is_none() && state.messages.index().depth(mailbox) == 0;
    if step.room.memory_full && is_new() { step.admit() } else { Ok(()) }
}

/// Refuses a reader after which a newer one has come, even if that has left again.
pub fn require_newest(state: &State, mailbox: &Name, reader: Id) -> Result<()> {
    if of(state, mailbox).is_some_and(|id| state.presences[id].reader > reader) {
        return Err(Problem::new(Code::Superseded, "a newer reader took over; a mailbox has one reader at a time"));
    }
    Ok(())
}

/// A request of the newest reader begins.
pub fn enter(state: &mut State, mailbox: &Name, reader: Id, step: &mut Step) {
    let connect =
        |presence: &mut Presence| (presence.left_at, presence.reader, presence.idle_since) = (None, reader, None);
    match of(state, mailbox) {
        Some(id) if state.presences[id].is_online() => return state.presences.update_unsaved(id, step, connect),
        Some(id) => state.presences.update(id, step, connect),
        None => {
            state.presences.insert(
                Presence {
                    mailbox: mailbox.clone(),
                    left_at: None,
                    reader,
                    idle_since: None,
                    check_at: Steady::default(),
                },
                step,
            );
        }
    }
    announce(state, mailbox, true, step.clock.wall(), step);
}

pub fn leave(state: &mut State, mailbox: &Name, reader: Id, step: &mut Step) {
    if let Some(id) = of(state, mailbox).filter(|id| state.presences[*id].reader == reader) {
        let now = EndTime::now(&step.clock);
        state.presences.update_unsaved(id, step, |presence| presence.idle_since = Some(now));
    }
}

/// Marks a silent reader as offline, and later forgets it. Returns when the next of these is due.
pub fn tend(state: &mut State, mailbox: &Name, settings: &Settings, step: &mut Step) -> Option<Steady> {
    let id = of(state, mailbox)?;
    let presence = &state.presences[id];
    let early = Some(presence.check_at).filter(|at| *at > step.now());
    let Some(seen) = presence.left_at.or(presence.idle_since) else { return early };
    let offline_at = seen.steady() + settings.offline_after;
    if presence.is_online() {
        let offline_at = offline_at.max(step.stalls.excuse(settings.offline_after, step.now()).unwrap_or(offline_at));
        if offline_at > step.now() {
            return early.filter(|at| *at <= offline_at).or_else(|| {
                state.presences.update_unsaved(id, step, |presence| presence.check_at = offline_at);
                Some(offline_at)
            });
        }
        state.presences.update(id, step, |presence| presence.left_at = Some(seen));
        announce(state, mailbox, false, seen.wall, step);
    }
    let forget_at = offline_at + settings.keep_done;
    if forget_at > step.now() {
        return Some(forget_at);
    }
    state.presences.remove(id, step);
    None
}

fn announce(state: &mut State, mailbox: &Name, online: bool, last_seen: Timestamp, step: &mut Step) {
    if let Some(target) = settings::of(state, mailbox).notify {
        let r#type = if online { "mailbox.online" } else { "mailbox.offline" };
        targets::notify(
            state,
            &target,
            r#type.into(),
            PresenceEvent { mailbox: mailbox.clone(), online, last_seen },
            step,
        );
    }
}
