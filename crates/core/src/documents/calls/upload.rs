//! Uploading: one call before the bytes are read, and one once they are stored.

use anteroom_api::{
    MAX_WAIT,
    documents::{self as api, TargetText, Upload},
};

use crate::{
    base::op::gone,
    documents::{Document, access, leftovers, life, unlocking::Unlocking, view},
    prelude::*,
    targets,
};

fn check(upload: &Upload, limits: &Limits) -> Result<()> {
    in_range("wait", upload.wait, Duration::ZERO..=MAX_WAIT)?;
    upload.data.iter().try_for_each(|data| limits.check_field("data", &data.0))
}

fn authorize_notify(upload: &Upload, caller: &Caller) -> Result<()> {
    targets::authorize(caller, "notify", upload.notify.as_ref().map(TargetText::target))
}

/// Refuses whatever can be refused without the file, and answers the id to store it under.
pub struct BeginUpload {
    pub upload: Upload,
    /// Whether more may be said about the file, its group too, in the fields of a form.
    pub is_form: bool,
}

impl Op for BeginUpload {
    type Output = Id;

    fn check(&self, limits: &Limits) -> Result<()> {
        check(&self.upload, limits)
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        if self.is_form && self.upload.group.is_none() {
            caller.require_some(Noun::Documents, Action::Upload)?;
        } else {
            caller.require(Noun::Documents, &self.upload.group_or_default(), Action::Upload)?;
        }
        authorize_notify(&self.upload, caller)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Id>> {
        step.admit()?;
        Look::answer(leftovers::reserve(state, step))
    }
}

/// Makes a document of the file that has been stored under `id`.
pub struct AddDocument {
    pub id: Id,
    pub upload: Upload,
    pub size: u64,
    pub sha256: [u8; 32],
}

impl Op for AddDocument {
    type Output = api::Document;

    const MAKES: Option<Kind> = Some(Document::KIND);

    fn wait(&self) -> Option<Duration> {
        self.upload.wait
    }

    fn check(&self, limits: &Limits) -> Result<()> {
        check(&self.upload, limits)
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Documents, &self.upload.group_or_default(), Action::Upload)?;
        authorize_notify(&self.upload, caller)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        let Self { id, ref upload, size, sha256 } = *self;
        let sha256: String = sha256.iter().map(|byte| format!("{byte:02x}")).collect();
        let group = upload.group_or_default();
        let holders = &state.documents.index().key_holders;
        if let Some(&holder) = upload.key.as_ref().and_then(|key| holders.get(&(group.clone(), key.clone()))) {
            if state.documents[holder].sha256 != sha256 {
                let detail = format!("document `{holder}` has this key and other bytes: delete it, or use another key");
                return Err(Problem::new(Code::KeyConflict, detail).at("key"));
            }
            return Ok(Ran::of(vec![holder], false));
        }
        if !leftovers::is_uploading(state, id) {
            return Err(Problem::new(Code::Unavailable, "the namespace was reloaded during the upload; send it again"));
        }
        state.leftovers.remove(id, step);
        let owner = upload.owner.as_ref().or(caller.user()).cloned();
        let document = Document {
            name: upload.name.clone().unwrap_or_default(),
            size,
            sha256,
            group,
            user: caller.user().cloned(),
            key: upload.key.clone(),
            data: upload.data.clone().map(|data| data.0).unwrap_or_default(),
            notify: upload.notify.as_ref().map(|notify| notify.target().clone()),
            uploaded_at: step.clock.wall(),
            stage: life::enqueue(state, id, owner.clone(), step),
            owner,
            unlocking: Unlocking::default(),
        };
        state.documents.insert_as(id, document, step);
        Ok(Ran::of(vec![id], true))
    }

    fn look(
        &mut self,
        ran: &mut Ran,
        state: &mut State,
        caller: &Caller,
        step: &mut Step,
    ) -> Result<Look<Self::Output>> {
        if let Some(park) = view::await_end(state, ran) {
            return Ok(Look::Park(park));
        }
        let id = ran.ids[0];
        let document = state.documents.get(id).ok_or_else(|| gone("document", id))?;
        Look::answer(if access::may(id, document, Action::View, caller) {
            view::placed(state, id, caller, step)
        } else {
            view::bare(id, view::state_of(state, document))
        })
    }
}
