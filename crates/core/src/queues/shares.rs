//! Who goes next: the highest priority, then the group that has had the least worker time, then the earliest due.
//!
//! Each group has a lane per priority. A lane's *service* is the worker time that it has had, and grows by the second
//! for each of its running jobs. Lanes with equally many running jobs keep their order as time passes, so the least
//! served is the first of one of a few runs in a sorted index, however many groups there are.

use std::cmp::Reverse;

use anteroom_api::{Id, Tag, Timestamp};

use super::job::Class;
use crate::base::{Map, Sorted};

/// Microseconds of worker time.
type Service = i128;
type Group = Option<Tag>;
type Entry = (Timestamp, Id);

/// `ahead` counts this many higher priorities job by job, and one job for each of the rest.
const COUNTED_LEVELS: usize = 64;

/// How a job counts in its lane.
#[derive(Clone, Copy)]
pub enum Part {
    /// Ready, and with an entry also offered to workers.
    Ready(Option<Entry>),
    /// The offer of a job that is already counted as ready.
    Offer(Entry),
    Running,
}

#[derive(Default)]
pub struct Shares {
    levels: Map<i32, Level>,
    /// The priorities that offer a job.
    offering: Sorted<Reverse<i32>>,
    /// Over all priorities.
    running_by_group: Map<Tag, u32>,
    /// Lanes that may have run out of ready jobs. A change takes a job out and puts it back, so that is judged later.
    emptied: Vec<(i32, Group)>,
}

#[derive(Default)]
struct Level {
    lanes: Map<Group, Lane>,
    turns: Turns,
    offered: usize,
    arrivals: u64,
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
    /// Includes jobs that their order key holds back.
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
    fn firsts(&self, admits: impl Fn(&Group) -> bool) -> impl Iterator<Item = (&Turn, &Group)> {
        let run = |turn: &Turn| (turn.running, turn.is_new);
        let mut done = None;
        std::iter::from_fn(move || {
            let first = self.0.skipping(|turn| Some(run(turn)) <= done).find(|(_, group)| admits(group))?;
            done = Some(run(first.0));
            Some(first)
        })
    }

    /// The least service among the lanes that have been served since they arrived.
    fn least_service(&self, now: i64) -> Option<Service> {
        self.firsts(|_| true).filter(|(turn, _)| !turn.is_new).map(|(turn, _)| turn.service(now)).min()
    }
}

fn step_count<T: std::ops::Add<Output = T> + std::ops::Sub<Output = T> + From<u8> + Copy>(count: &mut T, up: bool) {
    *count = if up { *count + T::from(1) } else { *count - T::from(1) };
}

impl Shares {
    /// Counts a job in its lane, or with `member` false stops counting it.
    pub fn set(&mut self, class: &Class, part: Part, member: bool, now: i64) {
        let level = self.levels.entry(class.priority).or_default();
        let lane = level.lanes.entry(class.group.clone()).or_default();
        let (offered_before, level_offered_before) = (lane.line.len(), level.offered);
        if offered_before > 0 {
            level.turns.0.remove(&lane.turn());
        }
        let mut service = lane.turn().service(now);

        if let Part::Ready(Some(entry)) | Part::Offer(entry) = part {
            lane.line.set(entry, member);
            step_count(&mut level.offered, member);
        }
        match part {
            Part::Ready(_) => step_count(&mut lane.ready, member),
            Part::Running => step_count(&mut lane.running, member),
            Part::Offer(_) => {}
        }

        if lane.ready > 0 && !lane.is_backlogged {
            // A new or returning group starts level with the least served: no head start, and no debt.
            service = level.turns.least_service(now).map_or(level.floor, |least| least.max(level.floor));
            level.arrivals += 1;
            (lane.is_backlogged, lane.is_new, lane.arrival, lane.owed) = (true, true, level.arrivals, 0);
        } else if (offered_before == 0) != lane.line.is_empty() {
            let least = level.turns.least_service(now).unwrap_or(service);
            if lane.line.is_empty() {
                lane.owed = (least - service).max(0);
            } else {
                service = service.max(least - lane.owed);
            }
        }
        lane.base = service - Service::from(lane.running) * Service::from(now);

        if !lane.line.is_empty() {
            level.turns.0.insert(lane.turn(), class.group.clone());
        }
        if lane.ready == 0
            && !member
            && self.emptied.last().is_none_or(|(p, g)| (*p, g) != (class.priority, &class.group))
        {
            self.emptied.push((class.priority, class.group.clone()));
        }
        if (level_offered_before == 0) != (level.offered == 0) {
            self.offering.set(Reverse(class.priority), level.offered > 0);
        }
        if let (Part::Running, Some(group)) = (part, &class.group) {
            let running = self.running_by_group.entry(group.clone()).or_default();
            step_count(running, member);
            if *running == 0 {
                self.running_by_group.remove(group);
            }
        }
    }

    /// Lets the groups go that have no ready job left.
    pub fn retire_idle_lanes(&mut self) {
        while let Some((priority, group)) = self.emptied.pop() {
            let Some(level) = self.levels.get_mut(&priority) else { continue };
            match level.lanes.get_mut(&group) {
                Some(Lane { ready: 0, running: 0, .. }) => drop(level.lanes.remove(&group)),
                Some(lane @ Lane { ready: 0, .. }) => lane.is_backlogged = false,
                _ => {}
            }
            if level.lanes.is_empty() {
                self.levels.remove(&priority);
            }
        }
    }

    /// The job to hand out next.
    ///
    /// Each running job counts `expected_micros` in advance. Otherwise one group would get every job of a batch, since
    /// no time passes within it. Jobs without a group share a lane, but `group_limit` does not apply to them.
    pub fn next(&self, group_limit: Option<u32>, expected_micros: i64, now: i64) -> Option<Id> {
        let limit = group_limit.unwrap_or(u32::MAX);
        let below_limit = |group: &Group| {
            group_limit.is_none() || group.as_ref().and_then(|group| self.running_by_group.get(group)) < Some(&limit)
        };
        self.offering.keys().find_map(|Reverse(priority)| {
            let level = &self.levels[priority];
            // Lanes that are at the limit by themselves come last, and may be many: the search stops at the first.
            let at_limit = |group: &Group| group_limit.is_some() && level.lanes[group].running >= limit;
            let firsts = level.turns.firsts(|group| below_limit(group) || at_limit(group));
            let grouped = firsts.take_while(|(turn, _)| turn.running < limit).map(|(turn, group)| (*turn, group));
            let ungrouped = group_limit.and_then(|_| level.lanes.get(&None)).filter(|lane| !lane.line.is_empty());
            let (_, group) = grouped
                .chain(ungrouped.map(|lane| (lane.turn(), &None)))
                .min_by_key(|(turn, _)| (turn.service(now + expected_micros), turn.backlog, turn.arrival))?;
            level.lanes[group].line.first_key().map(|(_, id)| *id)
        })
    }

    /// Notes that a job of this class is about to be handed out.
    pub fn serve(&mut self, class: &Class, now: i64) {
        let level = self.levels.get_mut(&class.priority).expect("an offered job has its level");
        let lane = level.lanes.get_mut(&class.group).expect("an offered job has its lane");
        let group = level.turns.0.remove(&lane.turn()).expect("an offering lane has its turn");
        // The smallest charge, so that groups take turns even when their jobs take no time.
        lane.base += 1;
        lane.is_new = false;
        level.floor = lane.turn().service(now);
        level.turns.0.insert(lane.turn(), group);
    }

    /// About how many offered jobs go before a ready one, which has `held_back` others before it under its order key.
    pub fn ahead(&self, class: &Class, entry: Entry, held_back: usize) -> usize {
        let higher_levels = self.offering.rank(&Reverse(class.priority));
        let counted = self.offering.keys().take(higher_levels.min(COUNTED_LEVELS));
        let higher: usize = counted.map(|Reverse(priority)| self.levels[priority].offered).sum();

        let level = &self.levels[&class.priority];
        let lane = &level.lanes[&class.group];
        let own = lane.line.rank(&entry).max(held_back);
        // Every other group gets about one turn for each of this group's.
        let other_lanes = level.turns.0.len() - usize::from(!lane.line.is_empty());
        let others = (own * other_lanes).min(level.offered - lane.line.len());
        let sooner = if lane.line.is_empty() { 0 } else { self.lanes_before(level, lane) };
        let others = (others + sooner).min(level.offered - lane.line.len());
        higher + higher_levels.saturating_sub(COUNTED_LEVELS) + own + others
    }

    /// About how many lanes have their next turn before this one's: those before it in its own run.
    fn lanes_before(&self, level: &Level, lane: &Lane) -> usize {
        let turn = lane.turn();
        level.turns.0.rank(&turn) - level.turns.0.rank(&Turn { base: Service::MIN, ..turn })
    }
}
