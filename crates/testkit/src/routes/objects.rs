//! One object of every kind, for the examples to aim at.

use serde_json::json;

use crate::{Calls, Client, Server, id, text};

/// The user who owns the objects.
pub const OWNER: &str = "the-owner";

/// In every payload, and in the resource's data.
pub const CONTENT: &str = "confidential";

#[derive(Clone)]
pub struct Objects {
    pub namespace: String,
    /// Of the queue, the mailbox, the schedule, the pool and its resource, and the document's group.
    pub name: String,
    pub job: String,
    pub dead_job: String,
    pub running_job: String,
    pub lease: String,
    pub message: String,
    pub cursor: String,
    pub ticket: String,
    pub token: String,
    /// Queued, and kept so by a pause.
    pub document: String,
}

impl Objects {
    /// Makes a namespace and fills it. Returns the admin's client for it too.
    pub fn make(server: &Server, namespace: &str, name: &str) -> (Self, Client) {
        let admin = server.admin().namespace(namespace);
        (Self::fill(&admin, namespace, name), admin)
    }

    /// Makes them in the namespace that `admin` acts in.
    pub fn fill(admin: &Client, namespace: &str, name: &str) -> Self {
        let issued = admin.issue(OWNER, &["admin"]);
        let owner = admin.anonymous().with_token(text(&issued["token"]));
        let pool = json!({"alive_timeout": "1h", "resources": [{"name": name, "data": CONTENT}]});
        owner.put(&format!("/v1/mailboxes/{name}"), json!({"offline_after": "1h"})).expect(201);
        owner.put(&format!("/v1/pools/{name}"), pool).expect(201);
        let schedule = json!({"target": {"queue": name}, "payload": CONTENT, "delay": "1h"});
        owner.put(&format!("/v1/schedules/{name}"), schedule).expect(201);
        owner.put("/v1/settings/documents", json!({"paused": true})).expect(200);
        let upload = format!("/v1/documents?group={name}&name={CONTENT}");
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            dead_job: owner.dead_job(name),
            running_job: owner.put_job(name, json!(CONTENT)),
            lease: owner.lease(name),
            job: owner.put_job(name, json!(CONTENT)),
            message: owner.send_message(name, json!(CONTENT)),
            cursor: text(&owner.poll(name, "ack=")["cursor"]).to_owned(),
            ticket: owner.join(name),
            token: id(&issued),
            document: id(&owner.send("POST", &upload, CONTENT).expect(201)),
        }
    }

    /// Well-formed names and ids of objects that exist nowhere.
    pub fn missing(server: &Server, name: &str) -> Self {
        let (objects, _) = Self::make(server, "deleted-tenant", name);
        server.admin().delete("/v1/namespaces/deleted-tenant").expect(200);
        objects
    }

    /// Longer ones come first, since they may hold shorter ones.
    pub fn ids(&self) -> [&str; 9] {
        let Self { lease, cursor, job, dead_job, running_job, message, ticket, token, document, .. } = self;
        [lease, cursor, job, dead_job, running_job, message, ticket, token, document]
    }

    /// An answer without the words that only repeat the request.
    pub fn blank_out(&self, answer: &str) -> String {
        let words = self.ids().into_iter().chain([&*self.namespace, &self.name]);
        words.fold(answer.to_owned(), |answer, word| answer.replace(word, "…"))
    }
}
