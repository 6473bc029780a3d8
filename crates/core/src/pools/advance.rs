//! Moving the line.

use anteroom_api::Id;

use super::{eviction::Review, life, line, plan::plan, presence, resource};
use crate::{base::Step, state::State};

/// Gives out all that can be given, and tells the holders who are in the way. Tickets from `first_new` on have only
/// just joined, so their people are here and need no offer.
pub fn advance(state: &mut State, pool: Id, first_new: Option<Id>, step: &mut Step) {
    let now = step.now();
    let is_planned = resource::stock(state, pool).is_planned & line::of(state, pool).is_planned;
    let is_current = is_planned && line::of(state, pool).review_at.is_none_or(|at| at > now);
    // The silent go first, so that nothing is granted to a waiter who should have been passed over.
    if is_current || presence::next_silence(state, pool).is_some_and(|(at, _)| at <= now) {
        return;
    }
    let settings = state.pools[pool].settings.clone();
    line::of(state, pool).contenders.set_per_user(settings.per_user());
    let review_at = loop {
        let review = Review::of(state, pool, now);
        let (contenders, stock) = (&state.tickets.index()[&pool].contenders, &state.resources.index()[&pool]);
        let plan = plan(contenders, contenders.lanes.iter(), stock, review.prospects(state, pool));
        if plan.grants.is_empty() {
            review.tell(state, &settings, &plan.wanted, step);
            break review.next_at;
        }
        for (ticket, resources) in plan.grants {
            let has_waited = first_new.is_none_or(|first| ticket < first);
            life::grant(state, ticket, &resources, settings.is_attended() && has_waited, step);
        }
    };
    resource::stock(state, pool).is_planned = true;
    let line = line::of(state, pool);
    (line.is_planned, line.review_at) = (true, review_at);
}
