//! A valid request for each route, and the grants that open it.

use serde_json::{Value, json};

use super::{Objects, Route};
use crate::{Client, Reply};

#[derive(Clone)]
pub struct Example {
    pub method: String,
    /// The route's path, and the value of each of its parameters.
    template: String,
    pub path: Vec<(String, String)>,
    pub query: Vec<(String, String)>,
    /// Null for none.
    pub body: Value,
    /// Each single grant that is enough for the objects' owner, as `KIND:ACTION`. `admin` goes without saying.
    pub opened_by: &'static [&'static str],
}

impl Example {
    pub fn target(&self) -> String {
        let fill = |path: String, (name, value): &(String, String)| path.replace(&format!("{{{name}}}"), value);
        let query: Vec<_> = self.query.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let target = format!("{}?{}", self.path.iter().fold(self.template.clone(), fill), query.join("&"));
        target.trim_end_matches('?').to_owned()
    }

    /// The body as it is sent.
    pub fn text(&self) -> String {
        if self.body.is_null() { String::new() } else { self.body.to_string() }
    }

    #[track_caller]
    pub fn send(&self, client: &Client) -> Reply {
        self.send_body(client, self.text())
    }

    #[track_caller]
    pub fn send_body(&self, client: &Client, body: impl AsRef<[u8]>) -> Reply {
        client.send(&self.method, &self.target(), body)
    }
}

pub fn of(route: &Route, objects: &Objects) -> Example {
    let (name, first) = (&objects.name, "1".to_owned());
    let value = |parameter: &str| match (collection(route), parameter) {
        ("jobs", "id") if route.name == "RetryJob" => &objects.dead_job,
        ("jobs", "id") => &objects.job,
        ("leases", "lease") => &objects.lease,
        ("messages", "id") => &objects.message,
        ("tickets", "id") => &objects.ticket,
        ("documents", "id") => &objects.document,
        ("documents", "n") => &first,
        ("tokens", "id") => &objects.token,
        ("namespaces", "name") => &objects.namespace,
        ("queues", "queue") | ("mailboxes", "mailbox") | ("pools", "pool" | "name") => name,
        ("schedules", "name") => name,
        _ => panic!("say here what `{parameter}` is in {}", route.path),
    };
    let query = match route.name.as_str() {
        "DeleteJobs" => vec![("state", "dead")],
        "ReadMessages" => vec![("ack", &*objects.cursor)],
        "ListMessages" => vec![("mailbox", &**name)],
        "GetOverview" => vec![("kind", "queues")],
        "GetSamples" => vec![("kind", "queues"), ("name", &**name)],
        "Search" => vec![("text", &**name)],
        "UploadDocument" => vec![("group", &**name)],
        _ => vec![],
    };
    let body = match route.name.as_str() {
        "PutJobs" | "SendMessages" => json!({"payload": 1}),
        "ClaimJobs" => json!({"complete": [objects.lease]}),
        "RenewLease" => json!({"progress": 1}),
        "CompleteJob" => json!({"result": 1, "then": [{"queue": name}]}),
        "FailJob" => json!({"error": "no"}),
        "SetQueue" => json!({"paused": true}),
        "ApplySetup" => json!({"queues": {name: {"paused": true}}}),
        "SendToMany" => json!({"mailbox": name, "payload": 1}),
        "AckMessage" => json!({"reply": 1}),
        "AckMessages" => json!({"cursor": objects.cursor}),
        "SetMailbox" => json!({"max_depth": 5}),
        "SetPool" => json!({"resources": [{"name": "new"}]}),
        "SetResource" => json!({"enabled": false}),
        "SetSchedule" => json!({"target": {"queue": name}, "steps": [{"name": "a", "delay": "2h"}]}),
        "FireSchedule" => json!({"step": "default"}),
        "IssueToken" | "SetToken" => json!({"grants": []}),
        "RetryDocument" => json!({"password": "sesame"}),
        "SetDocumentSettings" => json!({"max_attempts": 5}),
        _ => route.body_schema().map_or(Value::Null, |_| json!({})),
    };
    Example {
        method: route.method.clone(),
        template: route.path.clone(),
        path: route.parameters("path").iter().map(|(name, _)| (name.to_string(), value(name).clone())).collect(),
        query: query.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect(),
        body,
        opened_by: opened_by(route),
    }
}

/// Such as `jobs` in `/v1/jobs/{id}`.
fn collection(route: &Route) -> &str {
    route.path.split('/').nth(2).unwrap()
}

/// A route is expected to have the usual rights of its collection, unless it is named here.
fn opened_by(route: &Route) -> &'static [&'static str] {
    match (collection(route), route.name.as_str()) {
        // The example of completing also puts a job.
        (_, "CompleteJob" | "RetryJob") => &["queues:manage"],
        ("jobs", _) | (_, "PutJobs" | "ListJobs") => &["queues:put", "queues:manage"],
        ("leases", _) | (_, "ClaimJobs") => &["queues:work", "queues:manage"],
        ("queues" | "setup" | "overview" | "samples", _) => &["queues:manage"],

        (_, "ReadMessages" | "AckMessages" | "AckMessage") => &["mailboxes:read", "mailboxes:manage"],
        (_, "GetMailbox") => &["mailboxes:send", "mailboxes:read", "mailboxes:watch", "mailboxes:manage"],
        ("messages", _) | (_, "SendMessages") => &["mailboxes:send", "mailboxes:manage"],
        ("mailboxes", _) => &["mailboxes:manage"],

        ("tickets", _) | (_, "GetPool" | "ListPools" | "GetResource" | "JoinPool" | "ListTickets") => {
            &["pools:join", "pools:manage"]
        }
        ("pools", _) => &["pools:manage"],

        ("schedules", _) if route.method == "GET" => &["schedules:read", "schedules:manage"],
        ("schedules", _) => &["schedules:manage"],

        (_, "GetOriginal") => &["documents:upload", "documents:read", "documents:manage"],
        ("documents", name) if route.method == "GET" || name == "RetryDocument" => {
            &["documents:upload", "documents:view", "documents:read", "documents:manage"]
        }
        ("documents", _) => &["documents:upload", "documents:manage"],

        ("search", _) => &[
            "queues:manage",
            "mailboxes:manage",
            "pools:manage",
            "schedules:read",
            "schedules:manage",
            "documents:view",
            "documents:read",
            "documents:manage",
        ],
        (_, "IssueToken" | "ListTokens") => &["tokens:issue"],
        // Document settings need `manage` on every group, and the token aimed at has the `admin` grant.
        _ => &[],
    }
}
