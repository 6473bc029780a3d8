//! `examples/lab`, behind real nginx.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::{AtomicUsize, Ordering},
    thread::{self, sleep},
    time::Duration,
};

use anteroom_testkit::{BrowserScript, Port, Reply, Script, eventually, items, until};

use tempfile::TempDir;

use super::*;

const ALIVE_TIMEOUT: Duration = Duration::from_secs(3);

struct Lab {
    _script: Script,
    _port: Port,
    url: String,
    links: Vec<String>,
    _data: TempDir,
}

impl Lab {
    /// Without a server, the example starts its own.
    fn open(server: Option<&Server>, classmates: &str) -> Self {
        let (data, port) = (tempfile::tempdir().unwrap(), Port::reserve());
        let mut command = Script::command("examples/lab/run", BINARY);
        command.args(["--classmates", classmates, "--port", &port.number().to_string(), "--data"]).arg(data.path());
        if let Some(server) = server {
            command.env("ANTEROOM_URL", server.url()).env("ANTEROOM_TOKEN", server.admin_token());
        }
        let mut script = Script::start(&mut command);
        script.lines_until("Ctrl-C");
        let mut table = csv::Reader::from_path(data.path().join("links.csv")).unwrap();
        let links = table.records().map(|row| row.unwrap()[3].to_owned()).collect();
        Self { _script: script, url: format!("http://{}", port.address()), _port: port, links, _data: data }
    }
}

#[test]
#[ignore = "needs nginx, Python and Chromium"]
fn one_command_opens_a_lab_in_which_a_link_leads_to_an_instrument() {
    let lab = Lab::open(None, "7");
    BrowserScript::new("tests/pools/page.js", "labExample").run(json!(lab.links[0]));
}

#[derive(Clone, Copy, PartialEq)]
enum Habit {
    Steady,
    /// In line, closes the tab and soon opens the link again.
    Reopens,
    /// In line, is silent for long enough to be passed over.
    Sleeps,
    /// Loses power at the instrument, and comes back when it is gone.
    Vanishes,
    /// Leaves the page open, and answers nothing once at the instrument.
    WalksAway,
}

struct Student {
    api: Client,
    browser: Client,
    name: String,
}

/// Tries until nginx has an answer from behind it.
fn answer(client: &Client, method: &str, path: &str, body: &str) -> Reply {
    eventually("the server is back", || client.try_send(method, path, body).ok().filter(|reply| reply.status < 500))
}

impl Student {
    fn join(&self) -> Value {
        answer(&self.api, "POST", "/v1/pools/lab/tickets", "").json()
    }

    fn send(&self, ticket: &Value, verb: &str) -> Value {
        answer(&self.api, "POST", &format!("{}/{verb}", path_of(ticket)), "").expect(200)
    }

    fn next_change(&self, ticket: &Value) -> Value {
        self.send(ticket, &format!("heartbeat?wait=20s&after={}", text(&ticket["version"])))
    }

    /// Returns each of the student's tickets as they last saw it.
    fn attend(&self, mut ticket: Value, habit: Habit, finished: &AtomicUsize) -> Vec<Value> {
        if matches!(habit, Habit::Reopens | Habit::Sleeps) && ticket["state"] == "waiting" {
            sleep(ALIVE_TIMEOUT / 10);
            until("most of the class is through", || habit == Habit::Reopens || finished.load(Ordering::Relaxed) >= 40);
            let before = std::mem::replace(&mut ticket, self.join());
            assert_eq!(ticket["id"], before["id"], "{} lost their place", self.name);
        }
        while ticket["state"] != "holding" {
            assert_ne!(ticket["state"], "ended", "{ticket}");
            ticket =
                if ticket["state"] == "offered" { self.send(&ticket, "confirm") } else { self.next_change(&ticket) };
        }
        let (instrument, panel) = self.use_instrument(&ticket);
        let reason = match habit {
            Habit::Vanishes => {
                // Reading a ticket is no sign of life.
                let read = || answer(&self.api, "GET", &path_of(&ticket), "").json();
                ticket = eventually("the hold is lost", || Some(read()).filter(|now| now["state"] == "ended"));
                "lost"
            }
            Habit::WalksAway => {
                while ticket["state"] != "ended" {
                    ticket = self.next_change(&ticket);
                }
                "idle"
            }
            _ => {
                ticket = answer(&self.api, "DELETE", &path_of(&ticket), "").expect(200);
                "released"
            }
        };
        assert_eq!(ticket["reason"], reason, "{ticket}");
        assert_eq!(answer(&instrument, "GET", &panel, "").status, 403, "a pass outlived its visit");
        let later =
            if habit == Habit::Vanishes { self.attend(self.join(), Habit::Steady, finished) } else { Vec::new() };
        [vec![ticket], later].concat()
    }

    /// Follows the link as a browser would. Returns that browser, and where the instrument is.
    fn use_instrument(&self, ticket: &Value) -> (Client, String) {
        let entry = answer(&self.browser, "GET", text(&ticket["resources"][0]["link"]), "");
        let (panel, cookie) = (entry.header("location").unwrap(), entry.header("set-cookie").unwrap());
        let browser = self.browser.with_header("Cookie", cookie.split(';').next().unwrap());
        assert!(answer(&browser, "GET", panel, "").body.contains("200 Hz"), "the last visit was not cleaned up");
        let hertz = 300 + self.name.parse::<u32>().unwrap() % 100;
        assert_eq!(answer(&browser, "POST", panel, &format!("hertz={hertz}")).status, 303);
        sleep(Duration::from_millis(100));
        assert!(answer(&browser, "GET", panel, "").body.contains(&format!("{hertz} Hz")), "somebody else got through");
        let other = if panel.contains("scope-1") { "/instruments/scope-2/" } else { "/instruments/scope-1/" };
        assert_eq!(
            [answer(&browser, "GET", other, "").status, answer(&self.browser, "GET", panel, "").status],
            [403; 2]
        );
        (browser, panel.to_owned())
    }
}

#[test]
#[ignore = "needs nginx and Python"]
fn sixty_students_who_close_tabs_sleep_and_come_back_keep_their_order_through_a_server_kill() {
    let mut server = Server::start(BINARY, &[]);
    let lab = Lab::open(Some(&server), "0");
    let settings = json!({
        "alive_timeout": ALIVE_TIMEOUT.as_secs(), "idle_after": 2, "answer_within": 3, "evict": "always",
        "notify": {"queue": "events"},
    });
    server.admin().put("/v1/pools/lab", settings).expect(200);
    let habit = |number: usize| match number % 20 {
        3 => Habit::Vanishes,
        11 if number < 40 => Habit::WalksAway,
        9 | 14 | 19 => Habit::Sleeps,
        5 | 12 | 17 => Habit::Reopens,
        _ => Habit::Steady,
    };
    let arrive = |link: &String| {
        let browser = Client::new(&lab.url);
        let api = browser.with_token(link.split_once("#token=").unwrap().1);
        let ticket = api.post("/v1/pools/lab/tickets", json!({})).expect(201);
        (Student { api, browser, name: text(&ticket["user"]).to_owned() }, ticket)
    };
    let class: Vec<_> = lab.links.iter().map(arrive).collect();
    assert_eq!((class.len(), &class[59].1["ahead"]), (60, &json!(51)));

    let finished = AtomicUsize::new(0);
    let seen: Vec<Value> = thread::scope(|scope| {
        let attend = |number: usize| {
            let (student, ticket) = &class[number];
            let tickets = student.attend(ticket.clone(), habit(number), &finished);
            finished.fetch_add(1, Ordering::Relaxed);
            tickets
        };
        let students: Vec<_> = (0..60).map(|number| scope.spawn(move || attend(number))).collect();
        until("some visits are over", || finished.load(Ordering::Relaxed) >= 10);
        server.kill();
        assert!(finished.load(Ordering::Relaxed) < 50, "the kill came too late to matter");
        sleep(ALIVE_TIMEOUT + Duration::from_secs(1));
        server.restart();
        students.into_iter().flat_map(|student| student.join().unwrap()).collect()
    });

    let history = server.admin().list("/v1/pools/lab/tickets");
    let by_id =
        |tickets: &[Value]| tickets.iter().map(|t| (text(&t["id"]).to_owned(), t.clone())).collect::<BTreeMap<_, _>>();
    assert_eq!((history.len(), by_id(&history)), (63, by_id(&seen)));
    let sleepers = (0..60).filter(|number| habit(*number) == Habit::Sleeps).map(|number| text(&class[number].1["id"]));
    assert_in_order(&server.admin(), &sleepers.collect());
}

/// Replays the pool's events: no instrument has two users, and only sleepers are ever overtaken.
fn assert_in_order(admin: &Client, sleepers: &BTreeSet<&str>) {
    let jobs = admin.post("/v1/queues/events/claim", json!({"max": 1000})).expect(200);
    let (mut line, mut users, mut overtaken) = (BTreeSet::new(), BTreeMap::new(), 0);
    for event in items(&jobs["jobs"]).iter().map(|job| &job["payload"]["data"]) {
        let id = text(&event["id"]);
        if matches!(text(&event["state"]), "waiting" | "ended") {
            users.retain(|_, user| *user != id);
            line.extend((event["state"] == "waiting").then_some(id));
        } else if users.insert(text(&event["resources"][0]), id).inspect(|user| assert_eq!(*user, id)).is_none() {
            line.remove(id);
            assert!(line.range(..id).all(|older| sleepers.contains(older)), "{event} jumped the line {line:?}");
            overtaken += line.range(..id).count();
        }
    }
    assert!(line.is_empty() && users.is_empty() && overtaken > 0, "{line:?} {users:?} {overtaken}");
}
