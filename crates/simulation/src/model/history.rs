//! The record of a run: every call that reached an engine, with what it was answered, even if its client never heard.

use std::{fmt, rc::Rc};

use serde_json::Value;

use crate::scheduler::{MILLISECOND, SECOND};

/// The server counts in milliseconds.
const ROUNDING: i64 = 2 * MILLISECOND as i64;

#[derive(Default)]
pub struct History {
    /// In the order in which they were sent.
    pub calls: Vec<Call>,
    pub loads: Vec<Moment>,
    /// The loads that began a process.
    pub starts: Vec<Moment>,
    /// When a server began to stop, and so to cut waits short.
    pub stops: Vec<Moment>,
    /// When the disk or the machine began to hang, and for how many microseconds.
    pub stalls: Vec<(Moment, u64)>,
    /// Each in microseconds.
    pub clock_steps: Vec<(Moment, i64)>,
    /// From here on no fault has any more effect.
    pub calm_from: Moment,
    /// Here all work should have ended, and the server is restarted once more.
    pub audit_from: Moment,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub order: u64,
    pub micros: u64,
}

impl Moment {
    pub const NEVER: Self = Self { order: u64::MAX, micros: u64::MAX / 4 };

    /// Stands for an event from `earliest` to this: it is as late as can be, yet before every clock step in between.
    pub fn or_since(self, earliest: Self) -> Self {
        Self { order: earliest.order, ..self }
    }
}

/// What a client asked, however often it was sent.
#[derive(Default)]
pub struct Request {
    pub number: u64,
    pub name: &'static str,
    /// The name or id of what it is about.
    pub about: String,
    pub lease: String,
    pub query: String,
    pub body: Value,
    /// Whether it has an idempotency key.
    pub has_key: bool,
    /// The id of its token, unless that is the admin token.
    pub token: Option<String>,
}

impl Request {
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    /// In seconds.
    pub fn wait(&self) -> Option<u64> {
        self.parameter("wait")?.trim_end_matches('s').parse().ok()
    }
}

#[derive(Clone)]
pub enum Outcome {
    Unknown,
    Answered(Rc<Value>),
    Refused(&'static str),
}

pub struct Call {
    pub number: usize,
    pub request: Rc<Request>,
    /// When it ran. Unless it is parked, its answer shows this moment.
    pub sent: Moment,
    pub is_parked: bool,
    pub closed: Moment,
    pub outcome: Outcome,
}

impl Call {
    /// Its answer shows a moment from `sent` to this.
    pub fn latest(&self) -> Moment {
        if self.is_parked { self.closed } else { self.sent }
    }

    pub fn precedes(&self, other: &Self) -> bool {
        self.latest() < other.sent
    }

    pub fn is_answered(&self) -> bool {
        matches!(self.outcome, Outcome::Answered(_))
    }

    pub fn refusal(&self) -> Option<&'static str> {
        if let Outcome::Refused(code) = self.outcome { Some(code) } else { None }
    }

    /// A refusal changes nothing, unless it comes at the end of a wait.
    pub fn may_have_run(&self) -> bool {
        self.is_parked || self.refusal().is_none()
    }

    /// `null` if there is none.
    pub fn answer(&self) -> &Value {
        if let Outcome::Answered(answer) = &self.outcome { answer } else { &Value::Null }
    }
}

/// How much time the server can think has passed.
///
/// Periods ignore a step of the wall clock once the server has stored it. One that it had no chance to store before the
/// next start passes for time gone by.
pub struct Clock<'a> {
    steps: &'a [(Moment, i64)],
    unstored: Vec<(Moment, i64)>,
}

impl<'a> Clock<'a> {
    pub fn of(history: &'a History) -> Self {
        let may_be_unstored = |(at, _): &&(Moment, i64)| {
            let next_start = history.starts.iter().find(|load| *load > at).unwrap_or(&Moment::NEVER);
            !history.calls.iter().any(|call| call.is_answered() && *at < call.sent && call.sent < *next_start)
        };
        Self {
            steps: &history.clock_steps,
            unstored: history.clock_steps.iter().filter(may_be_unstored).copied().collect(),
        }
    }

    fn span(steps: &[(Moment, i64)], from: Moment, to: Moment, counts: fn(&i64) -> bool) -> i64 {
        let within = steps.iter().filter(|(at, _)| from < *at && *at < to).map(|(_, micros)| *micros);
        to.micros as i64 - from.micros as i64 + within.filter(counts).sum::<i64>()
    }

    pub fn may_have_passed(&self, seconds: u64, from: Moment, to: Moment) -> bool {
        Self::span(&self.unstored, from, to, |step| *step > 0) + ROUNDING >= (seconds * SECOND) as i64
    }

    pub fn must_have_passed(&self, seconds: u64, from: Moment, to: Moment) -> bool {
        Self::span(&self.unstored, from, to, |step| *step < 0) - ROUNDING > (seconds * SECOND) as i64
    }

    /// For a due time, which follows the wall clock.
    pub fn may_be_due(&self, seconds: u64, from: Moment, to: Moment) -> bool {
        Self::span(self.steps, from, to, |step| *step > 0) + ROUNDING >= (seconds * SECOND) as i64
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self.has_key.then(|| format!("key {}", self.number));
        let token = self.token.as_ref().map(|token| format!("by {token}"));
        let body = (!self.body.is_null()).then(|| Brief(&self.body).to_string());
        let parts = [&self.about, &self.lease, &self.query].into_iter().chain(&body).chain(&key).chain(&token);
        f.write_str(self.name)?;
        parts.filter(|part| !part.is_empty()).try_for_each(|part| write!(f, " {part}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("no answer"),
            Self::Answered(answer) => Brief(answer).fmt(f),
            Self::Refused(code) => write!(f, "refused: {code}"),
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{} ({})", self.number, self.request.name)
    }
}

/// JSON without quotes, and without the fields that are `null`.
struct Brief<'a>(&'a Value);

impl fmt::Debug for Brief<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Array(items) => f.debug_list().entries(items.iter().map(Brief)).finish(),
            Value::Object(fields) => {
                let mut map = f.debug_map();
                for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
                    map.entry(&format_args!("{name}"), &Brief(value));
                }
                map.finish()
            }
            Value::String(text) => f.write_str(text),
            other => write!(f, "{other}"),
        }
    }
}

impl fmt::Display for Brief<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}
