//! Listing mailboxes, and after them the prefixes that have settings.

use anteroom_api::{
    Page, Pattern,
    mailboxes::{ListMailboxes, Mailbox},
};

use crate::{
    base::list::{names_matching, page},
    mailboxes::{access::managing, view},
    prelude::*,
};

impl Op for ListMailboxes {
    type Output = Page<Mailbox>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_some(Noun::Mailboxes, Action::Manage)
    }

    fn look(
        &mut self,
        _: &mut Ran,
        state: &mut State,
        caller: &Caller,
        step: &mut Step,
    ) -> Result<Look<Page<Mailbox>>> {
        let candidates = |after: Option<Pattern>| {
            let managed = caller.patterns(Noun::Mailboxes, Action::Manage).collect();
            let (managed, name, prefix) = match after {
                None => (managed, None, None),
                Some(Pattern::Exact(name)) => (managed, Some(name), None),
                Some(Pattern::Prefix(prefix)) => (Vec::new(), None, Some(prefix)),
            };
            let prefixes = state.mailbox_settings.index().prefixes.after(prefix.as_ref());
            let prefixes = prefixes.map(|(prefix, _)| Pattern::Prefix(prefix.clone()));
            let names = names_matching(&state.messages.index().names, managed, name).map(Pattern::Exact);
            names.chain(prefixes.filter(|prefix| caller.covers(&managing(prefix))))
        };
        let show = |names: &Pattern| Some(view::mailbox(state, names.clone(), step));
        Look::answer(page(self.query.cursor.as_ref(), self.query.limit, candidates, show)?)
    }
}
