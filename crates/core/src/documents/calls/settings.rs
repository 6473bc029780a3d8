//! Reading and changing how documents are converted.

use anteroom_api::documents::{DocumentSettings, GetDocumentSettings, SetDocumentSettings};

use crate::{
    documents::{access, settings, view},
    prelude::*,
    queues::own,
};

impl Op for GetDocumentSettings {
    type Output = DocumentSettings;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        access::require_managing_all(caller)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<DocumentSettings>> {
        Look::answer(view::settings(state))
    }
}

impl Op for SetDocumentSettings {
    type Output = DocumentSettings;

    fn check(&self, _: &Limits) -> Result<()> {
        own::check_attempts(self.body.timeout.value().copied(), self.body.max_attempts.value().copied())
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        access::require_managing_all(caller)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        let (changes, id) = (&self.body, settings::ensure(state, step));
        state.document_settings.update(id, step, |stored| changes.timeout_per_mib.apply(&mut stored.timeout_per_mib));
        state.queues.update(state.document_settings[id].queue, step, |queue| {
            let queue = &mut queue.settings;
            changes.paused.apply(&mut queue.paused);
            changes.timeout.apply(&mut queue.timeout);
            changes.max_attempts.apply(&mut queue.max_attempts);
            // A setting that was reset goes back to the default for documents, and not to that for queues.
            queue.timeout.get_or_insert(settings::TIMEOUT);
            queue.max_attempts.get_or_insert(settings::MAX_ATTEMPTS);
        });
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<DocumentSettings>> {
        Look::answer(view::settings(state))
    }
}
