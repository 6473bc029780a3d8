//! Listing a pool's line and history.

use anteroom_api::{
    Page, Time,
    pools::{ListTickets, Ticket, TicketFilter},
};

use crate::{
    base::list::{Direction, page},
    pools::{access::find_pool, view},
    prelude::*,
};

impl Op for ListTickets {
    type Output = Page<Ticket>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        let of_another = self.query.user.is_some() && self.query.user.as_ref() != caller.user();
        caller.require(Noun::Pools, &self.pool, if of_another { Action::Manage } else { Action::Join })
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Page<Ticket>>> {
        let TicketFilter { state: wanted, user, resource, since, until, time_zone, newest_first, cursor, limit } =
            &self.query;
        let resolve = |field, time: &Option<Time>| {
            time.map(|time| time.resolve(time_zone.as_ref()).map_err(|why| Problem::invalid(field, why))).transpose()
        };
        let (since, until) = (resolve("since", since)?, resolve("until", until)?);
        let line = &state.tickets.index()[&find_pool(state, &self.pool)?];
        let user = if caller.may(Noun::Pools, &self.pool, Action::Manage) { user.as_ref() } else { caller.user() };
        let is_wanted = |number: usize| wanted.is_none_or(|wanted| wanted as usize == number);
        // No id is below the microsecond in which it was given.
        let before_since = since.and_then(|since| u64::try_from(since.0).ok()?.saturating_mul(1000).checked_sub(1));
        let (direction, floor) = (Direction::of(*newest_first), before_since.map(Id));
        let candidates = |last: Option<Id>| {
            let last = if direction.newest_first { last } else { last.max(floor) };
            let ids = match (user, resource) {
                (Some(user), _) => direction.under(&line.by_user, user, last),
                (None, Some(resource)) => direction.under(&line.by_resource, resource, last),
                (None, None) => direction.in_states(&line.roster, wanted.map(|state| state as usize), last),
            };
            ids.take_while(move |id| Some(*id) > floor)
        };
        Look::answer(page(cursor.as_ref(), *limit, candidates, |id| {
            let ticket = &state.tickets[*id];
            let belongs = is_wanted(ticket.state() as usize)
                && resource.as_ref().is_none_or(|wanted| ticket.resources().iter().any(|(_, name)| name == wanted))
                && since.is_none_or(|since| ticket.joined_at >= since)
                && until.is_none_or(|until| ticket.joined_at < until);
            belongs.then(|| view::listed_ticket(state, *id, &step.clock))?
        })?)
    }
}
