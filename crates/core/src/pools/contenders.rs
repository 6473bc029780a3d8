//! The waiters that could be served now, grouped by what they wish for.
//!
//! Those who are absent, or held back by `per_user`, are not among them. So matching never steps over anybody, and
//! takes no longer in a longer line.

use std::collections::{BTreeMap, BTreeSet};

use anteroom_api::{Id, Tag, pools::TicketState};

use super::{Ticket, ticket::Place, wish::Wish};
use crate::base::{Map, Sorted};

/// The contenders with one wish, each with its user.
pub type Lane = Sorted<Place, Option<Tag>>;

#[derive(Default)]
pub struct Contenders {
    pub lanes: BTreeMap<Wish, Lane>,
    users: Map<Tag, User>,
    per_user: Option<usize>,
}

#[derive(Default)]
struct User {
    /// Resources held or on offer.
    held: usize,
    present: BTreeMap<Wish, BTreeSet<Place>>,
}

impl User {
    /// Visits the tickets that `per_user` lets through.
    fn each_allowed(&self, per_user: Option<usize>, mut visit: impl FnMut(&Wish, Place)) {
        let limit = per_user.unwrap_or(usize::MAX);
        let room = limit.saturating_sub(self.held);
        // A request for several would starve if its user's later ones could keep on filling the room that it needs.
        let too_large = self.present.iter().filter(|(wish, _)| wish.count > room && wish.count <= limit);
        let barrier = too_large.filter_map(|(_, places)| places.first()).min();
        for (wish, places) in &self.present {
            let allowed = places.iter().take(room / wish.count).take_while(|place| barrier.is_none_or(|b| *place < b));
            allowed.for_each(|place| visit(wish, *place));
        }
    }
}

fn set(lanes: &mut BTreeMap<Wish, Lane>, wish: &Wish, place: Place, user: Option<&Tag>, member: bool) {
    let lane = lanes.entry(wish.clone()).or_default();
    lane.put(place, member.then(|| user.cloned()));
    if lane.is_empty() {
        lanes.remove(wish);
    }
}

impl Contenders {
    pub fn index(&mut self, id: Id, ticket: &Ticket, member: bool) {
        let (wish, place) = (&ticket.wish, ticket.place(id));
        let is_present_waiter = match ticket.state() {
            TicketState::Waiting if !ticket.presence.is_absent => true,
            TicketState::Offered | TicketState::Holding => false,
            TicketState::Waiting | TicketState::Ended => return,
        };
        let Self { lanes, users, per_user } = self;
        let is_limited = per_user.is_some() && ticket.user.is_some();
        if is_present_waiter && !is_limited {
            set(lanes, wish, place, ticket.user.as_ref(), member);
        }
        let Some(name) = &ticket.user else { return };
        let user = users.entry(name.clone()).or_default();
        let mut show = |user: &User, member| {
            if is_limited {
                user.each_allowed(*per_user, |wish, place| set(lanes, wish, place, Some(name), member));
            }
        };
        show(user, false);
        match (is_present_waiter, member) {
            (false, true) => user.held += wish.count,
            (false, false) => user.held -= wish.count,
            (true, true) => drop(user.present.entry(wish.clone()).or_default().insert(place)),
            (true, false) => {
                if user.present.get_mut(wish).is_some_and(|places| places.remove(&place) && places.is_empty()) {
                    user.present.remove(wish);
                }
            }
        }
        show(user, true);
        if user.held == 0 && user.present.is_empty() {
            users.remove(name);
        }
    }

    pub fn set_per_user(&mut self, per_user: Option<u32>) {
        let per_user = per_user.map(|limit| limit as usize);
        let before = std::mem::replace(&mut self.per_user, per_user);
        if before == per_user {
            return;
        }
        for (name, user) in &self.users {
            for (limit, member) in [(before, false), (per_user, true)] {
                user.each_allowed(limit, |wish, place| set(&mut self.lanes, wish, place, Some(name), member));
            }
        }
    }

    /// How many more resources a user may have.
    pub fn room(&self, user: Option<&Tag>) -> usize {
        let Some((limit, user)) = self.per_user.zip(user) else { return usize::MAX };
        limit.saturating_sub(self.users.get(user).map_or(0, |user| user.held))
    }
}
