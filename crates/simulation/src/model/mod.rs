//! The promises, as checks of the record of all calls. It sees only requests and answers, and imports no rule.
//!
//! A call without an answer may or may not have run. So the checks have two forms: what an answer has shown must stay
//! so, unless some call *may* have changed it; and what *must* have happened is never seen undone.

/// Fails the check, with the promise that is broken and what shows it.
macro_rules! require {
    ($holds:expr, $promise:literal, $($detail:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::model::Broken { promise: $promise, detail: format!($($detail)+) });
        }
    };
}

mod documents;
mod history;
mod leases;
mod mailboxes;
mod objects;
mod pools;
mod queues;
mod requests;
mod schedules;
mod service;
mod tokens;

use std::collections::{BTreeMap, HashMap};

pub use history::{Call, History, Moment, Outcome, Request};
use serde_json::Value;

use self::{
    history::Clock,
    objects::{Noun, Object},
};
use crate::{coverage::Coverage, plan::Plan};

pub struct Broken {
    pub promise: &'static str,
    pub detail: String,
}

type Verdict = Result<(), Broken>;

struct Model<'a> {
    history: &'a History,
    plan: &'a Plan,
    clock: Clock<'a>,
    by_name: HashMap<&'static str, Vec<&'a Call>>,
    by_subject: HashMap<(&'a str, &'a str), Vec<&'a Call>>,
    /// Everything that an answer has shown, by its id, and so in the order in which it was made.
    objects: BTreeMap<&'a str, Object<'a>>,
}

pub fn check(history: &History, plan: &Plan, coverage: &mut Coverage) -> Vec<Broken> {
    let (mut by_name, mut by_subject) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for call in &history.calls {
        by_name.entry(call.request.name).or_default().push(call);
        by_subject.entry((call.request.name, &*call.request.about)).or_default().push(call);
        coverage.count(if call.is_parked { "waiting call" } else { "call" });
        if let Outcome::Refused(code) = call.outcome {
            coverage.count(format!("refused {code}"));
        }
    }
    let mut model = Model { history, plan, clock: Clock::of(history), by_name, by_subject, objects: BTreeMap::new() };
    model.objects = objects::gather(&model);
    model.objects.values().for_each(|object| coverage.count(format!("{} {}", object.noun, object.fate())));
    for schedule in model.audit("ListSchedules").flat_map(|call| list(&call.answer()["items"])) {
        coverage.count(format!("schedule {}", text(&schedule["state"])));
    }
    let checks = [
        service::check,
        objects::check,
        requests::check,
        queues::check,
        leases::check,
        mailboxes::check,
        pools::check,
        schedules::check,
        documents::check,
        tokens::check,
    ];
    checks.into_iter().filter_map(|check| check(&model).err()).collect()
}

impl<'a> Model<'a> {
    fn named(&self, name: &str) -> impl Iterator<Item = &'a Call> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    fn about(&self, name: &'a str, subject: &'a str) -> impl Iterator<Item = &'a Call> {
        self.by_subject.get(&(name, subject)).into_iter().flatten().copied()
    }

    /// The calls that may have run before `seen` was answered.
    fn causes(&self, name: &'a str, subject: &'a str, seen: &Call) -> impl Iterator<Item = &'a Call> {
        let latest = seen.latest();
        self.about(name, subject).filter(move |call| call.sent <= latest && call.may_have_run())
    }

    fn has_cause(&self, name: &'a str, subject: &'a str, seen: &Call) -> bool {
        self.causes(name, subject, seen).next().is_some()
    }

    /// The answered calls after the last restart.
    fn audit(&self, name: &'a str) -> impl Iterator<Item = &'a Call> {
        self.named(name).filter(|call| call.sent > self.history.audit_from && call.is_answered())
    }

    fn all(&self, noun: Noun) -> impl Iterator<Item = &Object<'a>> {
        self.objects.values().filter(move |object| object.noun == noun)
    }
}

/// The items of an array. One object is a list of one, and `null` of none.
pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// Of any noun.
pub fn is_unfinished(item: &Value) -> bool {
    let states =
        ["scheduled", "running", "queued", "delivered", "waiting", "offered", "holding", "active", "converting"];
    states.contains(&text(&item["state"])) || (item["state"] == "ready" && item.get("queue").is_some())
}
