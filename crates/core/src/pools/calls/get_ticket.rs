//! Reading a ticket. That is no sign of life: anybody who manages the pool may watch.

use anteroom_api::pools::{GetTicket, Ticket};

use crate::{
    pools::{access::find_ticket, view},
    prelude::*,
};

impl Op for GetTicket {
    type Output = Ticket;

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        find_ticket(state, self.id, caller).map(drop)
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Ticket>> {
        view::watch_ticket(state, self.id, &self.query, ran, caller, step)
    }
}
