//! Each job, message, ticket and document as the answers have shown it, and what all of them promise.

use std::{collections::BTreeMap, fmt};

use serde_json::Value;

use super::{Call, Model, Verdict, list, text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Noun {
    Job,
    Message,
    Ticket,
    Document,
}

impl Noun {
    /// The calls that list and read it.
    fn readers(self) -> (&'static str, &'static str) {
        match self {
            Self::Job => ("ListJobs", "GetJob"),
            Self::Message => ("ListMessages", "GetMessage"),
            Self::Ticket => ("ListTickets", "GetTicket"),
            Self::Document => ("ListDocuments", "GetDocument"),
        }
    }
}

impl fmt::Display for Noun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["job", "message", "ticket", "document"][*self as usize])
    }
}

/// An object in one answer.
#[derive(Clone, Copy)]
pub struct Sight<'a> {
    pub call: &'a Call,
    pub state: &'a str,
    pub item: &'a Value,
}

pub struct Object<'a> {
    pub noun: Noun,
    pub id: &'a str,
    /// Its queue, mailbox or pool.
    pub place: &'a str,
    /// In the order of their calls. There is at least one.
    pub sights: Vec<Sight<'a>>,
    /// The calls that would have shown it, had it been there.
    pub misses: Vec<&'a Call>,
}

impl<'a> Object<'a> {
    /// A field that does not change, from any answer that has it.
    pub fn field(&self, name: &str) -> &'a Value {
        self.sights.iter().map(|sight| &sight.item[name]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    /// Each sight, after the last that surely came before it.
    pub fn changes(&self) -> impl Iterator<Item = (Sight<'a>, Sight<'a>)> {
        self.sights.iter().enumerate().filter_map(|(place, after)| {
            Some((*self.sights[..place].iter().rfind(|before| before.call.precedes(after.call))?, *after))
        })
    }

    pub fn seen_before(&self, call: &Call) -> impl DoubleEndedIterator<Item = &Sight<'a>> {
        self.sights.iter().filter(move |sight| sight.call.precedes(call))
    }

    pub fn seen_after(&self, call: &Call) -> impl Iterator<Item = &Sight<'a>> {
        self.sights.iter().filter(move |sight| call.precedes(sight.call))
    }

    /// The first call to find it gone, with the last sight before that.
    pub fn disappearance(&self) -> Option<(Sight<'a>, &'a Call)> {
        self.misses.iter().find_map(|miss| Some((*self.seen_before(miss).next_back()?, *miss)))
    }

    pub fn last(&self) -> Sight<'a> {
        self.sights[self.sights.len() - 1]
    }

    pub fn fate(&self) -> &'a str {
        if self.disappearance().is_some() {
            "gone"
        } else {
            self.last().item["reason"].as_str().unwrap_or(self.last().state)
        }
    }
}

impl fmt::Display for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.noun, self.id)
    }
}

impl fmt::Display for Sight<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.state, self.call)
    }
}

/// The objects in a call's answer, and their state if they do not say it.
fn shown(call: &Call) -> Option<(Noun, &Value, &'static str)> {
    let answer = call.answer();
    Some(match call.request.name {
        "ClaimJobs" => (Noun::Job, &answer["jobs"], "running"),
        "ListJobs" => (Noun::Job, &answer["items"], ""),
        "PutJobs" | "GetJob" | "CancelJob" | "RetryJob" | "CompleteJob" | "FailJob" | "ReleaseJob" => {
            (Noun::Job, answer, "")
        }
        "ReadMessages" => (Noun::Message, &answer["messages"], "delivered"),
        "ListMessages" => (Noun::Message, &answer["items"], ""),
        "SendMessages" | "GetMessage" | "CancelMessage" | "AckMessage" => (Noun::Message, answer, ""),
        "ListTickets" => (Noun::Ticket, &answer["items"], ""),
        "JoinPool" | "GetTicket" | "RenewTicket" | "ConfirmTicket" | "EndTicket" => (Noun::Ticket, answer, ""),
        "ListDocuments" => (Noun::Document, &answer["items"], ""),
        "AddDocument" | "TakeConversion" | "GetDocument" | "DeleteDocument" | "RetryDocument" => {
            (Noun::Document, answer, "")
        }
        _ => return None,
    })
}

pub fn gather<'a>(model: &Model<'a>) -> BTreeMap<&'a str, Object<'a>> {
    let mut objects = BTreeMap::new();
    for call in &model.history.calls {
        let Some((noun, items, implied)) = shown(call) else { continue };
        for item in list(items) {
            let id = text(&item["id"]);
            let object = objects.entry(id).or_insert_with(|| {
                let place = ["queue", "mailbox", "pool"].into_iter().find_map(|field| item[field].as_str());
                let place = if noun == Noun::Document { "" } else { place.unwrap_or(&call.request.about) };
                Object { noun, id, place, sights: Vec::new(), misses: Vec::new() }
            });
            object.sights.push(Sight { call, item, state: item["state"].as_str().unwrap_or(implied) });
        }
    }
    let is_whole = |call: &&Call| {
        call.is_answered() && call.answer()["next"].is_null() && call.request.parameter("cursor").is_none()
    };
    for object in objects.values_mut() {
        let (lister, reader) = object.noun.readers();
        let omits = |call: &&Call| object.sights.binary_search_by_key(&call.number, |sight| sight.call.number).is_err();
        let unfound = model.about(reader, object.id).filter(|call| call.refusal() == Some("not_found"));
        let unlisted = model.about(lister, object.place).filter(omits).filter(is_whole);
        let mut misses: Vec<_> = unlisted.chain(unfound.filter(|call| call.request.token.is_none())).collect();
        misses.sort_by_key(|call| call.number);
        object.misses = misses;
    }
    objects
}

pub fn check(model: &Model<'_>) -> Verdict {
    for object in model.objects.values() {
        if let Some((_, miss)) = object.disappearance() {
            let back = object.seen_after(miss).next().map(ToString::to_string);
            require!(back.is_none(), "what is gone stays gone", "{object} is gone in {miss}, and {back:?}");
        }
        let lasting =
            ["payload", "result", "reply", "fence", "reason", "source", "key", "order_key", "joined_at", "name"];
        for name in lasting {
            let mut values = object.sights.iter().filter(|sight| !sight.item[name].is_null());
            let Some(first) = values.next() else { continue };
            let other = values.find(|sight| sight.item[name] != first.item[name]).map(ToString::to_string);
            require!(other.is_none(), "what is stored does not change", "{object}: `{name}` {first} and {other:?}");
        }
        for (before, after) in object.changes() {
            let version = &before.item["version"];
            let has_changed = before.state != after.state && ![before.state, after.state].contains(&"scheduled");
            require!(
                !has_changed || version.is_null() || *version != after.item["version"] || object.noun == Noun::Document,
                "a change gives another version",
                "{object} is {before} and {after}, with one version"
            );
        }
    }
    Ok(())
}
