//! The worker, gateway and holder in `examples/clients`, in each language.

use std::process::Command;

use anteroom_testkit::{text, until};
use serde_json::json;

use crate::rig::{Rig, Running};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/clients");
const GSON: &str = "/usr/share/java/gson.jar";

#[test]
#[ignore = "needs Python"]
fn the_python_samples_do_their_jobs() {
    try_all(|name| command("python3", &["-B", &format!("{SAMPLES}/python/{}.py", name.to_lowercase())]));
}

#[test]
#[ignore = "needs Node.js"]
fn the_javascript_samples_do_their_jobs() {
    try_all(|name| command("node", &[&format!("{SAMPLES}/javascript/{}.mjs", name.to_lowercase())]));
}

#[test]
#[ignore = "needs Java and Gson"]
fn the_java_samples_do_their_jobs() {
    let folder = tempfile::tempdir().unwrap();
    let classes = folder.path().to_str().unwrap();
    let mut javac = command("javac", &["--release", "17", "-cp", GSON, "-d", classes]);
    let sources = ["Anteroom", "Worker", "Gateway", "Holder"].map(|name| format!("{SAMPLES}/java/{name}.java"));
    Running::start(javac.args(sources)).wait().ok();
    try_all(|name| command("java", &["-cp", &format!("{GSON}:{classes}"), name]));
}

fn command(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).env("no_proxy", "*");
    command
}

fn try_all(sample: impl Fn(&str) -> Command) {
    let mut rig = Rig::new();
    let start = |rig: &Rig, name: &str, grant: &str| {
        let token = rig.run(&format!("token create --grant {grant}")).ok();
        Running::start(sample(name).env("ANTEROOM_URL", rig.server.url()).env("ANTEROOM_TOKEN", token))
    };
    rig.run("pool set boards").ok();
    rig.run("pool resource boards esp-1").ok();
    let first = rig.server.admin().post("/v1/pools/boards/tickets", json!({})).expect(201);
    let worker = start(&rig, "Worker", "queues/greetings:work");
    let gateway = start(&rig, "Gateway", "mailboxes/home-7:read");
    let revoked = start(&rig, "Holder", "pools/boards:join");
    revoked.until_it_says("0 ahead");
    let holder = start(&rig, "Holder", "pools/boards:join");
    holder.until_it_says("1 ahead");

    // What the code cannot handle fails alone.
    rig.run("job put greetings null --max-attempts 1 --wait").fails(8, "dead");
    rig.run("send home-7 null --wait 60s").fails(8, "failed");

    rig.server.kill();
    [&worker, &gateway, &holder].iter().for_each(|sample| sample.until_it_says("trying again"));
    rig.server.restart();
    assert_eq!(rig.run(r#"job put greetings {"name":"张伟"} --wait"#).json(), "Hello, 张伟");
    assert_eq!(rig.run(r#"send home-7 {"light":"off"} --wait 60s"#).json(), "The light is off");

    let tickets = || rig.server.admin().get("/v1/pools/boards/tickets").expect(200)["items"].clone();
    rig.run(&format!("ticket revoke {}", text(&tickets()[1]["id"]))).ok();
    assert!(!revoked.wait().fails(1, "the ticket has ended: revoked").stdout.contains("esp-1"));
    rig.run(&format!("ticket release {}", text(&first["id"]))).ok();
    assert!(holder.wait().ok().ends_with("erase esp-1\nflash esp-1\ntest esp-1"));
    assert_eq!(tickets()[2]["reason"], "released");

    // A newer reader displaces only a poll that is open, so it may have to come more than once.
    until("the gateway gives way", || {
        rig.server.admin().get("/v1/mailboxes/home-7/messages?ack=");
        gateway.has_said("superseded")
    });
    gateway.wait().fails(1, "superseded");
}
