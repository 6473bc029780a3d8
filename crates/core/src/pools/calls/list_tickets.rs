//! Listing a pool's line and history.

use anteroom_api::{
    Page,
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

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<Page<Ticket>>> {
        let TicketFilter { state: wanted, user, cursor, limit } = &self.query;
        let line = &state.tickets.index()[&find_pool(state, &self.pool)?];
        let user = if caller.may(Noun::Pools, &self.pool, Action::Manage) { user.as_ref() } else { caller.user() };
        let is_wanted = |number: usize| wanted.is_none_or(|wanted| wanted as usize == number);
        let candidates = |after| -> Box<dyn Iterator<Item = Id>> {
            match user {
                Some(user) => Box::new(ids_under(&line.by_user, user, after)),
                None => Box::new(line.roster.ids(is_wanted, after)),
            }
        };
        Look::answer(page(cursor.as_ref(), *limit, candidates, |id| {
            is_wanted(state.tickets[*id].state() as usize).then(|| view::listed_ticket(state, *id))?
        })?)
    }
}
