//! Leaving the line, releasing a hold, or revoking a ticket.

use anteroom_api::pools::{EndReason, EndTicket, Ticket};

use crate::{
    pools::{access::find_ticket, life, view},
    prelude::*,
};

impl Op for EndTicket {
    type Output = Ticket;

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        find_ticket(state, self.id, caller).map(drop)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        let ticket = &state.tickets[self.id];
        // A backend that joins for its users also leaves for them.
        let is_own = ticket.token == caller.token || ticket.user.as_ref() == caller.user();
        let reason = match (is_own, &ticket.hold) {
            (false, _) => EndReason::Revoked,
            (true, Some(_)) => EndReason::Released,
            (true, None) => EndReason::Cancelled,
        };
        life::end(state, self.id, reason, step);
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Ticket>> {
        Look::answer(view::ticket(state, self.id).expect("it was just found"))
    }
}
