//! Reading one message, as its sender.

use anteroom_api::mailboxes::{self as api, GetMessage};

use crate::{
    mailboxes::{Message, access::find_message, view},
    prelude::*,
};

impl Op for GetMessage {
    type Output = api::Message;

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        find_message(state, self.id, caller).map(drop)
    }

    fn look(
        &mut self,
        ran: &mut Ran,
        state: &mut State,
        caller: &Caller,
        step: &mut Step,
    ) -> Result<Look<api::Message>> {
        let shown = view::message(state, self.id, step).expect("it was just found");
        if let Some(park) = ran.watch(&self.query, self.id, shown.version, shown.state.has_ended()) {
            return Ok(Look::Park(park));
        }
        let mut draft = Draft::from(view::explained(state, shown, caller, step));
        view::load_outcome(state, 0, &mut draft, step);
        draft.load::<Message>(self.id, state.messages[self.id].payload, 0, |answer, _, payload| {
            answer.payload = Some(payload)
        });
        Ok(Look::Answer(draft))
    }
}
