//! Checking a pass, as a proxy in front of a resource does for each request.

use anteroom_api::{Name, pools::Pass};

use crate::{
    pools::{
        Ticket,
        access::find_resource,
        life,
        presence::{self, Sign},
    },
    prelude::*,
};

/// The server makes this call itself: the pass is all the right that it takes.
pub struct CheckPass {
    pub pool: Name,
    pub resource: Name,
    pub pass: Pass,
    /// Whether a person did something.
    pub is_active: bool,
}

impl CheckPass {
    /// The same for every pass that fails, so that it tells nothing about pools, resources or good passes.
    pub fn refusal() -> Problem {
        Problem::new(Code::NotHolding, "send the `pass` of the ticket that holds this resource now, as the token")
    }
}

impl Op for CheckPass {
    type Output = ();

    fn authorize(&self, state: &State, _: &Caller) -> Result<()> {
        let resource = find_resource(state, &self.pool, &self.resource).ok();
        let holds = |ticket: &Ticket| {
            ticket.end.is_none()
                && ticket.start().is_some_and(|start| u128::from_le_bytes(start.secret) == self.pass.secret)
                && ticket.resources().iter().any(|(held, _)| Some(*held) == resource)
        };
        if state.tickets.get(self.pass.ticket).is_some_and(holds) { Ok(()) } else { Err(Self::refusal()) }
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        match self.is_active {
            true => life::confirm(state, self.pass.ticket, step),
            false => presence::hear(state, self.pass.ticket, Sign::Heartbeat, step),
        }
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<()>> {
        // The sign of life may have come too late.
        self.authorize(state, caller).and_then(Look::answer)
    }
}
