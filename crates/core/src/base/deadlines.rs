//! The one index of everything that happens by itself.

use anteroom_api::{Id, Timestamp};

use super::{Fronted, Kind, Map, Steady, clock::Clock, topics::WaitId};
use crate::subject::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    Wall(Timestamp),
    Steady(Steady),
}

/// Whose deadline it is.
#[derive(Clone, Debug)]
pub enum Alarm {
    Record(Kind, Id),
    Subject(Subject),
    Waiter(WaitId),
}

/// When a subject must next be tended, by each clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alarms {
    pub wall: Option<Timestamp>,
    pub steady: Option<Steady>,
}

impl Alarms {
    /// Also rings at `moment`, if that is sooner.
    pub fn and(self, moment: Option<Steady>) -> Self {
        Self { steady: self.steady.into_iter().chain(moment).min(), ..self }
    }
}

/// The deadlines of one sort of alarm. Those of a sort mostly come and go in order, which a tree serves best.
struct Sort<A> {
    wall: Fronted<(i64, A)>,
    steady: Fronted<(i64, A)>,
}

impl<A> Default for Sort<A> {
    fn default() -> Self {
        Self { wall: Fronted::default(), steady: Fronted::default() }
    }
}

impl<A: Ord + Clone> Sort<A> {
    fn shift(&mut self, alarm: &A, from: Option<Due>, to: Option<Due>) {
        if from == to {
            return;
        }
        for (due, member) in [(from, false), (to, true)] {
            match due {
                Some(Due::Wall(time)) => self.wall.set((time.0, alarm.clone()), member),
                Some(Due::Steady(time)) => self.steady.set((time.0, alarm.clone()), member),
                None => {}
            }
        }
    }

    fn first(&self, on_wall: bool) -> i64 {
        (if on_wall { &self.wall } else { &self.steady }).first().map_or(NEVER, |(millis, _)| *millis)
    }

    /// Takes out the first alarm on a clock, if it is for this moment.
    fn pop(&mut self, on_wall: bool, millis: i64) -> Option<A> {
        let index = if on_wall { &mut self.wall } else { &mut self.steady };
        if index.first()?.0 == millis { index.pop_first().map(|(_, alarm)| alarm) } else { None }
    }
}

const NEVER: i64 = i64::MAX;

#[derive(Default)]
pub struct Deadlines {
    records: Sort<(Kind, Id)>,
    subjects: Sort<Subject>,
    waiters: Sort<WaitId>,
    /// A record's deadline is derived from its fields, but a subject's has to be remembered.
    armed: Map<Subject, Alarms>,
}

impl Deadlines {
    #[inline]
    pub fn shift(&mut self, alarm: Alarm, from: Option<Due>, to: Option<Due>) {
        match alarm {
            Alarm::Record(kind, id) => self.records.shift(&(kind, id), from, to),
            Alarm::Subject(subject) => self.subjects.shift(&subject, from, to),
            Alarm::Waiter(waiter) => self.waiters.shift(&waiter, from, to),
        }
    }

    pub fn arm(&mut self, subject: &Subject, alarms: Alarms) {
        let old = self.armed.get(subject).copied().unwrap_or_default();
        if old == alarms {
            return;
        }
        if alarms == Alarms::default() {
            self.armed.remove(subject);
        } else {
            self.armed.insert(subject.clone(), alarms);
        }
        self.subjects.shift(subject, old.wall.map(Due::Wall), alarms.wall.map(Due::Wall));
        self.subjects.shift(subject, old.steady.map(Due::Steady), alarms.steady.map(Due::Steady));
    }

    /// Takes out the alarm that has been due for longest.
    pub fn pop_due(&mut self, clock: &Clock) -> Option<Alarm> {
        let (on_wall, _) = self.soonest(clock).filter(|(_, micros)| *micros <= 0)?;
        let millis = self.first(on_wall);
        if let Some((kind, id)) = self.records.pop(on_wall, millis) {
            return Some(Alarm::Record(kind, id));
        }
        if let Some(subject) = self.subjects.pop(on_wall, millis) {
            self.arm(&subject, Alarms::default());
            return Some(Alarm::Subject(subject));
        }
        self.waiters.pop(on_wall, millis).map(Alarm::Waiter)
    }

    fn first(&self, on_wall: bool) -> i64 {
        self.records.first(on_wall).min(self.subjects.first(on_wall)).min(self.waiters.first(on_wall))
    }

    /// Microseconds until the next alarm, which are negative once it is due.
    pub fn next(&self, clock: &Clock) -> Option<i64> {
        // Nothing tells us of a step of the wall clock, so a due time is looked at once a second.
        let cap = if self.first(true) == NEVER { i64::MAX } else { 1_000_000 };
        self.soonest(clock).map(|(_, micros)| micros.min(cap))
    }

    /// Microseconds until the next alarm, and whether it is on the wall clock.
    pub fn soonest(&self, clock: &Clock) -> Option<(bool, i64)> {
        let until = |on_wall, now: i64| {
            let millis = Some(self.first(on_wall)).filter(|millis| *millis != NEVER)?;
            Some((on_wall, millis.saturating_mul(1000).saturating_sub(now)))
        };
        let (wall, steady) = (until(true, clock.wall_micros()), until(false, clock.steady_micros()));
        wall.into_iter().chain(steady).min_by_key(|(_, micros)| *micros)
    }
}
