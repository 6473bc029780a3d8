//! Who goes next: the highest priority, then the group that has had the least worker time, then the earliest due.

mod level;

use std::{cmp::Reverse, collections::VecDeque};

use anteroom_api::{Id, Tag, Timestamp};

use self::level::{Level, REST_MICROS, Retired};
use super::job::Class;
use crate::base::{Map, STEP_RECORDS, Sorted};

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

impl Part {
    fn offer(self) -> Option<Entry> {
        match self {
            Self::Ready(entry) => entry,
            Self::Offer(entry) => Some(entry),
            Self::Running => None,
        }
    }
}

#[derive(Default)]
pub struct Shares {
    levels: Map<i32, Level>,
    lanes: usize,
    /// The priorities that offer a job.
    offering: Sorted<Reverse<i32>>,
    /// The priorities at which each group offers a job.
    offering_by_group: Sorted<(Group, Reverse<i32>)>,
    /// The priorities that are the highest of some group, and of how many. The next job is at one of these, so a group
    /// at its limit is passed over once, however many priorities it uses.
    leading: Sorted<Reverse<i32>, u32>,
    /// Over all priorities.
    running_by_group: Map<Tag, u32>,
    /// Lanes that may have run out of ready jobs. A change takes a job out and puts it back, so that is judged later.
    emptied: Vec<(i32, Group)>,
    /// Lanes without jobs, by when to look at them again.
    resting: VecDeque<(i64, i32, Group)>,
    /// When a job was last handed out.
    pub served_at: Option<i64>,
}

fn step_count<T: std::ops::Add<Output = T> + std::ops::Sub<Output = T> + From<u8> + Copy>(count: &mut T, up: bool) {
    *count = if up { *count + T::from(1) } else { *count - T::from(1) };
}

impl Shares {
    /// Counts a job in its lane, or with `member` false stops counting it.
    pub fn set(&mut self, class: &Class, part: Part, member: bool, now: i64) {
        let Class { priority, group, .. } = class;
        let level = self.levels.entry(*priority).or_default();
        let lanes_before = level.lanes();
        let (offered, ready) = level.set(group, part, member, now);
        self.lanes += level.lanes() - lanes_before;

        // The first offer or the last.
        if part.offer().is_some() && offered == usize::from(member) {
            self.offering.set(Reverse(*priority), level.offered > 0);
            self.set_offering(group, *priority, member);
        }
        if ready == 0 && !member && self.emptied.last().is_none_or(|last| (last.0, &last.1) != (*priority, group)) {
            self.emptied.push((*priority, group.clone()));
        }
        if let (Part::Running, Some(group)) = (part, group) {
            let running = self.running_by_group.entry(group.clone()).or_default();
            step_count(running, member);
            if *running == 0 {
                self.running_by_group.remove(group);
            }
        }
    }

    fn set_offering(&mut self, group: &Group, priority: i32, member: bool) {
        let highest = |index: &Sorted<(Group, Reverse<i32>)>| {
            let ((first, priority), ()) = index.skipping(|(other, _)| other < group).next()?;
            (first == group).then_some(*priority)
        };
        let before = highest(&self.offering_by_group);
        self.offering_by_group.set((group.clone(), Reverse(priority)), member);
        for (priority, leads) in [(before, false), (highest(&self.offering_by_group), true)] {
            let Some(priority) = priority else { continue };
            let mut groups = self.leading.get(&priority).copied().unwrap_or(0);
            step_count(&mut groups, leads);
            self.leading.put(priority, (groups > 0).then_some(groups));
        }
    }

    /// Lets the groups go that have no job left.
    pub fn retire_idle_lanes(&mut self, now: i64) {
        for _ in 0..STEP_RECORDS {
            let Some((_, priority, group)) = self.resting.pop_front_if(|(until, ..)| *until <= now) else { break };
            self.retire(priority, &group, now);
        }
        while let Some((priority, group)) = self.emptied.pop() {
            if self.retire(priority, &group, now) == Retired::Resting {
                self.resting.push_back((now + REST_MICROS, priority, group));
            }
        }
    }

    fn retire(&mut self, priority: i32, group: &Group, now: i64) -> Retired {
        let Some(level) = self.levels.get_mut(&priority) else { return Retired::Gone };
        let retired = level.retire(group, now);
        self.lanes -= usize::from(retired == Retired::Gone);
        if level.lanes() == 0 {
            self.levels.remove(&priority);
        }
        retired
    }

    pub fn running_in(&self, group: &Tag) -> u32 {
        self.running_by_group.get(group).copied().unwrap_or(0)
    }

    pub fn offers_any(&self) -> bool {
        !self.offering.is_empty()
    }

    /// About how much memory the priorities and groups take.
    pub fn weight(&self) -> usize {
        self.levels.len() * 800 + self.lanes * 650
    }

    /// The job to hand out next.
    ///
    /// Each running job counts `expected_micros` in advance. Otherwise one group would get every job of a batch, since
    /// no time passes within it. Jobs without a group share a lane, but `group_limit` does not apply to them.
    pub fn next(&self, group_limit: Option<u32>, expected_micros: i64, now: i64) -> Option<Id> {
        let below_limit = |group: &Group| {
            group_limit
                .is_none_or(|limit| group.as_ref().and_then(|group| self.running_by_group.get(group)) < Some(&limit))
        };
        let next_at = |Reverse(priority): &Reverse<i32>| {
            self.levels[priority].next(group_limit, below_limit, now + expected_micros)
        };
        self.leading.keys().find_map(next_at)
    }

    /// Notes that a job of this class is about to be handed out.
    pub fn serve(&mut self, class: &Class, now: i64) {
        self.served_at = Some(now);
        self.levels.get_mut(&class.priority).expect("an offered job has its level").serve(&class.group, now);
    }

    /// About how many offered jobs go before a ready one, which has `held_back` others before it under its order key.
    pub fn ahead(&self, class: &Class, entry: Entry, held_back: usize) -> usize {
        let higher_levels = self.offering.rank(&Reverse(class.priority));
        let counted = self.offering.keys().take(higher_levels.min(COUNTED_LEVELS));
        let higher: usize = counted.map(|Reverse(priority)| self.levels[priority].offered).sum();
        let own_level = self.levels[&class.priority].ahead(&class.group, entry, held_back);
        higher + higher_levels.saturating_sub(COUNTED_LEVELS) + own_level
    }
}
