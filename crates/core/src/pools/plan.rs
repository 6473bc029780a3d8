//! Who gets what, and which holders are in somebody's way. Working that out changes nothing.
//!
//! Contenders are met in the order of the line. Once one of them finds nothing, those behind it with the same wish
//! would not either, so the work depends on the resources and the different wishes, not on the number who wait.

use std::{cmp::Reverse, collections::BinaryHeap};

use anteroom_api::{Id, Tag};
use foldhash::HashSet;

use super::{
    contenders::{Contenders, Lane},
    resource::Stock,
    wish::{Profile, Wish},
};
use crate::base::Map;

#[derive(Default)]
pub struct Plan {
    /// Waiters, with the free resources that they get.
    pub grants: Vec<(Id, Vec<Id>)>,
    /// The holders whose resources a waiter needs.
    pub wanted: HashSet<Id>,
}

/// A resource that can come free soon.
pub struct Prospect<'a> {
    pub profile: &'a Profile,
    /// Who would have to make way, unless it is only being cleaned.
    pub holder: Option<Id>,
}

/// `prospects` are in the order in which to draw on them.
pub fn plan<'a>(
    contenders: &'a Contenders,
    lanes: impl Iterator<Item = (&'a Wish, &'a Lane)>,
    stock: &'a Stock,
    prospects: Vec<Prospect<'a>>,
) -> Plan {
    let mut planner = Planner {
        contenders,
        stock,
        prospects,
        claimed: HashSet::default(),
        users: Map::default(),
        plan: Plan::default(),
    };
    if !planner.has_anything_left() {
        return planner.plan;
    }
    let mut lanes: Vec<_> = lanes.map(|(wish, lane)| (wish, lane.iter())).collect();
    let numbers = 0..lanes.len();
    let mut next_in = |number: usize| {
        let (wish, lane) = &mut lanes[number];
        lane.next().map(|(place, user)| Reverse((*place, number, *wish, user.as_ref())))
    };
    let mut heads: BinaryHeap<_> = numbers.filter_map(&mut next_in).collect();
    while planner.has_anything_left()
        && let Some(Reverse(((_, ticket), number, wish, user))) = heads.pop()
    {
        if planner.meet(ticket, wish, user) == Outlook::MoreMayFollow {
            heads.extend(next_in(number));
        }
    }
    planner.plan
}

/// For the others with the same wish.
#[derive(PartialEq)]
enum Outlook {
    MoreMayFollow,
    NothingLeft,
}

/// How much of a user's `per_user` the plan has used so far.
#[derive(Default)]
struct Share {
    /// Granted, or kept for a request for several.
    promised: usize,
    /// Prospects that are counted on.
    expected: usize,
}

struct Planner<'a> {
    contenders: &'a Contenders,
    stock: &'a Stock,
    prospects: Vec<Prospect<'a>>,
    /// Free resources that are granted, or kept for a request for several.
    claimed: HashSet<Id>,
    users: Map<Option<&'a Tag>, Share>,
    plan: Plan,
}

impl<'a> Planner<'a> {
    fn has_anything_left(&self) -> bool {
        self.claimed.len() < self.stock.free.len() || !self.prospects.is_empty()
    }

    fn meet(&mut self, ticket: Id, wish: &Wish, user: Option<&'a Tag>) -> Outlook {
        let share = self.users.entry(user).or_default();
        let room = self.contenders.room(user).saturating_sub(share.promised);
        if wish.count > room {
            return Outlook::MoreMayFollow;
        }
        let free = self.stock.free_for(wish).filter(|id| !self.claimed.contains(id));
        let found: Vec<_> = free.take(wish.count).collect();
        let missing = wish.count - found.len();
        if missing == 0 || wish.count > 1 {
            // Nothing is kept for a request that cannot be met until a manager adds or enables a resource.
            if missing > 0 && !self.stock.could_meet(wish) {
                return Outlook::NothingLeft;
            }
            self.claimed.extend(&found);
            share.promised += wish.count;
        }
        if missing == 0 {
            self.plan.grants.push((ticket, found));
            return Outlook::MoreMayFollow;
        }

        let Some(first) = self.prospects.iter().position(|prospect| wish.fits(prospect.profile)) else {
            return Outlook::NothingLeft;
        };
        // One of a user's single requests may still get a free resource while another counts on a prospect.
        if wish.count + share.expected <= room {
            share.expected += usize::from(wish.count == 1);
            let drawn = self.prospects.extract_if(first.., |prospect| wish.fits(prospect.profile)).take(missing);
            self.plan.wanted.extend(drawn.filter_map(|prospect| prospect.holder));
        }
        Outlook::MoreMayFollow
    }
}
