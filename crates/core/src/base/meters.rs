//! Counts of what happens, and an hour of them in memory. Nothing here is stored.
//!
//! There is no timer. The first step of a new interval closes the old one before it changes anything, and since nothing
//! changed in between, that reading also stands for every interval that passed in silence.

use std::collections::VecDeque;

use anteroom_api::{
    Duration, Id, Timestamp,
    monitoring::{Flow, LineKind, Sample},
};

use super::{Clock, Map, Steady};
use crate::subject::Subject;

pub const INTERVAL: Duration = Duration::secs(15);
/// An hour.
pub const SAMPLES: i64 = 240;
/// How many lines of each kind have samples of their own. One takes at most 20 KiB.
pub const FOLLOWED: usize = 100;
/// The upper bounds of the histogram of waits, in milliseconds.
pub const WAIT_BOUNDS: [u64; 9] = [10, 100, 1000, 5000, 15_000, 60_000, 300_000, 900_000, 3_600_000];

/// A change of a record's state that is counted.
#[derive(Clone, Copy)]
pub enum Event {
    Arrived,
    Started { waited: Duration },
    Succeeded,
    Failed,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Counts {
    pub flow: Flow,
    /// By those that started.
    pub waited_millis: u64,
}

impl Counts {
    fn add(&mut self, event: Event) {
        match event {
            Event::Arrived => self.flow.arrived += 1,
            Event::Succeeded => self.flow.succeeded += 1,
            Event::Failed => self.flow.failed += 1,
            Event::Started { waited } => {
                self.flow.started += 1;
                self.waited_millis = self.waited_millis.wrapping_add(waited.millis());
            }
        }
    }

    fn since(self, earlier: Self) -> Self {
        let flow = Flow {
            arrived: self.flow.arrived - earlier.flow.arrived,
            started: self.flow.started - earlier.flow.started,
            succeeded: self.flow.succeeded - earlier.flow.succeeded,
            failed: self.flow.failed - earlier.flow.failed,
        };
        Self { flow, waited_millis: self.waited_millis.wrapping_sub(earlier.waited_millis) }
    }
}

/// How full a line is at one moment.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Level {
    pub waiting: u64,
    pub active: u64,
    pub waiting_since: Option<Timestamp>,
}

struct Point {
    interval: i64,
    counts: Counts,
    level: Level,
}

#[derive(Default)]
pub struct Series {
    pub total: Counts,
    /// What `total` was when the open interval began.
    closed: Counts,
    /// Only the intervals in which something changed.
    points: VecDeque<Point>,
}

/// The number of the interval that is open.
pub fn interval(clock: &Clock) -> i64 {
    clock.steady().0.div_euclid(INTERVAL.millis() as i64)
}

impl Series {
    pub fn close(&mut self, interval: i64, level: Level) {
        let counts = self.total.since(std::mem::replace(&mut self.closed, self.total));
        if counts != Counts::default() || self.points.back().is_none_or(|last| last.level != level) {
            self.points.push_back(Point { interval, counts, level });
        }
        // One from before the hour stays, for the level at which the hour began.
        while self.points.get(1).is_some_and(|next| next.interval <= interval - SAMPLES) {
            self.points.pop_front();
        }
    }

    /// The last closed interval in which something changed.
    pub fn changed_in(&self) -> Option<i64> {
        self.points.back().map(|last| last.interval)
    }

    /// Up to `count` samples, of which the last is the open interval with the `present` level.
    pub fn samples(&self, count: i64, present: Level, clock: &Clock) -> Vec<Sample> {
        let open = Point { interval: interval(clock), counts: self.total.since(self.closed), level: present };
        let mut points = self.points.iter().chain([&open]).peekable();
        let mut latest = points.next().expect("the open interval is there");
        let first = latest.interval.max(open.interval + 1 - count);
        let sample = |interval: i64| {
            while let Some(next) = points.next_if(|next| next.interval <= interval) {
                latest = next;
            }
            let Counts { flow, waited_millis } =
                if latest.interval == interval { latest.counts } else { Counts::default() };
            let at = clock.shown(Steady(interval * INTERVAL.millis() as i64));
            let end = (at + INTERVAL).min(clock.wall());
            Sample {
                at,
                flow,
                waiting: latest.level.waiting,
                active: latest.level.active,
                mean_wait: waited_millis.checked_div(flow.started).map(seconds),
                oldest_wait: latest.level.waiting_since.map(|since| seconds(end.since(since).millis())),
            }
        };
        (first..=open.interval).map(sample).collect()
    }
}

pub fn seconds(millis: u64) -> f64 {
    millis as f64 / 1000.0
}

/// A line that has samples of its own.
pub struct Followed {
    pub subject: Subject,
    pub series: Series,
    /// The interval in which somebody last read its samples.
    pub read_in: Option<i64>,
}

/// The counts of one kind of line.
#[derive(Default)]
pub struct Meter {
    pub all: Series,
    /// How many waits fell under each of [`WAIT_BOUNDS`] and no lower one, and last how many under none.
    pub waits: [u64; WAIT_BOUNDS.len() + 1],
    pub followed: Vec<Followed>,
    places: Map<Subject, usize>,
}

impl Meter {
    pub fn get(&self, subject: &Subject) -> Option<&Followed> {
        self.places.get(subject).map(|place| &self.followed[*place])
    }

    /// The line's own samples, which begin now if it has none and there is room.
    pub fn follow(&mut self, subject: Subject) -> Option<&mut Followed> {
        if let Some(place) = self.places.get(&subject) {
            return Some(&mut self.followed[*place]);
        }
        if self.followed.len() == FOLLOWED {
            return None;
        }
        self.places.insert(subject.clone(), self.followed.len());
        self.followed.push(Followed { subject, series: Series::default(), read_in: None });
        self.followed.last_mut()
    }

    pub fn retain(&mut self, keeps: impl FnMut(&mut Followed) -> bool) {
        self.followed.retain_mut(keeps);
        if self.followed.len() < self.places.len() {
            self.places = self.followed.iter().enumerate().map(|(place, line)| (line.subject.clone(), place)).collect();
        }
    }
}

#[derive(Default)]
pub struct Meters {
    /// The interval that is being counted.
    pub open: i64,
    /// The queue whose jobs are counted as documents.
    pub conversions: Option<Id>,
    /// By [`LineKind`].
    pub kinds: [Meter; LineKind::ALL.len()],
}

impl Meters {
    pub fn note(&mut self, subject: Subject, event: Event) {
        let kind = match subject {
            Subject::Queue(id) if Some(id) == self.conversions => LineKind::Documents,
            Subject::Queue(_) => LineKind::Queues,
            Subject::Mailbox(_) => LineKind::Mailboxes,
            Subject::Pool(_) => LineKind::Pools,
            _ => return,
        };
        let meter = &mut self.kinds[kind as usize];
        meter.all.total.add(event);
        if let Event::Started { waited } = event {
            meter.waits[WAIT_BOUNDS.iter().take_while(|bound| **bound < waited.millis()).count()] += 1;
        }
        if let Some(line) = meter.follow(subject) {
            line.series.total.add(event);
        }
    }
}
