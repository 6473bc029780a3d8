//! A resource has one holder at a time, the line is kept, and a ticket ends only for a cause.

use std::collections::{BTreeMap, BTreeSet};

use super::{Call, Model, Moment, Noun, Object, Verdict, list, number, objects::Sight, text};
use crate::plan::POOL;

fn resources<'a>(sight: &Sight<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    list(&sight.item["resources"]).iter().map(|resource| text(&resource["name"]))
}

/// The first answer to show that it has held.
fn grant<'a>(ticket: &Object<'a>) -> Option<Sight<'a>> {
    ticket.sights.iter().filter(|sight| !sight.item["fence"].is_null()).min_by_key(|sight| sight.call.latest()).copied()
}

/// The calls that show that a ticket was still live when its client was heard.
fn signs_of_life<'a>(model: &Model<'a>, ticket: &Object<'a>) -> Vec<&'a Call> {
    let is_sign = |sight: &&Sight<'a>| {
        sight.state != "ended" && ["RenewTicket", "ConfirmTicket"].contains(&sight.call.request.name)
    };
    let checks = model.about("CheckPass", ticket.id).filter(|call| call.is_answered());
    ticket.sights.iter().filter(is_sign).map(|sight| sight.call).chain(checks).collect()
}

/// It was made no earlier than this.
fn joined<'a>(model: &Model<'a>, ticket: &Object<'a>) -> Moment {
    let absent = ticket.misses.iter().rfind(|miss| ticket.seen_after(miss).count() > 0).map(|miss| miss.sent);
    let first = ticket.sights[0].call;
    let is_own = first.request.name == "JoinPool" && ticket.field("key").is_null();
    let join = model.named("JoinPool").find(|call| is_own && call.request.number == first.request.number);
    absent.max(join.map(|call| call.sent)).unwrap_or_default()
}

pub fn check(model: &Model<'_>) -> Verdict {
    for ticket in model.all(Noun::Ticket) {
        check_life(model, ticket)?;
        check_line(model, ticket)?;
    }
    check_holders(model)?;
    for call in model.named("ListTickets") {
        let (mut taken, mut by_user) = (BTreeSet::new(), BTreeMap::<_, u64>::new());
        for item in list(&call.answer()["items"]).iter().filter(|item| item["state"] != "ended") {
            for name in resources(&Sight { call, state: "", item }) {
                require!(taken.insert(name), "a resource has one holder at a time", "{name} in {call}");
                *by_user.entry(text(&item["user"])).or_default() += 1;
            }
        }
        let limit = model.plan.pool.per_user.or(model.plan.pool.is_attended.then_some(1));
        require!(
            limit.is_none_or(|limit| by_user.values().all(|held| *held <= limit)),
            "`per_user` is kept to",
            "{call}"
        );
    }
    for call in model.audit("GetPool") {
        let is_stuck = list(&call.answer()["resources"])
            .iter()
            .any(|resource| ["taken", "cleaning"].contains(&text(&resource["state"])));
        require!(!is_stuck, "every resource comes back", "{call}");
    }
    Ok(())
}

fn check_life<'a>(model: &Model<'a>, ticket: &Object<'a>) -> Verdict {
    for (before, after) in ticket.changes() {
        let is_allowed = match before.state {
            "ended" | "holding" => {
                [before.state, "ended"].contains(&after.state) && resources(&before).eq(resources(&after))
            }
            _ => true,
        };
        require!(is_allowed, "a ticket never goes back", "{ticket} is {before}, and then {after}");
    }
    if let Some((last, miss)) = ticket.disappearance() {
        require!(
            model.has_cause("DeletePool", POOL, miss),
            "no ticket is lost",
            "{ticket} is {last}, and gone in {miss}"
        );
    }
    if let Some(grant) = grant(ticket) {
        let kind = text(&grant.item["labels"]["kind"]);
        let fitting = resources(&grant).filter(|name| name.starts_with(kind)).count();
        require!(
            fitting as u64 == number(&grant.item["count"]),
            "a ticket gets what it asks for",
            "{ticket} is {grant}"
        );
    }
    let ends = ticket.sights.iter().filter(|sight| sight.state == "ended");
    let Some(end) = ends.min_by_key(|sight| sight.call.latest()) else { return Ok(()) };
    let (settings, joined, at) = (&model.plan.pool, joined(model, ticket), end.call.latest());
    let unheld = ticket.sights.iter().rfind(|sight| ["waiting", "offered"].contains(&sight.state));
    let has_cause = match text(&end.item["reason"]) {
        "released" | "cancelled" | "revoked" => model.has_cause("EndTicket", ticket.id, end.call),
        "lost" => {
            let heard = signs_of_life(model, ticket).iter().map(|call| call.sent).fold(joined, Moment::max);
            model.clock.may_have_passed(settings.alive_timeout, heard, at)
        }
        "time_up" => {
            let since = unheld.map_or(joined, |sight| sight.call.sent);
            settings.max_hold.is_some_and(|max_hold| model.clock.may_have_passed(max_hold, since, at))
        }
        "idle" | "missed" => settings.is_attended && model.clock.may_have_passed(2, joined, at),
        "replaced" => model
            .causes("JoinPool", POOL, end.call)
            .any(|call| call.request.body["on_conflict"] == "replace" && call.request.body["user"] == end.item["user"]),
        _ => model.causes("JoinPool", POOL, end.call).any(|call| {
            let max_wait = call.request.body["max_wait"].as_u64();
            call.request.body["user"] == end.item["user"]
                && max_wait.is_some_and(|wait| model.clock.may_have_passed(wait, call.sent, at))
        }),
    };
    require!(has_cause, "a ticket ends only for a cause", "{ticket} is {end} as {}", end.item["reason"]);
    let stale = model.about("CheckPass", ticket.id).find(|call| call.is_answered() && end.call.precedes(call));
    require!(stale.is_none(), "a pass ends with its hold", "{ticket} is {end}");
    Ok(())
}

/// Of two tickets that held one resource, the one with the lower fence had ended before the other began.
fn check_holders(model: &Model<'_>) -> Verdict {
    let mut holders: Vec<_> = model.all(Noun::Ticket).filter_map(|ticket| Some((ticket, grant(ticket)?))).collect();
    holders.sort_by_key(|(_, grant)| number(&grant.item["fence"]));
    for (place, (later, granted)) in holders.iter().enumerate() {
        for (earlier, first) in &holders[..place] {
            let is_unheld = earlier.seen_after(granted.call).any(|sight| sight.item["fence"].is_null());
            let rises = !is_unheld
                && first.item["fence"] != granted.item["fence"]
                && joined(model, earlier) < granted.call.latest();
            require!(rises, "fences rise", "{earlier} got a lower one than {later}, and later");
            if resources(first).any(|name| resources(granted).any(|other| other == name)) {
                let holds = earlier.seen_after(granted.call).any(|sight| sight.state == "holding")
                    || model
                        .about("CheckPass", earlier.id)
                        .any(|call| call.is_answered() && granted.call.precedes(call));
                require!(!holds, "a resource has one holder at a time", "{later} is {granted}, while {earlier} holds");
            }
        }
    }
    Ok(())
}

/// A waiter whose client is surely there is not overtaken by a later ticket with the same wish.
fn check_line<'a>(model: &Model<'a>, waiter: &Object<'a>) -> Verdict {
    let settings = &model.plan.pool;
    let waiting = waiter.sights.iter().rfind(|sight| sight.state == "waiting");
    let Some(waiting) = waiting.filter(|_| !settings.is_attended && settings.per_user.is_none()) else { return Ok(()) };
    let signs = signs_of_life(model, waiter);
    for other in model.all(Noun::Ticket).filter(|other| other.id > waiter.id) {
        let Some(granted) = grant(other).filter(|granted| granted.call.precedes(waiting.call)) else { continue };
        let is_alike = ["labels", "count", "priority"].into_iter().all(|name| granted.item[name] == waiting.item[name]);
        let unheld = other.sights.iter().rfind(|sight| sight.state == "waiting").map(|sight| sight.call.sent);
        let since = unheld.unwrap_or_else(|| joined(model, other));
        let is_present =
            |heard: Moment| !model.clock.may_have_passed(settings.alive_timeout, heard, granted.call.latest());
        let is_there =
            is_present(joined(model, waiter)) || signs.iter().any(|call| call.sent < since && is_present(call.sent));
        require!(!(is_alike && is_there), "the line is kept", "{other} is {granted}, and {waiter} {waiting}");
    }
    Ok(())
}
