//! A step fires once, not early, and never from a definition that has been replaced.

use std::collections::BTreeMap;

use super::{Call, Model, Verdict, list, number, text};
use crate::plan::SCHEDULES;

pub fn check(model: &Model<'_>) -> Verdict {
    SCHEDULES.into_iter().try_for_each(|name| check_schedule(model, name))
}

fn check_schedule(model: &Model<'_>, name: &'static str) -> Verdict {
    let verbs = ["SetSchedule", "GetSchedule", "FireSchedule", "CancelSchedule"].into_iter();
    let shown = verbs.flat_map(|verb| model.about(verb, name)).map(|call| (call, call.answer()));
    let listed = model
        .named("ListSchedules")
        .flat_map(|call| list(&call.answer()["items"]).iter().map(move |item| (call, item)));
    let sights: Vec<_> = shown.chain(listed).filter(|(_, schedule)| schedule["name"] == name).collect();
    let revision_before = |call: &Call| {
        let earlier = sights.iter().filter(|(earlier, _)| earlier.precedes(call));
        earlier.map(|(_, schedule)| number(&schedule["revision"])).max().unwrap_or(0)
    };
    for (call, schedule) in &sights {
        let asked = call
            .request
            .parameter("revision")
            .map_or(number(&call.request.body["revision"]), |given| given.parse().unwrap());
        let (revision, before) = (number(&schedule["revision"]), revision_before(call));
        require!(
            revision >= before.max(asked) && (asked == 0 || asked >= before),
            "revisions only rise",
            "{name} in {call}"
        );
    }
    for call in model.audit("ListSchedules").filter(|call| revision_before(call) > 0) {
        let schedule = list(&call.answer()["items"]).iter().find(|schedule| schedule["name"] == name);
        require!(schedule.is_some(), "no schedule is lost", "{name} is not in {call}");
    }

    let mut firings = BTreeMap::new();
    for posted in model.objects.values().filter(|object| object.field("source")["schedule"] == name) {
        let (source, payload) = (posted.field("source"), posted.field("payload"));
        let put = model
            .about("SetSchedule", name)
            .find(|call| call.may_have_run() && call.request.body["revision"] == source["revision"]);
        let Some(put) = put.filter(|put| payload.is_null() || *payload == put.request.body["payload"]) else {
            require!(false, "a firing has its definition's payload", "{posted}");
            continue;
        };
        let definition = &put.request.body;
        let recurs = definition.get("every").or(definition.get("cron")).is_some();
        let firing = (number(&source["revision"]), text(&source["step"]), recurs.then(|| text(&source["due_at"])));
        let twin = firings.insert(firing, posted.id);
        require!(twin.is_none(), "a step fires once", "{posted} and {twin:?}");

        let first = posted.sights[0].call;
        let is_due = model.clock.may_be_due(number(&definition["delay"]), put.sent, first.latest());
        require!(
            is_due || model.has_cause("FireSchedule", name, first),
            "no step fires early",
            "{posted} is in {first}"
        );
        for sight in &posted.sights {
            let is_handed_out = sight.call.request.name == "ClaimJobs" || sight.call.request.parameter("ack").is_some();
            let is_stale = is_handed_out && revision_before(sight.call) > number(&source["revision"]);
            require!(!is_stale, "nothing stale is handed out", "{posted} is {sight}");
        }
    }

    // A step of the last definition that is said to be done has a job or message that is.
    for (call, schedule) in sights.iter().filter(|(call, _)| call.sent > model.history.audit_from) {
        for step in list(&schedule["steps"]) {
            let posted = step["job"].as_str().or(step["message"].as_str()).and_then(|id| model.objects.get(id));
            let last = posted.map(|posted| posted.last()).filter(|last| last.call.sent > model.history.audit_from);
            let agrees = last.is_none_or(|last| ["done", "acked"].contains(&last.state) == (step["state"] == "done"));
            let has_ended = !["waiting", "fired"].contains(&text(&step["state"]));
            require!(has_ended && agrees, "a step ends as its job does", "{} of {name} in {call}", step["name"]);
        }
    }
    Ok(())
}
