//! Documents as monitoring sees them: one line, that of the conversions of all groups.

use anteroom_api::{
    Name, Pattern, Tag, Timestamp,
    documents::DocumentCounts,
    monitoring::{ConcernCode, Condition, Found, FoundKind},
};

use super::{Document, access, settings, view};
use crate::{
    base::{
        list::SCAN,
        meters::Level,
        survey::{FOUND_PER_LINE, Lines, Survey, tags_from},
        wording::counted,
    },
    prelude::*,
    queues::own,
};

pub struct DocumentLines;

/// The queue whose jobs stand for documents.
pub fn conversion_queue(state: &State) -> Option<Id> {
    settings::find(state).map(|settings| settings.queue)
}

/// The document that has waited longest, and since when.
fn oldest(state: &State) -> Option<(&Document, Timestamp)> {
    let job = &state.jobs[own::oldest_ready(state, conversion_queue(state)?)?];
    Some((state.documents.get(job.owner()?.id)?, job.due))
}

fn found(state: &State, id: Id) -> Found {
    let document = &state.documents[id];
    Found::new(FoundKind::Document, &document.name).record(id, view::state_of(state, document)).within(&document.group)
}

impl Lines for DocumentLines {
    fn noun(&self) -> Noun {
        Noun::Documents
    }

    fn found_as(&self) -> Option<FoundKind> {
        None
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn count(&self, state: &State) -> usize {
        conversion_queue(state).iter().len()
    }

    fn names<'a>(
        &self,
        state: &'a State,
        patterns: Vec<&'a Pattern>,
        after: Option<Name>,
    ) -> Box<dyn Iterator<Item = Name> + 'a> {
        let is_asked = |name: &Name| Some(name) > after.as_ref() && patterns.iter().any(|names| names.matches(name));
        Box::new(conversion_queue(state).map(|_| settings::queue_name()).filter(is_asked).into_iter())
    }

    fn subject(&self, state: &State, name: &Name) -> Option<Subject> {
        conversion_queue(state).filter(|_| *name == settings::queue_name()).map(Subject::Queue)
    }

    fn name(&self, _: &State, _: &Subject) -> Option<Name> {
        Some(settings::queue_name())
    }

    fn census(&self, state: &State) -> Vec<(String, u64)> {
        let DocumentCounts { queued, converting, ready, failed } = view::counts(state);
        let counts = [("queued", queued), ("converting", converting), ("ready", ready), ("failed", failed)];
        counts.map(|(word, count)| (word.to_owned(), count)).into()
    }

    fn total_level(&self, state: &State) -> Level {
        let counts = view::counts(state);
        Level { waiting: counts.queued, active: counts.converting, waiting_since: None }
    }

    fn level(&self, state: &State, _: &Name) -> Level {
        Level { waiting_since: oldest(state).map(|(_, since)| since), ..self.total_level(state) }
    }

    fn survey(&self, state: &State, name: &Name, step: &Step) -> Survey {
        let settings = view::settings(state);
        let mut survey = Survey {
            level: self.level(state, name),
            counts: self.census(state),
            condition: settings.paused.then_some(Condition::Paused),
            waiting_for: oldest(state).and_then(|(document, _)| view::waiting_for(state, document, step)),
            concerns: Vec::new(),
        };
        survey.concern_if(settings.counts.failed > 0, ConcernCode::GivenUp, || {
            format!("{} could not be converted.", counted(settings.counts.failed, "document"))
        });
        survey
    }

    fn find_id(&self, state: &State, id: Id, caller: &Caller) -> Option<Found> {
        access::find(state, id, Action::View, caller).ok().map(|_| found(state, id))
    }

    /// Rights to documents go by group and not by line, so [`find_by_text`] searches them.
    fn find_in(&self, _: &State, _: &Name, _: &Tag) -> Vec<Found> {
        Vec::new()
    }
}

/// Groups and owners by their start, and documents by the start of their key or name. Only the newest are searched
/// for other parts of a name.
pub fn find_by_text(state: &State, text: &Tag, caller: &Caller) -> Vec<Found> {
    let (catalogue, lower_case) = (state.documents.index(), text.to_lowercase());
    let keyed = catalogue.by_key.skipping(|(key, _)| key < text).take_while(|((key, _), ())| key.starts_with(&**text));
    let named = catalogue.by_name.skipping(|(name, _)| *name < lower_case);
    let named = named.take_while(|((name, _), ())| name.starts_with(&lower_case));
    let has_it_inside = |id: &Id| state.documents[*id].name.to_lowercase().contains(&lower_case);
    let inside = catalogue.roster.ids_before(|_| true, None).take(SCAN).filter(has_it_inside);
    let candidates = keyed.map(|((_, id), ())| *id).take(SCAN).chain(named.map(|((_, id), ())| *id).take(SCAN));

    let mut ids = Vec::new();
    for id in candidates.chain(inside) {
        if !ids.contains(&id) && access::may(id, &state.documents[id], Action::View, caller) {
            ids.push(id);
        }
        if ids.len() == 2 * FOUND_PER_LINE {
            break;
        }
    }
    let may_view = |group: &str| caller.may(Noun::Documents, group, Action::View);
    let mut all = tags_from(&catalogue.by_group, text, FoundKind::DocumentGroup, may_view);
    if access::require_managing_all(caller).is_ok() {
        all.extend(tags_from(&catalogue.by_owner, text, FoundKind::DocumentOwner, |_| true));
    }
    all.extend(ids.into_iter().map(|id| found(state, id)));
    all
}
