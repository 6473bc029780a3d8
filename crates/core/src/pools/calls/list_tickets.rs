//! Listing a pool's line and history.

use anteroom_api::{
    Page, Time,
    pools::{ListTickets, Ticket, TicketFilter},
};

use crate::{
    base::{list::page, roster::ids_under},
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
        let TicketFilter { state: wanted, user, resource, since, until, time_zone, cursor, limit } = &self.query;
        let resolve = |field, time: &Option<Time>| {
            time.map(|time| time.resolve(time_zone.as_ref()).map_err(|why| Problem::invalid(field, why))).transpose()
        };
        let (since, until) = (resolve("since", since)?, resolve("until", until)?);
        let line = &state.tickets.index()[&find_pool(state, &self.pool)?];
        let user = if caller.may(Noun::Pools, &self.pool, Action::Manage) { user.as_ref() } else { caller.user() };
        let is_wanted = |number: usize| wanted.is_none_or(|wanted| wanted as usize == number);
        // No id is below the microsecond in which it was given.
        let before_since = since.and_then(|since| u64::try_from(since.0).ok()?.saturating_mul(1000).checked_sub(1));
        let candidates = |after: Option<Id>| -> Box<dyn Iterator<Item = Id>> {
            let after = after.max(before_since.map(Id));
            match (user, resource) {
                (Some(user), _) => Box::new(ids_under(&line.by_user, user, after)),
                (None, Some(resource)) => Box::new(ids_under(&line.by_resource, resource, after)),
                (None, None) => Box::new(line.roster.ids(is_wanted, after)),
            }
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
