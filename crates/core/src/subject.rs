//! Subjects: the things that records belong to.
//!
//! After any change of its records, and whenever its alarm rings, a subject is tended: it does what has become
//! possible, wakes its waiters and says when it is next due. So no rule has to remember that a line must move.

use anteroom_api::{Id, Name};

use crate::{base::Step, mailboxes, pools, queues, schedules, state::State, tokens};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Token(Id),
    Queue(Id),
    Mailbox(Name),
    Pool(Id),
    EndedSchedules,
}

impl Subject {
    /// `rung` says that the subject's alarm rang. Only then is there time for work in bulk, such as trimming.
    pub fn tend(&self, rung: bool, state: &mut State, step: &mut Step) {
        step.tending(self, |step| {
            let alarms = match self {
                Self::Token(id) => tokens::tend(state, *id, rung, step),
                Self::Queue(id) => queues::tend(state, *id, rung, step),
                Self::Mailbox(name) => mailboxes::tend(state, name, rung, step),
                Self::Pool(id) => pools::tend(state, *id, rung, step),
                Self::EndedSchedules => schedules::tend(state, rung, step),
            };
            step.deadlines.arm(self, alarms);
        });
    }
}
