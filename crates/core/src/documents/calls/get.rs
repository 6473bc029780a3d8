//! Reading a document.

use anteroom_api::documents::{Document, GetDocument};

use crate::{
    documents::{access, view},
    prelude::*,
};

/// How often a call that watches the version looks at the place in line, which changes without waking anybody.
const PLACE_CHECK: Duration = Duration::secs(1);

impl Op for GetDocument {
    type Output = Document;

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        access::find(state, self.id, Action::View, caller).map(drop)
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Document>> {
        let shown = view::placed(state, self.id, caller, step);
        let Some(park) = ran.watch(&self.query, self.id, shown.version.unwrap_or_default(), shown.state.has_ended())
        else {
            return Look::answer(shown);
        };
        let next_check = self.query.after.and(shown.ahead).map(|_| step.now() + PLACE_CHECK);
        Ok(Look::Park(park.or_on(state.documents[self.id].job().map(Topic::Record)).or_at(next_check)))
    }
}
