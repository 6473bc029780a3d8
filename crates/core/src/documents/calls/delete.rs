//! Deleting a document.

use anteroom_api::documents::{DeleteDocument, Document};

use crate::{
    documents::{access, life, view},
    prelude::*,
};

impl Op for DeleteDocument {
    type Output = Document;

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        caller.require_some(Noun::Documents, Action::Upload)?;
        access::require_handling(access::find(state, self.id, Action::View, caller)?, caller)
    }

    // The answer shows the document as it was, so there is no `run`.
    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Document>> {
        let shown = view::brief(state, self.id, caller, step);
        life::delete(state, self.id, step);
        Look::answer(shown)
    }
}
