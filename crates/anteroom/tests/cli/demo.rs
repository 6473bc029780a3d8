//! `anteroom demo`.

use std::{fs, process::Command};

use anteroom_testkit::{Client, text, until};

use crate::rig::{BINARY, Running};

#[test]
#[ignore = "needs Landlock"]
fn the_demo_is_busy_even_without_libreoffice_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(BINARY);
    command.args(["demo", "--libreoffice", "nowhere"]).env_clear().env("TMPDIR", folder.path());
    let demo = Running::start(command.current_dir(folder.path()));
    demo.until_it_says("LibreOffice is missing");

    let shown = demo.output();
    let follow = |page: &str| {
        let link = shown.split_whitespace().find(|word| word.contains(page)).unwrap();
        let ((address, token), url) = (link.split_once("#token=").unwrap(), link.split(page).next().unwrap());
        assert_eq!(Client::new(url).get(&address[url.len()..]).status, 200);
        (Client::new(url).with_token(token), address.rsplit('/').next().unwrap())
    };
    let ((admin, _), (student, pool), (reader, document)) = (follow("/console"), follow("/wait/"), follow("/view/"));
    let ticket = student.send("POST", &format!("/v1/pools/{pool}/tickets"), "").expect(201);
    assert!(ticket["ahead"].as_u64().is_some(), "{ticket}");
    assert_eq!(reader.get(&format!("/v1/documents/{document}?wait=60s")).expect(200)["pages"], 3);
    assert!(reader.get(&format!("/v1/documents/{document}/text")).body.contains("probe"));
    for list in
        ["messages?mailbox=home-li&state=acked", "queues/emails/jobs?state=done", "queues/games/jobs?state=done"]
    {
        until(list, || admin.get(&format!("/v1/{list}")).json()["items"].get(0).is_some());
    }
    let failed = admin.list("/v1/documents?state=failed");
    assert!(failed.iter().all(|document| text(&document["name"]).starts_with("damaged")), "{failed:?}");

    demo.terminate();
    demo.wait().ok();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
