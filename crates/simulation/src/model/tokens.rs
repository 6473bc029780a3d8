//! A token works from its issue until it is revoked or expires, and allows only what it was granted.

use std::{collections::HashMap, iter::successors};

use super::{Call, Model, Verdict, list, text};

pub fn check(model: &Model<'_>) -> Verdict {
    let issues: HashMap<_, _> = model.named("IssueToken").map(|call| (text(&call.answer()["id"]), call)).collect();
    for call in &model.history.calls {
        let Some(id) = call.request.token.as_deref() else { continue };
        // It ends with any of the tokens that led to it.
        let lineage =
            || successors(issues.get(id).copied(), |issue| issues.get(issue.request.token.as_deref()?).copied());
        let revocations = || lineage().flat_map(|issue| model.causes("RevokeToken", text(&issue.answer()["id"]), call));
        let lifetime = |issue: &Call| issue.request.body["expires_in"].as_u64();
        if call.is_answered() {
            let is_revoked = revocations().any(|revocation| revocation.is_answered() && revocation.precedes(call));
            let has_expired = lineage().any(|issue| {
                lifetime(issue).is_some_and(|life| model.clock.must_have_passed(life, issue.sent, call.sent))
            });
            require!(!is_revoked && !has_expired, "a token that has ended is refused", "{id} in {call}");
            let is_strong = list(&issues[id].request.body["grants"]).len() > 1;
            require!(is_strong, "a token allows only what it was granted", "{id} in {call}");
        } else if call.refusal() == Some("unauthorized") {
            let may_have_expired = lineage().any(|issue| {
                lifetime(issue).is_some_and(|life| model.clock.may_have_passed(life, issue.sent, call.latest()))
            });
            require!(revocations().count() > 0 || may_have_expired, "no token is lost", "{id} in {call}");
        }
    }
    Ok(())
}
