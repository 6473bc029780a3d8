//! A token cannot read, list, change or learn of anything outside its grants or its namespace.

use anteroom_testkit::routes::{CONTENT, OWNER};

use super::{Objects, Route, snapshot};
use crate::support::*;

const TENANT: &str = "victim-tenant";
const PRESENT: &str = "lab-present";
const ABSENT: &str = "lab-absent";

const ACTIONS: [&str; 16] = [
    "queues:put",
    "queues:work",
    "queues:manage",
    "mailboxes:send",
    "mailboxes:read",
    "mailboxes:watch",
    "mailboxes:manage",
    "pools:join",
    "pools:manage",
    "schedules:read",
    "schedules:manage",
    "documents:upload",
    "documents:view",
    "documents:read",
    "documents:manage",
    "tokens:issue",
];

/// An entry of [`ACTIONS`] as a grant on these names.
fn grant(action: &str, names: &str) -> String {
    if action == "tokens:issue" { action.to_owned() } else { action.replace(':', &format!("/{names}:")) }
}

fn user_with(admin: &Client, user: &str, actions: &[&str], names: &str) -> Client {
    let grants: Vec<_> = actions.iter().map(|action| grant(action, names)).collect();
    admin.user(user, &grants.iter().map(String::as_str).collect::<Vec<_>>())
}

struct Scene {
    server: Server,
    routes: Vec<Route>,
    admin: Client,
    present: Objects,
    absent: Objects,
}

impl Scene {
    fn new() -> Self {
        let server = serve(&[]);
        let (present, admin) = Objects::make(&server, TENANT, PRESENT);
        Self { routes: Route::all(&server), absent: Objects::missing(&server, ABSENT), admin, present, server }
    }

    /// Aims `route` at the objects and at missing ones, checks that nothing changed and that the first answer gives
    /// nothing away, and returns both answers.
    fn probe(&self, route: &Route, outsider: &Client) -> (Reply, Reply) {
        let before = snapshot(&self.admin, &self.routes, &self.present);
        let example = route.example(&self.present);
        let (present, absent) = (example.send(outsider), route.example(&self.absent).send(outsider));
        assert_eq!(snapshot(&self.admin, &self.routes, &self.present), before, "{present}");
        // A lease begins with its job's id, so what was asked is matched as text.
        let asked = format!("{} {}", example.target(), example.body);
        for secret in self.present.ids().into_iter().chain([CONTENT, OWNER]) {
            assert!(asked.contains(secret) || !present.body.contains(secret), "{secret} is shown: {present}");
        }
        (present, absent)
    }

    /// Like [`probe`](Self::probe), and the two answers cannot be told apart. Returns their status.
    fn probe_blind(&self, route: &Route, outsider: &Client) -> u16 {
        let (present, absent) = self.probe(route, outsider);
        assert_eq!(
            (present.status, self.present.blank_out(&present.body)),
            (absent.status, self.absent.blank_out(&absent.body)),
            "{present}"
        );
        present.status
    }

    fn assert_shut_out(&self, route: &Route, outsider: &Client) {
        let status = self.probe_blind(route, outsider);
        if route.lists_all() && status == 200 {
            let listed = route.example(&self.present).send(outsider);
            assert!(!listed.body.contains(PRESENT) && !listed.body.contains(TENANT), "{listed}");
        } else {
            // A lease that is none of the caller's business is as good as lost.
            let hidden = if route.path.contains("{lease}") { 409 } else { 404 };
            let by_id = route.path.contains("{id}") || route.path.contains("{lease}");
            assert!(status == 403 || by_id && [404, hidden].contains(&status), "{} answered {status}", route.name);
        }
    }
}

/// Without this, a refusal in the other tests could be the fault of the example.
#[test]
fn every_example_succeeds_with_each_grant_that_opens_it() {
    let server = serve(&[]);
    for route in Route::all(&server) {
        let mut callers = vec!["the admin token"];
        while let Some(caller) = callers.pop() {
            let (objects, admin) = Objects::make(&server, TENANT, PRESENT);
            let example = route.example(&objects);
            let client = match caller {
                "the admin token" => {
                    callers.extend(example.opened_by);
                    callers.extend((!route.is_servers_own()).then_some("admin"));
                    admin
                }
                // Naming a target needs the right to write to it.
                action if route.name == "SetSchedule" => user_with(&admin, OWNER, &[action, "queues:put"], PRESENT),
                action => user_with(&admin, OWNER, &[action], PRESENT),
            };
            let reply = example.send(&client);
            let documented = route.operation["responses"].get(reply.status.to_string()).is_some();
            assert!(documented || route.needs_conversion() && reply.status == 409, "with {caller}, {reply}");
            server.admin().delete(&format!("/v1/namespaces/{TENANT}"));
        }
    }
}

#[test]
fn without_a_valid_token_every_route_answers_401() {
    let scene = Scene::new();
    let revoked = scene.admin.issue(OWNER, &["admin"]);
    scene.admin.delete(&format!("/v1/tokens/{}", id(&revoked))).expect(200);
    let anonymous = scene.server.anonymous().with_header("Anteroom-Namespace", TENANT);
    for outsider in
        [anonymous.with_token("a-guess-at-the-token"), anonymous.with_token(text(&revoked["token"])), anonymous]
    {
        for route in &scene.routes {
            assert_eq!(scene.probe_blind(route, &outsider), 401, "{}", route.name);
        }
    }
}

#[test]
fn a_token_without_grants_is_shut_out_of_every_route() {
    let scene = Scene::new();
    let outsider = scene.admin.user(OWNER, &[]);
    for route in &scene.routes {
        scene.assert_shut_out(route, &outsider);
    }
}

#[test]
fn grants_on_other_names_open_nothing() {
    let scene = Scene::new();
    for near_miss in ["lab-", "lab-pressure*"] {
        let outsider = user_with(&scene.admin, "mallory", &ACTIONS, near_miss);
        for route in scene.routes.iter().filter(|route| route.name != "IssueToken") {
            scene.assert_shut_out(route, &outsider);
        }
    }
}

#[test]
fn all_other_actions_together_do_not_open_a_route() {
    let scene = Scene::new();
    for route in &scene.routes {
        let opened_by = route.example(&scene.present).opened_by;
        // `put` and `work` do add up to the example of completing with `then`.
        let opens =
            |action: &str| opened_by.contains(&action) || route.name == "CompleteJob" && action == "queues:work";
        let others: Vec<_> = ACTIONS.into_iter().filter(|action| !opens(action)).collect();
        scene.assert_shut_out(route, &user_with(&scene.admin, "mallory", &others, "lab-*"));
    }
}

#[test]
fn those_who_put_send_and_join_cannot_reach_another_users_objects() {
    let scene = Scene::new();
    let neighbour = user_with(
        &scene.admin,
        "mallory",
        &["queues:put", "mailboxes:send", "pools:join", "documents:upload"],
        "lab-*",
    );
    for route in &scene.routes {
        if route.path.contains("{id}") {
            scene.assert_shut_out(route, &neighbour);
        } else if route.method == "GET" {
            scene.probe(route, &neighbour);
        }
    }
}

#[test]
fn the_admin_grant_does_not_reach_the_namespace_routes() {
    let scene = Scene::new();
    let local_admin = scene.admin.user("mallory", &["admin"]);
    for route in scene.routes.iter().filter(|route| route.is_servers_own()) {
        assert_eq!(scene.probe_blind(route, &local_admin), 403, "{}", route.name);
    }
}

#[test]
fn an_admin_of_another_namespace_finds_nothing() {
    let scene = Scene::new();
    for route in scene.routes.iter().filter(|route| !route.is_servers_own()) {
        // It starts empty each time, so that it holds nothing under the same names.
        let other = scene.server.admin().namespace("other");
        let token = other.user("mallory", &["admin"]);
        assert_eq!(scene.probe_blind(route, &token.with_header("Anteroom-Namespace", TENANT)), 403, "{}", route.name);
        for outsider in [token, other] {
            if route.method == "GET" && route.name != "ReadMessages" || route.path.contains("{id}") {
                scene.probe_blind(route, &outsider);
            } else {
                // These may create something at home, with ids of its own.
                let (present, absent) = scene.probe(route, &outsider);
                assert_eq!(present.status, absent.status, "{present}");
            }
        }
        scene.server.admin().delete("/v1/namespaces/other").expect(200);
    }
}

#[test]
fn a_token_cannot_tell_which_other_namespaces_exist() {
    let scene = Scene::new();
    let outsider = scene.server.admin().user("mallory", &["admin"]);
    let answers = [&scene.present, &scene.absent].map(|objects| {
        let reply = outsider.with_header("Anteroom-Namespace", &objects.namespace).get("/v1/queues");
        (reply.status, objects.blank_out(&reply.body))
    });
    assert_eq!(answers[0], answers[1]);
}
