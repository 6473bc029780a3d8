//! Listing documents.

use anteroom_api::{
    Page,
    documents::{Document, DocumentFilter, DocumentState, ListDocuments},
};

use crate::{
    base::{
        Roster,
        list::{Direction, discreet_page},
    },
    documents::{access, document::Pile, settings, view},
    prelude::*,
    queues::{Job, own},
};

impl Op for ListDocuments {
    type Output = Page<Document>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        access::require_some(Action::View, caller)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Self::Output>> {
        let (state, filter) = (&*state, &self.query);
        let show = |id: &Id| {
            let document = &state.documents[*id];
            let matches = filter.state.is_none_or(|wanted| view::state_of(state, document) == wanted)
                && filter.group.as_ref().is_none_or(|group| document.group == *group)
                && (filter.owner.is_none() || document.owner == filter.owner)
                && (filter.key.is_none() || document.key == filter.key);
            (matches && access::may(*id, document, Action::View, caller)).then(|| view::brief(state, *id, caller, step))
        };
        Look::answer(discreet_page(
            filter.cursor.as_ref(),
            filter.limit,
            step,
            |last| candidates(state, filter, last),
            show,
        )?)
    }
}

/// The ids that follow `last`, from the index that is likely to be the narrowest.
fn candidates<'a>(state: &'a State, filter: &'a DocumentFilter, last: Option<Id>) -> Box<dyn Iterator<Item = Id> + 'a> {
    let (catalogue, direction) = (state.documents.index(), Direction::of(filter.newest_first));
    let in_pile = |pile: Option<Pile>| direction.in_states(&catalogue.roster, pile.map(|pile| pile as usize), last);
    match filter {
        DocumentFilter { key: Some(key), .. } => direction.under(&catalogue.by_key, key, last),
        DocumentFilter { state: Some(DocumentState::Converting), .. } => {
            let mut converting = Roster::<1>::default();
            let jobs = settings::find(state).into_iter().flat_map(|settings| own::running(state, settings.queue));
            jobs.filter_map(Job::owner).for_each(|document| converting.set(0, document.id, true));
            Box::new(direction.in_states(&converting, None, last).collect::<Vec<_>>().into_iter())
        }
        DocumentFilter { owner: Some(owner), .. } => direction.under(&catalogue.by_owner, owner, last),
        DocumentFilter { state: Some(DocumentState::Queued), .. } => in_pile(Some(Pile::Pending)),
        DocumentFilter { state: Some(DocumentState::Failed), .. } => in_pile(Some(Pile::Failed)),
        DocumentFilter { group: Some(group), .. } => direction.under(&catalogue.by_group, group, last),
        DocumentFilter { state: wanted, .. } => in_pile(wanted.map(|_| Pile::Ready)),
    }
}
