//! Pools, on a virtual clock.

mod eviction;
mod faults;
mod history;
mod line;
mod people;
mod properties;
mod wishes;

use super::world::*;
use crate::CheckPass;

/// A world with the pool `lab`.
fn lab(resources: &[&str], settings: Value) -> World {
    let mut world = World::new();
    let resources: Vec<_> = resources.iter().map(|name| json!({"name": name, "data": {"port": 1}})).collect();
    world.set_lab(json!({"resources": resources}));
    world.set_lab(settings);
    world
}

/// Shorthands for the pool `lab`.
impl World {
    #[track_caller]
    fn set_lab(&mut self, settings: Value) -> Value {
        self.ok("PUT /v1/pools/lab", settings)
    }

    #[track_caller]
    fn set_resource(&mut self, name: &str, changes: Value) -> Value {
        self.ok(&format!("PUT /v1/pools/lab/resources/{name}"), changes)
    }

    /// Returns the ticket's id.
    #[track_caller]
    fn join_lab(&mut self, ticket: Value) -> String {
        text(&self.ok("POST /v1/pools/lab/tickets", ticket)["id"])
    }

    /// One ticket for each user.
    fn arrive<const N: usize>(&mut self, users: [&str; N]) -> [String; N] {
        users.map(|user| self.join_lab(json!({"user": user})))
    }

    #[track_caller]
    fn ticket(&mut self, id: &str) -> Value {
        self.get(&format!("/v1/tickets/{id}"))
    }

    /// Sends `heartbeat` or `confirm`.
    #[track_caller]
    fn signal(&mut self, id: &str, verb: &str) -> Value {
        self.ok(&format!("POST /v1/tickets/{id}/{verb}"), Value::Null)
    }

    #[track_caller]
    fn leave(&mut self, id: &str) -> Value {
        self.ok(&format!("DELETE /v1/tickets/{id}"), Value::Null)
    }

    /// Each ticket's state, or why it ended, with `?` if it has to confirm and `!` if it has notice.
    fn standing<const N: usize>(&mut self, ids: [&String; N]) -> [String; N] {
        ids.map(|id| {
            let ticket = self.ticket(id);
            let mark = |field: &str, mark| if ticket[field].is_null() { "" } else { mark };
            let word = ticket["reason"].as_str().or(ticket["state"].as_str()).unwrap();
            format!("{word}{}{}", mark("confirm_by", "?"), mark("ends_at", "!"))
        })
    }

    fn resource_states(&mut self) -> Value {
        each(&self.get("/v1/pools/lab")["resources"], "state")
    }

    /// Whether a pass opens a resource.
    fn opens(&mut self, pass: &Value, resource: &str, is_active: bool) -> bool {
        let (pool, resource) = ("lab".parse().unwrap(), resource.parse().unwrap());
        let check = CheckPass { pool, resource, pass: text(pass).parse().unwrap(), is_active };
        let open = self.submit(check, None, |()| Value::Null);
        self.poll(&open).unwrap().is_ok()
    }

    fn time_in(&self, period: &str) -> Value {
        json!(self.time() + duration(period))
    }
}
