//! A document stays until it is deleted, and its files are removed exactly when it is no more.

use std::collections::BTreeMap;

use super::{Call, Model, Noun, Verdict, list, text};

pub fn check(model: &Model<'_>) -> Verdict {
    let mut removals = BTreeMap::new();
    for call in model.named("AwaitLeftovers") {
        removals.extend(list(call.answer()).iter().map(|id| (text(id), call)));
    }
    for document in model.all(Noun::Document) {
        for (before, after) in document.changes() {
            let is_retried =
                || model.causes("RetryDocument", document.id, after.call).any(|call| call.sent > before.call.sent);
            let is_allowed =
                before.state == after.state || before.state != "ready" && (before.state != "failed" || is_retried());
            require!(is_allowed, "a conversion that has ended stays so", "{document} is {before}, and then {after}");
        }
        let is_ready = |call: &Call| call.request.body["outcome"] == "ready";
        for sight in document.sights.iter().filter(|sight| sight.state == "ready") {
            let is_converted = model.causes("ReportConversion", document.id, sight.call).any(is_ready);
            require!(is_converted, "only a converted document is ready", "{document} is {sight}");
        }
        for report in model.about("ReportConversion", document.id).filter(|call| call.is_answered() && is_ready(call)) {
            let stays = document.seen_after(report).all(|sight| sight.state == "ready");
            require!(stays, "a conversion that has ended stays so", "{document} after {report}");
        }
        for loss in document.disappearance().map(|(_, miss)| miss).into_iter().chain(removals.get(document.id).copied())
        {
            let is_deleted =
                model.has_cause("DeleteDocument", document.id, loss) && document.seen_after(loss).count() == 0;
            require!(is_deleted, "no document or file is lost", "{document} in {loss}");
        }
        for deletion in model.about("DeleteDocument", document.id).filter(|call| call.is_answered()) {
            require!(
                document.seen_after(deletion).count() == 0,
                "what is gone stays gone",
                "{document} after {deletion}"
            );
        }
    }
    for stored in model.named("MayStore").filter(|call| *call.answer() == true) {
        let id = &*stored.request.about;
        let is_kept =
            model.objects.get(id).is_some_and(|document| document.last().call.sent > model.history.audit_from);
        let is_removed = removals.get(id).is_some_and(|removal| removal.latest() > stored.sent);
        require!(is_kept || is_removed, "no file is left behind", "{id} of {stored}");
    }
    Ok(())
}
