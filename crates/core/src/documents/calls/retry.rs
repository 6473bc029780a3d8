//! Converting a failed document again.

use anteroom_api::documents::{ConversionErrorCode, Document, RetryDocument};

use crate::{
    documents::{access, life, view},
    prelude::*,
};

impl Op for RetryDocument {
    type Output = Document;

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        let document = access::find(state, self.id, Action::View, caller)?;
        // Whoever may view a document may also unlock it for themselves, which the viewer's prompt does.
        if self.body.password.is_some() { Ok(()) } else { access::require_handling(document, caller) }
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        let document = &state.documents[self.id];
        let Some(error) = document.error() else {
            let detail =
                format!("the document is {}, and only a failed one can be retried", view::state_of(state, document));
            return Err(Problem::new(Code::WrongState, detail));
        };
        if error.code != ConversionErrorCode::Password {
            access::require_handling(document, caller)?;
        }
        let reader = (!access::may_handle(document, caller)).then_some(caller);
        life::retry(state, self.id, self.body.password.clone(), reader, step);
        Ok(Ran::of(vec![self.id], false))
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Document>> {
        match view::await_end(state, ran) {
            Some(park) => Ok(Look::Park(park)),
            None => Look::answer(view::placed(state, self.id, caller, step)),
        }
    }
}
