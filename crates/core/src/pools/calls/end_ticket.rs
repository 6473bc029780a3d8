//! Leaving the line, releasing a hold, or revoking a ticket.

use anteroom_api::pools::{EndReason, EndTicket, Ticket};

use crate::{
    pools::{access::find_ticket, life, view},
    prelude::*,
};

impl Op for EndTicket {
    type Output = Ticket;

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        let pool = &state.pools[find_ticket(state, self.id, caller)?.pool];
        match self.query.revoke {
            Some(true) => caller.require(Noun::Pools, &pool.name, Action::Manage).map_err(|why| why.at("revoke")),
            _ => Ok(()),
        }
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        let ticket = &state.tickets[self.id];
        let is_own = ticket.belongs_to(caller) && self.query.revoke != Some(true);
        let reason = match (is_own, ticket.start()) {
            (false, _) => EndReason::Revoked,
            (true, Some(_)) => EndReason::Released,
            (true, None) => EndReason::Cancelled,
        };
        life::end(state, self.id, reason, step);
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Ticket>> {
        Look::answer(view::ticket(state, self.id, caller, step).expect("it was just found"))
    }
}
