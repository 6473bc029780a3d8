//! Changing the settings of a mailbox or a prefix.

use anteroom_api::mailboxes::{Mailbox, MailboxChanges, SetMailbox};

use crate::{
    base::forecast::{Description, Forecast, Foreseeable},
    mailboxes::{
        MailboxSettings,
        access::managing,
        settings::{self, Given},
        sweep, view,
    },
    prelude::*,
    targets,
};

impl Op for SetMailbox {
    type Output = Mailbox;

    fn check(&self, _: &Limits) -> Result<()> {
        changed(None, &self.body).check()
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_grant(&managing(&self.mailbox))?;
        targets::authorize(caller, "notify", self.body.notify.value())
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        let existing = settings::record_of(state, &self.mailbox);
        let given = changed(existing.map(|id| &state.mailbox_settings[id].given), &self.body);
        match existing {
            Some(id) if given == Given::default() => drop(state.mailbox_settings.remove(id, step)),
            Some(id) => state.mailbox_settings.update(id, step, |settings| settings.given = given),
            None if given == Given::default() => {}
            None => {
                step.admit()?;
                state.mailbox_settings.insert(MailboxSettings { names: self.mailbox.clone(), given }, step);
            }
        }
        sweep::start(state, &self.mailbox, step);
        Ok(Ran::of(Vec::new(), existing.is_none()))
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Mailbox>> {
        Look::answer(view::mailbox(state, self.mailbox.clone(), step))
    }
}

impl Foreseeable for SetMailbox {
    fn foresee(&self, state: &State, _: &mut Step) -> Result<Forecast> {
        let before = settings::record_of(state, &self.mailbox).map(|id| &state.mailbox_settings[id].given);
        let after = changed(before, &self.body);
        // Without settings there is no record to make.
        let changes = after != before.cloned().unwrap_or_default();
        Ok(Forecast { before: before.map(Description::of), after: Description::of(&after), changes })
    }
}

fn changed(before: Option<&Given>, changes: &MailboxChanges) -> Given {
    let mut given = before.cloned().unwrap_or_default();
    changes.max_depth.apply(&mut given.max_depth);
    changes.when_full.apply(&mut given.when_full);
    changes.offline_after.apply(&mut given.offline_after);
    changes.keep_done.apply(&mut given.keep_done);
    changes.notify.apply(&mut given.notify);
    given
}
