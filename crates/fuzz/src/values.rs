//! Values that are written as one string. What is accepted is printed in a form that reads back as the same value.

use std::{
    fmt::{Debug, Display},
    str::FromStr,
};

use anteroom_api::{
    Cursor, Duration, Id, Json, Lease, Name, Pattern, Tag, Time, TimeZone, Timestamp, Version,
    documents::{FileName, JsonText, TargetText},
    mailboxes::{AckMode, After, MailboxCursor, MailboxName, MailboxOrPrefix},
    pools::Pass,
    schedules::Cron,
    tokens::Grant,
};
use anteroom_core::{Credential, TokenHash};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::lines_of;

/// A refusal names its cause, and does not echo a long input.
const MAX_REFUSAL_BYTES: usize = 2000;

fn read<T: FromStr<Err = String>>(text: &str) -> Option<T> {
    text.parse().inspect_err(|why: &String| assert!((1..MAX_REFUSAL_BYTES).contains(&why.len()), "{why}")).ok()
}

fn reads_back<T>(text: &str) -> Option<T>
where
    T: FromStr<Err = String> + Display + Debug + PartialEq + Serialize + DeserializeOwned,
{
    let value: T = read(text)?;
    assert_eq!(value.to_string().parse::<T>().as_ref(), Ok(&value));
    assert_eq!(serde_json::from_str::<T>(&serde_json::to_string(&value).unwrap()).unwrap(), value);
    Some(value)
}

/// For values that have one spelling, so that no two texts name the same thing.
fn is_canonical(value: Option<impl Display>, text: &str) {
    value.inspect(|value| assert_eq!(value.to_string(), text));
}

pub fn seeds() -> Vec<Vec<u8>> {
    lines_of(
        r#"queues/mail-*:put
        mailboxes/home/a:b:read
        document/1k42kmm31bq:view
        tokens:issue
        1k42kmm31bq
        1k42kmm31bq-17
        1k42kmm31bq-00c0ffee
        1k42kmm31bqfzzzzzzzzzzzz
        cXVldWVzL21haWw
        ant.ZGVmYXVsdA.1k42kmm31bq.c2VjcmV0
        pass.ZGVmYXVsdA.1k42kmm31bq.000102030405060708090a0b0c0d0e0f
        mailbox:厨房
        home-*
        auto
        {"a": [1.50, "]\\", {"b": "\"[["}, [[]]]}"#,
    )
}

pub fn run(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    is_canonical(reads_back::<Grant>(text), text);
    is_canonical(reads_back::<Id>(text), text);
    is_canonical(reads_back::<Lease>(text), text);
    is_canonical(reads_back::<Cursor>(text), text);
    is_canonical(reads_back::<Tag>(text), text);
    is_canonical(reads_back::<FileName>(text), text);
    is_canonical(reads_back::<TargetText>(text), text);
    is_canonical(reads_back::<MailboxName>(text), text);
    is_canonical(reads_back::<MailboxOrPrefix>(text), text);
    reads_back::<Version>(text);
    reads_back::<Pass>(text);
    reads_back::<MailboxCursor>(text);
    reads_back::<AckMode>(text);
    reads_back::<After>(text);
    reads_back::<JsonText>(text);
    if let Some(name) = reads_back::<Name>(text) {
        // A grant on one name is never one on a prefix, or of another action.
        let grant = format!("queues/{name}:put").parse::<Grant>();
        assert!(matches!(grant, Ok(Grant::On { names: Pattern::Exact(exact), .. }) if exact == name));
    }
    if let Some(pattern) = reads_back::<Pattern>(text) {
        assert!(pattern.covers(&pattern) && pattern.matches(text.trim_end_matches('*')));
        assert_eq!(pattern.matches(&format!("{}more", text.trim_end_matches('*'))), text.ends_with('*'));
    }
    if let Ok((namespace, credential)) = Credential::parse(text, TokenHash::of(text), false) {
        let Credential::Token { id, .. } = credential else { panic!("a token was taken for the admin's") };
        assert!(text.starts_with(&format!("ant.{}.{id}.", URL_SAFE_NO_PAD.encode(&*namespace))));
    }
    check_nesting(text);
}

fn check_nesting(text: &str) {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    let Ok(value) = serde_json::from_str(text) else { return };
    // A repeated key hides its first value from a reader, so the text as given may be deeper.
    let (given, plain): (Json, _) = (text.parse().unwrap(), Json::of(&value).unwrap());
    assert!(!plain.nests_deeper_than(depth(&value)));
    if let Some(less) = depth(&value).checked_sub(1) {
        assert!(given.nests_deeper_than(less) && plain.nests_deeper_than(less));
    }
}

pub fn time_seeds() -> Vec<Vec<u8>> {
    lines_of(
        "90s
        1h 30m 0.25s
        36524d 23h 59m 59s 999ms
        PT5M
        3155759999.999
        2027-03-01T09:00:00.0001+08:00[Asia/Shanghai]
        2027-03-01T09:00+08:00[GMT+08:00]
        2027-03-14 02:30
        0001-01-01T00:00+08:00
        9999-12-30T22:00:00.9999Z
        Mon Mar 01 09:00:00 GMT+08:00 2027
        Mon Mar 01 2027 09:00:00 GMT+0800 (China Standard Time)
        Mon, 01 Mar 2027 01:00:00 GMT
        2027-02-28 21:59:59.9 -0300 -03 m=+0.000014
        Europe/Berlin",
    )
}

pub fn run_times(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    assert!(reads_back::<Duration>(text) <= Some(Duration::MAX));
    reads_back::<TimeZone>(text);
    reads_back::<Timestamp>(text);
    let zone = "America/New_York".parse().ok();
    if let Some(moment) = read::<Time>(text).and_then(|time| time.resolve(zone.as_ref()).ok()) {
        assert_eq!(reads_back::<Timestamp>(&moment.to_string()), Some(moment));
    }
}

pub fn cron_seeds() -> Vec<Vec<u8>> {
    lines_of(
        "30 9 * * MON-FRI
        */10 0/20 1,2 * JAN-MAR *
        0 15 10 L * ? 2030
        0 0 0 ? * FRI#2
        0 0 15W 3 7
        0 2 * * FRIL
        @weekly",
    )
}

pub fn run_cron(input: &[u8]) {
    let Some(cron) = reads_back::<Cron>(&String::from_utf8_lossy(input)) else { return };
    let (zone, start): (TimeZone, Timestamp) =
        ("America/New_York".parse().unwrap(), "2027-03-14T06:59:58.5Z".parse().unwrap());
    if let Some(run) = cron.after(start, &zone) {
        assert!(run > start && run.0 % 1000 == 0);
        assert_eq!(cron.after(Timestamp(run.0 - 1), &zone), Some(run), "the run depends on where the search starts");
    }
}
