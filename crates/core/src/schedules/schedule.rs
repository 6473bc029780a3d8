//! The schedule record. There may be millions, so what few of them have is boxed, and names are shared.

use anteroom_api::{
    Id, Name, Problem, Target, Timestamp,
    schedules::{Cron, DEFAULT_STEP, ScheduleState},
};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    firing, life,
    recurrence::{Recurrence, Rule},
    slot::{Firing, Own, Slot},
};
use crate::{
    base::{Clock, Due, EndTime, News, Recent, Record, Result, Sorted, Steady, Step},
    log::Blob,
    state::State,
    subject::Subject,
};

/// The hash of a definition, by which a repeated request is recognised.
pub type Fingerprint = [u8; 16];

#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Schedule {
    #[n(0)]
    pub name: Name,
    /// The highest that a request has brought.
    #[n(1)]
    pub revision: Option<u64>,
    #[cbor(n(2), with = "minicbor::bytes")]
    pub fingerprint: Fingerprint,
    #[n(3)]
    pub target: Option<Target>,
    #[n(4)]
    pub payload: Blob,
    /// The steps. A recurring schedule has its latest run here, after a dead one that may yet be revived.
    #[n(5)]
    pub slots: Vec<Slot>,
    #[n(6)]
    pub recurrence: Option<Box<Recurrence>>,
    #[n(7)]
    pub legacy: Option<Box<Legacy>>,
    #[n(8)]
    pub end: Option<Box<End>>,
}

/// What outlasts a definition.
#[skip_serializing_none]
#[derive(Default, Encode, Decode, Serialize, Deserialize)]
pub struct Legacy {
    /// Settled steps that `slots` does not show to be so. They do not fire if they come back.
    #[n(0)]
    pub settled: Vec<Slot>,
    /// A recurring run that was left to finish.
    #[n(1)]
    pub running: Option<Id>,
    /// The due time of that run, while the rule is the one that it fired by.
    #[n(2)]
    pub owed: Option<Timestamp>,
    /// The steps that were handed out under earlier definitions.
    #[n(3)]
    pub handed_out: Vec<Name>,
    /// The place of the furthest step that was fired by hand.
    #[n(4)]
    pub fired_by_hand: Option<usize>,
    /// Part of a setup, which may be applied again at any time. If it were forgotten, it would then fire again.
    #[n(5)]
    pub is_of_setup: bool,
}

impl Legacy {
    /// Most schedules have none, and pay for none.
    pub fn boxed(self) -> Option<Box<Self>> {
        let is_empty = self.settled.is_empty()
            && self.running.is_none()
            && self.handed_out.is_empty()
            && self.fired_by_hand.is_none()
            && !self.is_of_setup;
        (!is_empty).then(|| Box::new(self))
    }
}

#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct End {
    #[n(0)]
    pub at: EndTime,
    #[n(1)]
    pub is_cancelled: bool,
}

#[derive(Default)]
pub struct Schedules {
    pub by_name: Sorted<Name, Id>,
    names: Recent<Name>,
    lines: Recent<Cron>,
}

pub fn named(state: &State, name: &Name) -> Option<Id> {
    state.schedules.index().by_name.get(name).copied()
}

pub fn find(state: &State, name: &Name) -> Result<Id> {
    named(state, name).ok_or_else(|| Problem::not_found("schedule", name))
}

impl Schedule {
    /// A schedule without a definition.
    pub fn blank(name: Name) -> Self {
        Self {
            name,
            revision: None,
            fingerprint: Fingerprint::default(),
            target: None,
            payload: Blob::NULL,
            slots: Vec::new(),
            recurrence: None,
            legacy: None,
            end: None,
        }
    }

    pub fn state(&self) -> ScheduleState {
        match &self.end {
            None => ScheduleState::Active,
            Some(end) if end.is_cancelled => ScheduleState::Cancelled,
            Some(_) => ScheduleState::Ended,
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.state() == ScheduleState::Cancelled
    }

    pub fn next_at(&self) -> Option<Timestamp> {
        match &self.recurrence {
            Some(recurrence) => recurrence.next,
            None => self.slots.iter().find(|slot| slot.is_waiting()).map(|slot| slot.due),
        }
    }

    pub fn left_running(&self) -> Option<Id> {
        self.legacy.as_ref()?.running
    }

    pub fn is_of_setup(&self) -> bool {
        self.legacy.as_ref().is_some_and(|legacy| legacy.is_of_setup)
    }

    pub fn fired_by_hand(&self) -> Option<usize> {
        self.legacy.as_ref()?.fired_by_hand
    }

    /// The steps that a worker or reader has been given since the schedule last started afresh.
    pub fn handed_out(&self, state: &State) -> Vec<Name> {
        let mut names = self.legacy.as_ref().map(|legacy| legacy.handed_out.clone()).unwrap_or_default();
        let shown = self.shown_slots().iter().filter(|slot| slot.was_handed_out(state)).map(|slot| &slot.name);
        for name in self.left_running().map(|_| &*DEFAULT_STEP).into_iter().chain(shown) {
            if !names.contains(name) {
                names.push(name.clone());
            }
        }
        names
    }

    /// All steps, or the latest run.
    pub fn shown_slots(&self) -> &[Slot] {
        &self.slots[self.recurrence.as_ref().map_or(0, |_| self.slots.len().saturating_sub(1))..]
    }

    /// Whether a job or message that it put has yet to end.
    pub fn is_busy(&self) -> bool {
        self.left_running().is_some() || self.slots.iter().any(|slot| slot.unfinished().is_some())
    }

    /// The place of the slot that put this job or message.
    pub fn place_of(&self, posted: Id) -> Option<usize> {
        self.slots.iter().position(|slot| slot.firing().is_some_and(|firing| firing.posted == posted))
    }

    /// Ends the schedule if it has nothing left to do.
    pub fn conclude(&mut self, clock: &Clock) {
        if self.end.is_none() && self.next_at().is_none() && !self.is_busy() {
            self.end = Some(Box::new(End { at: EndTime::now(clock), is_cancelled: false }));
        }
    }

    fn all_slots(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().chain(self.legacy.iter().flat_map(|legacy| &legacy.settled))
    }
}

impl Record for Schedule {
    type Index = Schedules;

    fn file(&self, id: Id, schedules: &mut Schedules, member: bool) {
        schedules.by_name.put(self.name.clone(), member.then_some(id));
    }

    fn state_number(&self) -> usize {
        self.state() as usize
    }

    fn deadline(&self) -> Option<Due> {
        self.next_at().map(Due::Wall)
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        firing::fire_due(state, id, step);
    }

    fn on_news(state: &mut State, id: Id, news: News, step: &mut Step) {
        life::hear(state, id, news, step);
    }

    fn on_revival(state: &mut State, id: Id, job: Id, step: &mut Step) -> Result<()> {
        life::revive(state, id, job, step)
    }

    fn first_job(&self) -> Option<Id> {
        life::unfinished_jobs(self).next()
    }

    fn subject(&self, _: Id) -> Option<Subject> {
        self.end.as_ref().map(|_| Subject::EndedSchedules)
    }

    fn retired_at(&self) -> Option<Steady> {
        self.end.as_ref().filter(|end| end.is_cancelled || !self.is_of_setup()).map(|end| end.at.steady())
    }

    fn blobs(&mut self, visit: &mut impl FnMut(&mut Blob)) {
        visit(&mut self.payload);
        self.slots.iter_mut().filter_map(|slot| slot.own.as_mut()?.payload.as_mut()).for_each(visit);
    }

    fn share(&mut self, schedules: &mut Schedules) {
        self.slots.shrink_to_fit();
        let mut share = |name: &mut Name| *name = schedules.names.share(name, || name.clone());
        self.slots.iter_mut().for_each(|slot| share(&mut slot.name));
        let own_targets = self.slots.iter_mut().filter_map(|slot| slot.own.as_mut()?.target.as_mut());
        for Target::Queue(name) | Target::Mailbox { name, .. } in own_targets.chain(&mut self.target) {
            share(name);
        }
        if let Some(Recurrence { rule: Rule::Cron(line, _), .. }) = self.recurrence.as_deref_mut() {
            *line = schedules.lines.share(line, || line.clone());
        }
    }

    fn revive(&mut self, clock: &Clock) {
        if let Some(recurrence) = &mut self.recurrence {
            recurrence.down_until = clock.wall();
        }
    }

    fn weight(&self) -> usize {
        const NAME_AND_INDEX_ENTRIES: usize = 120;
        let slot = |slot: &Slot| {
            size_of::<Slot>()
                + slot.firing().map_or(0, |_| size_of::<Firing>())
                + slot.own.as_ref().map_or(0, |_| size_of::<Own>())
        };
        let recurrence = self.recurrence.as_ref().map_or(0, |_| size_of::<Recurrence>());
        let legacy = self.legacy.as_ref().map_or(0, |legacy| size_of::<Legacy>() + size_of_val(&legacy.handed_out[..]));
        NAME_AND_INDEX_ENTRIES + self.name.len() + recurrence + legacy + self.all_slots().map(slot).sum::<usize>()
    }
}
