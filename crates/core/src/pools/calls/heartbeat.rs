//! Showing that a ticket's client is alive.

use anteroom_api::pools::{RenewTicket, Ticket, TicketState};

use crate::{
    pools::{access::find_ticket, life, view},
    prelude::*,
};

impl Op for RenewTicket {
    type Output = Ticket;

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        find_ticket(state, self.id, caller).map(drop)
    }

    fn enter(&mut self, _: &Ran, state: &mut State, step: &mut Step) {
        // Without `after`, the next change is the next from now.
        self.query.after = self.query.after.or_else(|| Some(view::listed_ticket(state, self.id)?.version));
        life::hear(state, &[self.id], true, step);
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Ticket>> {
        // An ended ticket has no next change, and its client must stop at once.
        ran.patient &= state.tickets[self.id].state() != TicketState::Ended;
        view::watch_ticket(state, self.id, &self.query, ran)
    }

    fn leave(&mut self, _: &Ran, state: &mut State, step: &mut Step) {
        life::hear(state, &[self.id], false, step);
    }
}
