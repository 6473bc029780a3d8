//! Whether one of a document's files may be read now. The server then reads it.

use anteroom_api::{
    Timestamp,
    documents::{
        FileName,
        files::{GetOriginal, GetPage, GetPageSizes, GetPageText, GetPdf, GetText, PageNumber, WIDTHS},
    },
};

use crate::{
    documents::{access, view},
    prelude::*,
};

/// What the server needs to know of a document to send one of its files.
pub struct Readable {
    pub name: FileName,
    pub sha256: String,
    /// `None` while only the first pages are.
    pub ready_at: Option<Timestamp>,
}

#[derive(Clone, Copy)]
enum Wanted {
    Original,
    WholePreview,
    Page(PageNumber),
}

fn readable(state: &State, id: Id, wanted: Wanted, caller: &Caller) -> Result<Readable> {
    let action = if matches!(wanted, Wanted::Original) { Action::Read } else { Action::View };
    let document = access::find(state, id, action, caller)?;
    let private = document.unlocking.preview_for(caller).map(|private| (private.pages, private.made_at));
    let (pages, ready_at) = document.pages().zip(document.ended_at()).or(private).unzip();
    match (wanted, pages) {
        (Wanted::Original, _) | (Wanted::WholePreview, Some(_)) => {}
        (Wanted::Page(number), _) if number.0.get() <= pages.unwrap_or(document.pages_ready()) => {}
        (Wanted::Page(number), Some(pages)) => {
            return Err(Problem::new(Code::NotFound, format!("there is no page {number}: the last is {pages}")).at("n"));
        }
        (_, None) => {
            let detail = match document.error() {
                Some(error) => format!("the document has no preview, since it failed with `{}`", error.code),
                None => format!("the document is still {}: read it with `wait` first", view::state_of(state, document)),
            };
            return Err(Problem::new(Code::NotReady, detail));
        }
    }
    Ok(Readable { name: document.name.clone(), sha256: document.sha256.clone(), ready_at })
}

macro_rules! reads {
    ($call:ident, $wanted:expr $(, $check:expr)?) => {
        impl Op for $call {
            type Output = Readable;

            $(fn check(&self, _: &Limits) -> Result<()> {
                $check(self)
            })?

            fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
                access::require_some(Action::View, caller)
            }

            fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<Readable>> {
                let wanted: fn(&Self) -> Wanted = $wanted;
                Look::answer(readable(state, self.id, wanted(self), caller)?)
            }
        }
    };
}

fn check_width(call: &GetPage) -> Result<()> {
    in_range("width", call.query.width, WIDTHS)
}

reads!(GetOriginal, |_| Wanted::Original);
reads!(GetPdf, |_| Wanted::WholePreview);
reads!(GetText, |_| Wanted::WholePreview);
reads!(GetPageSizes, |_| Wanted::WholePreview);
reads!(GetPage, |call| Wanted::Page(call.n), check_width);
reads!(GetPageText, |call| Wanted::Page(call.n));
