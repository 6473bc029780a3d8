//! `examples/attachments`.

use anteroom_testkit::{BrowserScript, Script};
use rustix::process::{Pid, Signal, kill_process};

use super::*;

#[test]
#[ignore = "needs Python, LibreOffice and Chromium"]
fn a_letters_attachments_get_their_previews_across_a_power_cut() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Script::command("examples/attachments/run", BINARY);
    let mut office =
        Script::start(command.args(["--port", "0", "--data"]).arg(folder.path()).env("ANTEROOM_CONVERTERS", "1"));
    let (server, url) =
        (Pid::from_raw(office.after("kill -9 ").parse().unwrap()).unwrap(), office.after("register is at "));
    let read = |name| fs::read_to_string(folder.path().join("anteroom").join(name)).unwrap().trim().to_owned();
    let admin = || Client::new(&read("address")).with_token(&read("admin-token"));

    let uploads = [("Accounts.xlsx", files::xlsx(&[&["Turnover", "1200"]])), ("Damaged.docx", files::noise(900))];
    let paths = uploads.map(|(name, file)| {
        fs::write(folder.path().join(name), file).unwrap();
        folder.path().join(name)
    });
    let script = BrowserScript::new("tests/http/documents/viewer.js", "attachments");
    script.run_with(json!({"url": url, "files": paths}), |step| {
        if step != "pause" {
            kill_process(server, Signal::KILL).unwrap();
            office.after("kill -9 ");
        }
        admin().set_documents(json!({"paused": step == "pause"}));
        Value::Null
    });

    let letters = Client::new(&url).get("/api/letters").expect(200);
    let filled = &letters[1]["attachments"][0];
    assert_eq!(filled["preview_url"], format!("/view/{}", text(&filled["document"])));
    assert_eq!(
        column(&admin().list("/v1/documents?group=letters-outgoing"), "name"),
        json!(["Acceptance.doc", "Damaged.docx"])
    );
}
