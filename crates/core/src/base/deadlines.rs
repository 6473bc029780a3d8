//! The one index of everything that happens by itself.

use anteroom_api::{Id, Timestamp};

use super::{Kind, Map, Sorted, Steady, clock::Clock, waiters::WaitId};
use crate::subject::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    Wall(Timestamp),
    Steady(Steady),
}

/// Whose deadline it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

#[derive(Default)]
pub struct Deadlines {
    wall: Sorted<(i64, Alarm)>,
    steady: Sorted<(i64, Alarm)>,
    /// A record's deadline is derived from its fields, but a subject's has to be remembered.
    subjects: Map<Subject, Alarms>,
}

impl Deadlines {
    pub fn shift(&mut self, alarm: Alarm, from: Option<Due>, to: Option<Due>) {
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

    pub fn arm(&mut self, subject: &Subject, alarms: Alarms) {
        let old = self.subjects.get(subject).copied().unwrap_or_default();
        if old == alarms {
            return;
        }
        if alarms == Alarms::default() {
            self.subjects.remove(subject);
        } else {
            self.subjects.insert(subject.clone(), alarms);
        }
        self.shift(Alarm::Subject(subject.clone()), old.wall.map(Due::Wall), alarms.wall.map(Due::Wall));
        self.shift(Alarm::Subject(subject.clone()), old.steady.map(Due::Steady), alarms.steady.map(Due::Steady));
    }

    /// Takes out the alarm that has been due for longest.
    pub fn pop_due(&mut self, clock: &Clock) -> Option<Alarm> {
        let (on_wall, _) = self.soonest(clock).filter(|(_, micros)| *micros <= 0)?;
        let index = if on_wall { &mut self.wall } else { &mut self.steady };
        let entry = index.first_key()?.clone();
        index.remove(&entry);
        if let Alarm::Subject(subject) = &entry.1 {
            self.arm(subject, Alarms::default());
        }
        Some(entry.1)
    }

    /// Microseconds until the next alarm, which are negative once it is due.
    pub fn next(&self, clock: &Clock) -> Option<i64> {
        // Nothing tells us of a step of the wall clock, so a due time is looked at once a second.
        let cap = if self.wall.is_empty() { i64::MAX } else { 1_000_000 };
        self.soonest(clock).map(|(_, micros)| micros.min(cap))
    }

    /// Microseconds until the next alarm, and whether it is on the wall clock.
    pub fn soonest(&self, clock: &Clock) -> Option<(bool, i64)> {
        let until = |index: &Sorted<(i64, Alarm)>, now: i64| {
            index.first_key().map(|(millis, _)| millis.saturating_mul(1000).saturating_sub(now))
        };
        let wall = until(&self.wall, clock.wall_micros()).map(|micros| (true, micros));
        let steady = until(&self.steady, clock.steady_micros()).map(|micros| (false, micros));
        wall.into_iter().chain(steady).min_by_key(|(_, micros)| *micros)
    }
}
