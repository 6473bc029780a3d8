//! Messages arrive in order and at least once, and end only for a cause.

use std::collections::HashMap;

use super::{Call, Model, Noun, Object, Verdict, is_unfinished, list, number, objects::Sight, text};

/// The last message that each cursor was handed out with.
type Cursors<'a> = HashMap<&'a str, &'a str>;

fn is_delivery(call: &Call) -> bool {
    call.request.parameter("ack").is_some()
}

fn is_open(sight: &Sight<'_>) -> bool {
    is_delivery(sight.call) || is_unfinished(sight.item)
}

/// The last message that a call acknowledges by a cursor.
fn acknowledged_through<'a>(cursors: &Cursors<'a>, call: &Call) -> Option<&'a str> {
    cursors.get(call.request.parameter("ack").unwrap_or(text(&call.request.body["cursor"]))).copied()
}

pub fn check(model: &Model<'_>) -> Verdict {
    let mut cursors = Cursors::new();
    for read in model.named("ReadMessages").filter(|call| is_delivery(call)) {
        let ids: Vec<_> = list(&read.answer()["messages"]).iter().map(|message| text(&message["id"])).collect();
        require!(ids.is_sorted(), "messages arrive in order", "{read}");
        cursors.extend(ids.last().map(|last| (text(&read.answer()["cursor"]), *last)));
    }
    let mut sent = HashMap::new();
    for send in model.named("SendMessages") {
        let first = model.named("SendMessages").find(|call| call.request.number == send.request.number).unwrap_or(send);
        for (asked, answered) in list(&send.request.body).iter().zip(list(send.answer())) {
            sent.insert(
                text(&answered["id"]),
                Sending { first, answered: send, ttl: number(&asked["ttl"]), most: number(&asked["max_deliveries"]) },
            );
        }
    }
    for message in model.all(Noun::Message) {
        check_changes(message)?;
        check_order(model, message)?;
        for sight in &message.sights {
            check_cause(model, &cursors, message, sent.get(message.id), *sight)?;
        }
        check_acknowledgements(model, &cursors, message)?;
        if let Some((last, miss)) = message.disappearance() {
            let since = message.seen_before(miss).rfind(|sight| is_open(sight)).map(|sight| sight.call.sent);
            let is_old = model.clock.may_have_passed(model.plan.keep_done, since.unwrap_or_default(), miss.latest());
            let is_deleted = model.has_cause("DeleteMailbox", message.place, miss);
            require!(
                is_old || is_deleted || model.plan.sheds_history(),
                "no message is lost",
                "{message} is {last}, and gone in {miss}"
            );
        }
    }
    Ok(())
}

/// How a message was sent, if that was ever answered.
struct Sending<'a> {
    /// The first call of its request.
    first: &'a Call,
    answered: &'a Call,
    ttl: u64,
    most: u64,
}

fn check_changes(message: &Object<'_>) -> Verdict {
    for (before, after) in message.changes() {
        let stays = is_open(&before) || before.state == after.state;
        require!(stays, "a message that has ended stays so", "{message} is {before}, and then {after}");
        let least = number(&before.item["deliveries"]) + u64::from(is_delivery(after.call));
        require!(
            number(&after.item["deliveries"]) >= least,
            "every delivery is counted",
            "{message} is {before}, and then {after}"
        );
    }
    Ok(())
}

/// While a message has not left, no later one does.
fn check_order<'a>(model: &Model<'a>, message: &Object<'a>) -> Verdict {
    let Some(queued) = message.sights.iter().rfind(|sight| sight.state == "queued") else { return Ok(()) };
    for read in
        model.about("ReadMessages", message.place).filter(|call| call.precedes(queued.call) && is_delivery(call))
    {
        let overtakes = list(&read.answer()["messages"]).iter().any(|other| text(&other["id"]) > message.id);
        require!(!overtakes, "messages arrive in order", "{message} is {queued}, and was overtaken in {read}");
    }
    Ok(())
}

fn check_cause<'a>(
    model: &Model<'a>,
    cursors: &Cursors<'a>,
    message: &Object<'a>,
    sending: Option<&Sending<'a>>,
    sight: Sight<'a>,
) -> Verdict {
    let (seen, deliveries) = (sight.call, number(&sight.item["deliveries"]));
    let has_word =
        |word: &str| model.causes("AckMessage", message.id, seen).any(|call| !call.request.body[word].is_null());
    let is_of_schedule = !message.field("source").is_null();
    let has_cause = match sight.state {
        "acked" => {
            let mut reads = model.causes("ReadMessages", message.place, seen).chain(model.causes(
                "AckMessages",
                message.place,
                seen,
            ));
            let covers = |call: &Call| {
                call.request.parameter("ack") == Some("auto") || acknowledged_through(cursors, call) >= Some(message.id)
            };
            deliveries > 0 && (has_word("reply") || reads.any(covers))
        }
        "failed" => {
            let is_crowded = model.plan.mailbox.max_depth < 1000 && (model.plan.mailbox.drops_oldest || is_of_schedule);
            has_word("error") || is_crowded || deliveries >= sending.map_or(1, |sending| sending.most)
        }
        "expired" => {
            sending.is_none_or(|sending| model.clock.may_have_passed(sending.ttl, sending.first.sent, seen.latest()))
        }
        "replaced" => !message.field("key").is_null(),
        "cancelled" => is_of_schedule || model.has_cause("CancelMessage", message.id, seen),
        _ => true,
    };
    require!(has_cause, "a message ends only for a cause", "{message} is {sight}");
    if let Some(sending) = sending.filter(|_| is_delivery(seen)) {
        let made = sending.answered.sent.or_since(sending.first.sent);
        let is_stale = model.clock.must_have_passed(sending.ttl, made, seen.sent);
        require!(!is_stale && deliveries <= sending.most, "no message outlives its limits", "{message} is {sight}");
    }
    let reply = &sight.item["reply"];
    let is_sent =
        reply.is_null() || model.about("AckMessage", message.id).any(|call| call.request.body["reply"] == *reply);
    require!(is_sent, "a reply keeps its bytes", "{message} is {sight}");
    Ok(())
}

/// What a reader has acknowledged does not come again.
fn check_acknowledgements<'a>(model: &Model<'a>, cursors: &Cursors<'a>, message: &Object<'a>) -> Verdict {
    let Some(open) = message.sights.iter().rfind(|sight| is_open(sight)) else { return Ok(()) };
    let calls = model.about("ReadMessages", message.place).chain(model.about("AckMessages", message.place));
    for call in calls.filter(|call| call.is_answered() && call.sent <= open.call.sent) {
        let is_covered = acknowledged_through(cursors, call) >= Some(message.id);
        require!(!is_covered, "an acknowledgement lasts", "{message} is {open}, after {call}");
    }
    Ok(())
}
