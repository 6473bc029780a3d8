//! The indexes over each queue's jobs.

use std::sync::Arc;

use anteroom_api::{Id, Tag, Timestamp, queues::JobState};

use super::{
    chains::{Chain, Chains, Offer},
    job::{Class, Job, SharedClass},
    shares::{Part, Shares},
};
use crate::base::{Map, Recent, Roster, Sorted};

#[derive(Default)]
pub struct Books {
    books: Map<Id, Box<Book>>,
    /// The webhook queues that have a job to send now.
    pub due_webhooks: Sorted<Id>,
    /// About how much memory the priorities and groups of all queues take.
    pub weight: usize,
    classes: Recent<Arc<Class>>,
}

impl Books {
    pub fn get(&self, queue: Id) -> Option<&Book> {
        self.books.get(&queue).map(Box::as_ref)
    }

    pub fn open(&mut self, queue: Id) -> &mut Book {
        self.books.entry(queue).or_default()
    }

    pub fn close(&mut self, queue: Id) {
        self.weight -= self.books.remove(&queue).map_or(0, |book| book.counted_weight);
    }

    /// Lets a queue's idle groups go, and weighs the rest.
    pub fn tidy(&mut self, queue: Id, now_micros: i64) {
        let book = self.books.entry(queue).or_default();
        book.shares.retire_idle_lanes(now_micros);
        self.weight =
            self.weight + book.shares.weight() - std::mem::replace(&mut book.counted_weight, book.shares.weight());
    }

    pub fn share(&mut self, class: &Class) -> SharedClass {
        SharedClass(self.classes.share(class, || Arc::new(class.clone())))
    }
}

#[derive(Default)]
pub struct Book {
    pub roster: Roster<6>,
    /// The scheduled jobs. Only the first is in the deadline index.
    pub timers: Sorted<(Timestamp, Id)>,
    pub shares: Shares,
    pub chains: Chains,
    /// The jobs that one more lost lease would make dead. A worker that runs several jobs takes them all down with one,
    /// so these run one at a time.
    pub suspects: Chain,
    /// What `shares` is counted as in the weight of all books.
    counted_weight: usize,
    /// The scheduled and ready jobs that have a key.
    pub waiting_keys: Sorted<(Tag, Id)>,
    pub by_key: Sorted<(Tag, Id)>,
    pub by_group: Sorted<(Tag, Id)>,
    /// A moving average of recent attempts.
    pub mean_run_micros: Option<i64>,
    /// When a worker last completed or failed a job.
    pub reported_at: Option<i64>,
}

impl Book {
    pub fn count(&self, state: JobState) -> u64 {
        self.roster.count(state as usize)
    }

    /// The jobs above `after` in one state, or in any.
    pub fn ids(&self, state: Option<JobState>, after: Option<Id>) -> impl Iterator<Item = Id> {
        self.roster.ids(move |number| state.is_none_or(|state| state as usize == number), after)
    }

    pub fn note_run(&mut self, micros: i64) {
        self.mean_run_micros = Some(self.mean_run_micros.map_or(micros, |mean| mean + (micros - mean) / 16));
    }

    pub fn file(&mut self, id: Id, job: &Job, member: bool) {
        for (index, tag) in [(&mut self.by_key, job.key()), (&mut self.by_group, job.class.group.as_ref())] {
            if let Some(tag) = tag {
                index.set((tag.clone(), id), member);
            }
        }
    }

    pub fn index(&mut self, id: Id, job: &Job, member: bool, now_micros: i64) {
        let state = job.state();
        self.roster.set(state as usize, id, member);
        let part = match state {
            JobState::Scheduled => {
                self.timers.set((job.due, id), member);
                None
            }
            // A job in a chain is offered by that chain.
            JobState::Ready if job.order_key().is_some() || job.is_suspect() || job.is_held() => {
                Some(Part::Ready(None))
            }
            JobState::Ready => Some(Part::Ready(Some((job.due, id)))),
            JobState::Running => Some(Part::Running),
            JobState::Done | JobState::Dead | JobState::Cancelled => return,
        };
        if let Some(part) = part {
            self.shares.set(&job.class, part, member, now_micros);
        }
        if let Some(key) = job.key().filter(|_| state != JobState::Running) {
            self.waiting_keys.set((key.clone(), id), member);
        }
        let Self { shares, chains, suspects, .. } = self;
        let mut to_workers =
            |id, offer: Offer, member| shares.set(&offer.class, Part::Offer((offer.due, id)), member, now_micros);
        if state == JobState::Running && job.is_suspect() {
            suspects.change(|suspects| suspects.count_running(member), &mut to_workers);
        }
        let mut pass_on = |id, offer: Offer, member: bool| match offer.is_suspect {
            true => {
                suspects.change(|suspects| suspects.members.put(id, member.then_some(Some(offer))), &mut to_workers)
            }
            false => to_workers(id, offer, member),
        };
        if let Some(order_key) = job.order_key() {
            chains.set(order_key, id, job, member, pass_on);
        } else if state == JobState::Ready && job.is_suspect() && !job.is_held() {
            pass_on(id, Offer::of(job), member);
        }
    }
}
