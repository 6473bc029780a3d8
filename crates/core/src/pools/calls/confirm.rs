//! Showing that a person is here.

use anteroom_api::pools::{ConfirmTicket, Ticket};

use crate::{
    pools::{access::find_ticket, life, view},
    prelude::*,
};

impl Op for ConfirmTicket {
    type Output = Ticket;

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        find_ticket(state, self.id, caller).map(drop)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        life::confirm(state, self.id, step);
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Ticket>> {
        Look::answer(view::ticket(state, self.id, caller, step).expect("it was just found"))
    }
}
