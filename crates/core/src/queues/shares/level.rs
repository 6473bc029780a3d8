//! The groups of one priority, and whose turn it is.
//!
//! Each group has a lane. A lane's *service* is the worker time that it has had, and grows by the second for each of
//! its running jobs. Lanes with equally many running jobs keep their order as time passes, so the least served is the
//! first of one of a few runs in a sorted index, however many groups there are.

use anteroom_api::Id;

use super::{Entry, Group, Part, step_count};
use crate::base::{Map, Sorted};

/// Microseconds of worker time.
type Service = i128;

/// A group that puts its next job within this time of its last one's end has not left, and keeps its account.
pub const REST_MICROS: i64 = 1_000_000;

#[derive(Default)]
pub struct Level {
    lanes: Map<Group, Lane>,
    turns: Turns,
    pub offered: usize,
    arrivals: u64,
    /// Counts the spells in which some job was offered. Time that a group had while nobody waited is no debt.
    spell: u64,
    /// Just above the service of the lane served last, so that no stream of new groups can starve an old one.
    floor: Service,
}

/// The lanes that offer a job.
#[derive(Default)]
struct Turns(Sorted<Turn, Group>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    running: u32,
    is_new: bool,
    base: Service,
    /// Between equals the shorter line goes first, so that one job does not wait for another group's five hundred.
    backlog: usize,
    arrival: u64,
}

#[derive(Default)]
struct Lane {
    line: Sorted<Entry>,
    /// Includes jobs that are held back, as by their order key.
    ready: usize,
    running: u32,
    /// The lane's service is `base + running * now`.
    base: Service,
    /// It has had ready jobs ever since it arrived.
    is_backlogged: bool,
    /// It has not been served since it arrived.
    is_new: bool,
    arrival: u64,
    /// How far it was behind the others when it last offered a job. It gains no more while it offers none.
    owed: Service,
    /// The spell in which it was last served, and when it last had any job.
    spell: u64,
    active_at: i64,
}

/// What became of a lane that had run out of ready jobs.
#[derive(PartialEq, Eq)]
pub enum Retired {
    Active,
    /// Kept for [`REST_MICROS`].
    Resting,
    Gone,
}

impl Turn {
    fn service(&self, now: i64) -> Service {
        self.base + Service::from(self.running) * Service::from(now)
    }
}

impl Lane {
    fn turn(&self) -> Turn {
        let Self { running, is_new, base, arrival, .. } = *self;
        Turn { running, is_new, base, backlog: self.line.len(), arrival }
    }
}

impl Turns {
    /// For each run of lanes that keep their order, the first that `admits` holds for.
    fn firsts(&self, admits: impl Fn(&Turn, &Group) -> bool) -> impl Iterator<Item = (&Turn, &Group)> {
        let run = |turn: &Turn| (turn.running, turn.is_new);
        let mut done = None;
        std::iter::from_fn(move || {
            let first = self.0.skipping(|turn| Some(run(turn)) <= done).find(|(turn, group)| admits(turn, group))?;
            done = Some(run(first.0));
            Some(first)
        })
    }

    /// The least service among the lanes that have been served since they arrived.
    fn least_service(&self, now: i64) -> Option<Service> {
        self.firsts(|_, _| true).filter(|(turn, _)| !turn.is_new).map(|(turn, _)| turn.service(now)).min()
    }
}

impl Level {
    pub fn lanes(&self) -> usize {
        self.lanes.len()
    }

    /// Counts a job in its lane or stops counting it. Returns how many jobs the lane now offers, and has ready.
    pub fn set(&mut self, group: &Group, part: Part, member: bool, now: i64) -> (usize, usize) {
        let lane = self.lanes.entry(group.clone()).or_default();
        let offered_before = lane.line.len();
        let mut listed = (offered_before > 0).then(|| lane.turn());
        let mut least_of_others = |turns: &mut Turns| {
            listed.take().inspect(|turn| drop(turns.0.remove(turn)));
            turns.least_service(now)
        };
        let mut service = lane.turn().service(now);
        let is_still_here = lane.running > 0 || now - lane.active_at < REST_MICROS;
        lane.active_at = now;

        if let Some(entry) = part.offer() {
            self.spell += u64::from(self.offered == 0);
            lane.line.set(entry, member);
            step_count(&mut self.offered, member);
        }
        match part {
            Part::Ready(_) => step_count(&mut lane.ready, member),
            Part::Running => step_count(&mut lane.running, member),
            Part::Offer(_) => {}
        }

        if lane.ready > 0 && !lane.is_backlogged {
            // A new or returning group starts level with the least served: no head start, and no debt.
            let start = least_of_others(&mut self.turns).map_or(self.floor, |least| least.max(self.floor));
            lane.is_new = !(is_still_here && lane.spell == self.spell && service > start);
            service = if lane.is_new { start } else { service };
            self.arrivals += 1;
            (lane.is_backlogged, lane.arrival, lane.owed) = (true, self.arrivals, 0);
        } else if (offered_before == 0) != lane.line.is_empty() {
            let least = least_of_others(&mut self.turns).unwrap_or(service);
            if lane.line.is_empty() {
                lane.owed = (least - service).max(0);
            } else {
                service = service.max(least - lane.owed);
            }
        }
        lane.base = service - Service::from(lane.running) * Service::from(now);

        match (listed, lane.line.is_empty()) {
            (Some(turn), false) => self.turns.0.rekey(&turn, lane.turn()),
            (Some(turn), true) => drop(self.turns.0.remove(&turn)),
            (None, false) => drop(self.turns.0.insert(lane.turn(), group.clone())),
            (None, true) => {}
        }
        (lane.line.len(), lane.ready)
    }

    /// Lets a lane go, if it has no job and its account no longer matters.
    pub fn retire(&mut self, group: &Group, now: i64) -> Retired {
        let Some(lane) = self.lanes.get_mut(group).filter(|lane| lane.ready == 0) else { return Retired::Active };
        lane.is_backlogged = false;
        if lane.running > 0 {
            return Retired::Active;
        }
        if self.offered > 0 && lane.spell == self.spell && now - lane.active_at < REST_MICROS {
            return Retired::Resting;
        }
        self.lanes.remove(group);
        Retired::Gone
    }

    /// The first job of the least served lane whose group is `below_limit`, as things will stand at `then`.
    pub fn next(&self, limit: Option<u32>, below_limit: impl Fn(&Group) -> bool, then: i64) -> Option<Id> {
        // Lanes that are at the limit by themselves come last, and may be many: the search stops at the first.
        let at_limit = |turn: &Turn| limit.is_some_and(|limit| turn.running >= limit);
        let firsts = self.turns.firsts(|turn, group| at_limit(turn) || below_limit(group));
        let grouped = firsts.take_while(|(turn, _)| !at_limit(turn)).map(|(turn, group)| (*turn, group));
        let ungrouped = limit.and_then(|_| self.lanes.get(&None)).filter(|lane| !lane.line.is_empty());
        let (_, group) = grouped
            .chain(ungrouped.map(|lane| (lane.turn(), &None)))
            .min_by_key(|(turn, _)| (turn.service(then), turn.backlog, turn.arrival))?;
        self.lanes[group].line.first_key().map(|(_, id)| *id)
    }

    pub fn serve(&mut self, group: &Group, now: i64) {
        let lane = self.lanes.get_mut(group).expect("an offered job has its lane");
        let listed = lane.turn();
        // The smallest charge, so that groups take turns even when their jobs take no time.
        lane.base += 1;
        (lane.is_new, lane.spell) = (false, self.spell);
        self.floor = lane.turn().service(now);
        self.turns.0.rekey(&listed, lane.turn());
    }

    /// About how many of this priority's offered jobs go before a ready one that has `held_back` before it anyway.
    pub fn ahead(&self, group: &Group, entry: Entry, held_back: usize) -> usize {
        let (lane, turns) = (&self.lanes[group], &self.turns.0);
        let own = lane.line.rank(&entry).max(held_back);
        // Every other group gets about one turn for each of this group's, and those before it in its run one more.
        let other_lanes = turns.len() - usize::from(!lane.line.is_empty());
        let sooner = turns.rank(&lane.turn()) - turns.rank(&Turn { base: Service::MIN, ..lane.turn() });
        own + (own * other_lanes + sooner).min(self.offered - lane.line.len())
    }
}
