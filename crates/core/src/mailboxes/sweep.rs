//! Has the mailboxes under a prefix tended after its settings changed, a step's worth at a time.

use anteroom_api::{Id, Name, Pattern};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    base::{Due, Record, STEP_RECORDS, Steady, Step, list::names_matching},
    state::State,
    subject::Subject,
};

#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct PrefixSweep {
    #[n(0)]
    names: Pattern,
    #[cbor(skip)]
    #[serde(skip)]
    after: Option<Name>,
    #[cbor(skip)]
    #[serde(skip)]
    next_at: Steady,
}

impl Record for PrefixSweep {
    type Index = ();

    fn deadline(&self) -> Option<Due> {
        Some(Due::Steady(self.next_at))
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        let Self { names, after, .. } = &state.prefix_sweeps[id];
        let names = names_matching(&state.messages.index().names, vec![names], after.clone());
        let mut stretch: Vec<_> = names.take(STEP_RECORDS).collect();
        stretch.iter().for_each(|name| step.touch(Subject::Mailbox(name.clone())));
        if stretch.len() < STEP_RECORDS {
            state.prefix_sweeps.remove(id, step);
        } else {
            let next_at = step.soon();
            state
                .prefix_sweeps
                .update_unsaved(id, step, |sweep| (sweep.after, sweep.next_at) = (stretch.pop(), next_at));
        }
    }
}

/// Follows a change of the settings of `names`. Those of one mailbox have it tended by themselves.
pub fn start(state: &mut State, names: &Pattern, step: &mut Step) {
    if matches!(names, Pattern::Prefix(_)) {
        let id =
            state.prefix_sweeps.insert(PrefixSweep { names: names.clone(), after: None, next_at: step.now() }, step);
        PrefixSweep::on_deadline(state, id, step);
    }
}
