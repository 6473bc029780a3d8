//! What the server as a whole promises: no damage of its own making, and full service once the faults have stopped.

use super::{Model, Moment, Outcome, Verdict, is_unfinished, list, text};
use crate::scheduler::{MILLISECOND, SECOND};

/// For a few commits on a disk in good health.
const ANSWER_MICROS: u64 = 500 * MILLISECOND;

pub fn check(model: &Model<'_>) -> Verdict {
    let history = model.history;
    for call in &history.calls {
        let answer = call.answer();
        let mut errors = list(&answer["errors"]).iter().chain([answer]).map(|holder| text(&holder["error"]));
        let is_damaged = call.refusal() == Some("damaged") || errors.any(|error| error.contains("damaged"));
        require!(!is_damaged, "no payload is lost", "{call}");
        if call.sent > history.calm_from && call.closed != Moment::NEVER {
            let is_served = !matches!(call.outcome, Outcome::Unknown | Outcome::Refused("disk_full" | "overloaded"));
            require!(is_served, "service resumes", "{call}: {}", call.outcome);
            let (took, wait) = (call.closed.micros - call.sent.micros, call.request.wait().unwrap_or(0) * SECOND);
            require!(
                took <= wait + ANSWER_MICROS || call.request.name == "AwaitLeftovers",
                "an answer comes in time",
                "{call} took {took} µs"
            );
        }
    }
    for lister in ["ListJobs", "ListMessages", "ListTickets", "ListSchedules", "ListDocuments"] {
        for call in model.audit(lister) {
            for item in list(&call.answer()["items"]) {
                let name = item.get("id").unwrap_or(&item["name"]);
                require!(!is_unfinished(item), "everything ends", "{name} is still {} in {call}", item["state"]);
            }
        }
    }
    Ok(())
}
