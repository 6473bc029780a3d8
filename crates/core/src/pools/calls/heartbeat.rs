//! Showing that a ticket's client is alive.

use anteroom_api::pools::{RenewTicket, Ticket, TicketState};

use crate::{
    pools::{
        access::find_ticket,
        presence::{self, Sign},
        view,
    },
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

    /// A busy server must not cost a living client its hold.
    fn turned_away(&self, state: &mut State, step: &mut Step) {
        presence::hear(state, self.id, Sign::Heartbeat, step);
    }

    fn enter(&mut self, _: &Ran, state: &mut State, step: &mut Step) {
        // Without `after`, the next change is the next from now.
        self.query.after = self.query.after.or_else(|| view::version(state, self.id));
        presence::hear(state, self.id, Sign::RequestOpened, step);
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Ticket>> {
        // An ended ticket has no next change, and its client must stop at once.
        ran.patient &= state.tickets[self.id].state() != TicketState::Ended;
        view::watch_ticket(state, self.id, &self.query, ran, caller, step)
    }

    fn leave(&mut self, _: &Ran, state: &mut State, step: &mut Step) {
        presence::hear(state, self.id, Sign::RequestClosed, step);
    }
}
