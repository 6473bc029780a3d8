//! Work on many records. It is a record itself, so it goes on a step at a time and resumes after a restart.

use anteroom_api::{Id, Name, queues::JobSelection};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    base::{Due, Record, STEP_RECORDS, Sorted, Steady, Step, roster::ids_under},
    mailboxes, queues,
    state::State,
    subject::Subject,
};

#[derive(Clone, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    #[n(0)]
    RetryJobs(#[n(0)] Id),
    #[n(1)]
    DeleteJobs(#[n(0)] Id, #[n(1)] JobSelection),
    #[n(2)]
    DeleteMessages(#[n(0)] Name),
}

/// Ids and versions come from one sequence, so its own id says which records existed when it was asked for.
#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Bulk {
    #[n(0)]
    task: Task,
    /// The last record dealt with.
    #[n(1)]
    after: Option<Id>,
    #[cbor(skip)]
    #[serde(skip)]
    next_at: Steady,
}

/// The share of a task that one step does.
#[derive(Clone, Copy)]
pub struct Stretch {
    /// Records made or changed since are not covered.
    pub asked_at: Id,
    pub after: Option<Id>,
}

impl Stretch {
    /// The records to deal with now, out of all candidates above `after`.
    pub fn of(self, candidates: impl Iterator<Item = Id>) -> Vec<Id> {
        candidates.take_while(|id| *id < self.asked_at).take(STEP_RECORDS / 2).collect()
    }
}

impl Record for Bulk {
    type Index = Sorted<(Subject, Id)>;

    fn file(&self, id: Id, by_subject: &mut Self::Index, member: bool) {
        let subject = match &self.task {
            Task::RetryJobs(queue) | Task::DeleteJobs(queue, _) => Subject::Queue(*queue),
            Task::DeleteMessages(mailbox) => Subject::Mailbox(mailbox.clone()),
        };
        by_subject.set((subject, id), member);
    }

    fn deadline(&self) -> Option<Due> {
        Some(Due::Steady(self.next_at))
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        let Bulk { task, after, .. } = &state.bulks[id];
        let stretch = Stretch { asked_at: id, after: *after };
        let covered = match task.clone() {
            Task::RetryJobs(queue) => queues::retry_some(state, queue, stretch, step),
            Task::DeleteJobs(queue, selection) => queues::delete_some(state, queue, &selection, stretch, step),
            Task::DeleteMessages(mailbox) => mailboxes::delete_some(state, &mailbox, stretch, step),
        };
        if covered.len() < STEP_RECORDS / 2 {
            state.bulks.remove(id, step);
        } else {
            let next_at = step.soon();
            state.bulks.update(id, step, |bulk| (bulk.after, bulk.next_at) = (covered.last().copied(), next_at));
        }
    }
}

/// Starts a task and does its first stretch, which for a small one is all of it.
pub fn start(state: &mut State, task: Task, step: &mut Step) {
    let id = state.bulks.insert(Bulk { task, after: None, next_at: step.now() }, step);
    step.retire_stamp();
    Bulk::on_deadline(state, id, step);
}

/// The id of the newest unfinished task on a subject.
pub fn newest(state: &State, subject: &Subject) -> Option<Id> {
    ids_under(state.bulks.index(), subject, None).last()
}
