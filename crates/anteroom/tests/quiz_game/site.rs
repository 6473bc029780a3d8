//! Runs the example's processes one by one, so that each can be killed.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use anteroom_testkit::{Client, Server, eventually, items, text};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_anteroom");
const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/quiz-game");
const SECRET: &str = "whsec_cXVpei1nYW1lLXRlc3Qtc2VjcmV0LTAxMjM0NTY3";

pub struct Process {
    child: Child,
    url: String,
    pub api: Client,
}

impl Process {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().expect("Python is missing; scripts/test installs it");
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().expect("it did not start").unwrap();
        Self { child, api: Client::new(&url).with_header("Content-Type", "application/json"), url }
    }

    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct Site {
    pub instances: Vec<Process>,
    pub partner: Process,
    pub server: Server,
    env: Vec<(&'static str, String)>,
    _folder: TempDir,
}

fn python(env: &[(&str, String)], arguments: &[&str]) -> Command {
    let mut command = Command::new("python3");
    command.current_dir(EXAMPLE).env("PARTNER_SECRET", SECRET).envs(env.iter().cloned());
    command.arg("-m").args(arguments);
    command
}

impl Site {
    pub fn start() -> Self {
        let (server, folder) = (Server::start(BINARY, &["--webhook-allow", "127.0.0.1"]), TempDir::new().unwrap());
        let partner = Process::start(&mut python(&[], &["quiz.partner", "0"]));
        let mut env = vec![
            ("QUIZ_DATABASE", folder.path().join("quiz.sqlite").display().to_string()),
            ("PARTNER_URL", partner.url.clone()),
            ("ANTEROOM_URL", server.url().to_owned()),
        ];
        let install = python(&env, &["quiz.install"]).env("ANTEROOM_TOKEN", server.admin_token()).output().unwrap();
        assert!(install.status.success(), "{}", String::from_utf8_lossy(&install.stderr));
        env.push(("ANTEROOM_TOKEN", String::from_utf8(install.stdout).unwrap().trim().to_owned()));
        let mut site = Self { instances: Vec::new(), partner, server, env, _folder: folder };
        site.instances = vec![site.instance(0), site.instance(1)];
        site
    }

    pub fn instance(&self, number: usize) -> Process {
        Process::start(&mut python(&self.env, &["quiz.site", ["A", "B"][number], "0"]))
    }

    /// Runs statements as an instance would, without starting one.
    pub fn run_python(&self, statements: &str) {
        let script = format!("from quiz.site import games, timers; from quiz.timers import definition; {statements}");
        let mut command = Command::new("python3");
        command.current_dir(EXAMPLE).envs(self.env.iter().cloned()).args(["-c", &script, "A"]);
        assert!(command.status().unwrap().success());
    }

    pub fn create(&self, game: Value) -> u64 {
        self.instances[0].api.post("/api/games", game).expect(200)["id"].as_u64().unwrap()
    }

    /// Presses one of a game's buttons.
    #[track_caller]
    pub fn press(&self, instance: usize, id: u64, action: &str) -> Value {
        self.instances[instance].api.post(&format!("/api/games/{id}/{action}"), json!({})).expect(200)
    }

    pub fn games(&self) -> Vec<Value> {
        items(&self.instances[0].api.get("/api/overview").expect(200)["games"]).to_vec()
    }

    #[track_caller]
    pub fn game_when(&self, id: u64, field: &str, wanted: &str) -> Value {
        let is_it = |game: &Value| game["id"] == id && game.pointer(field) == Some(&json!(wanted));
        eventually(&format!("game {id} has {field} {wanted}"), || self.games().into_iter().find(is_it))
    }

    /// The game of each `webhook-id` that the partner has taken.
    pub fn notices(&self) -> Vec<u64> {
        let partner = self.partner.api.get("/").expect(200);
        let notices = partner["notices"].as_object().unwrap().values();
        let mut games: Vec<_> = notices.map(|notice| notice["game"].as_u64().unwrap()).collect();
        games.sort_unstable();
        games
    }
}

/// A game with one player and two questions, whose times are seconds from now. As an arena it lasts four seconds.
pub fn game(kind: &str, starts_in: i64, ends_in: i64) -> Value {
    let now = jiff::Timestamp::now().as_millisecond();
    let time = |seconds: i64| anteroom_api::Timestamp(now + 1000 * seconds);
    json!({
        "title": "Rivers", "kind": kind, "starts_at": time(starts_in), "ends_at": time(ends_in),
        "seconds_per_question": 2, "questions": "Longest?\r\nDeepest?\r\n", "players": "Ada",
    })
}

pub fn history(game: &Value) -> String {
    items(&game["events"]).iter().map(|event| text(&event["what"])).collect::<Vec<_>>().join(", ")
}
