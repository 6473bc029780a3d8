//! `anteroom upload` and `anteroom document`, and the client beneath them.

use std::fs;

use anteroom_client::api::documents::{DocumentState, Upload, files::GetOriginal};
use anteroom_testkit::{Launch, files};

use crate::rig::{BINARY, Rig};

#[test]
fn a_file_is_uploaded_read_linked_to_and_deleted() {
    let rig = Rig::new();
    let file = files::pdf(&["Minutes"]);
    rig.write("纪要.pdf", &file);
    let id = rig.run("upload 纪要.pdf --group letters --owner ada --key k --document-data 7 --wait").ok();
    assert_eq!(rig.run("upload 纪要.pdf --group letters --key k").ok(), id);
    assert_eq!(
        rig.run("document list --owner ada").ok(),
        format!("{id}\tready\t纪要.pdf\t{}\t1\tletters\tada\t", file.len())
    );
    assert_eq!(rig.run(&format!("document get {id} --json")).json()["data"], 7);
    assert!(rig.run(&format!("document text {id}")).ok().starts_with("Minutes"));
    assert!(rig.run(&format!("document download {id} --pdf")).ok().starts_with("%PDF"));
    rig.run(&format!("document download {id} -o copy")).ok();
    assert_eq!(fs::read(rig.path("copy")).unwrap(), file);
    rig.run(&format!("document download {id} --page 2 -o page")).fails(3, "no page 2");
    assert!(!rig.path("page").exists() && rig.on_terminal(&format!("document download {id}")).contains("--output"));

    let link = rig.run(&format!("document link {id}")).ok();
    let token = link.strip_prefix(&format!("{}/view/{id}#token=", rig.server.url())).unwrap();
    assert_eq!(rig.server.anonymous().with_token(token).get(&format!("/v1/documents/{id}/pages/1")).status, 200);
    rig.run(&format!("document delete {id}")).ok();
    rig.run(&format!("document get {id}")).fails(3, "no document");
}

#[test]
fn a_bad_file_is_named_and_does_not_stop_the_others() {
    let rig = Rig::on(Launch::new(BINARY).without_admin_token().flags(&["--max-upload", "1MiB"]).start());
    rig.write("huge", vec![0; 8 << 20]);
    rig.write("good.pdf", files::pdf(&["a"]));
    rig.write("locked.pdf", files::encrypted_pdf("a", "open sesame"));
    let ran = rig.run("upload missing . huge good.pdf");
    ran.fails(2, "missing: file: cannot read").fails(2, "it is a folder").fails(2, "huge: the upload has");
    assert_eq!(ran.stdout.lines().count(), 1);
    rig.run("upload good.pdf huge --key k").fails(2, "for one file");

    let locked = rig.run("upload locked.pdf --wait").fails(8, "(password)").stdout.trim().to_owned();
    rig.write("password", "\u{feff}open sesame\r\n");
    assert!(
        rig.run(&format!("document retry {locked} --password-file password --wait")).ok().contains("ready, 1 page")
    );
}

#[test]
fn conversions_can_be_paused_and_set_up_and_a_terminal_sees_progress() {
    let rig = Rig::new();
    rig.write("a.pdf", files::pdf(&["a"]));
    rig.run("document pause").ok();
    rig.run("upload a.pdf --wait 0.1s").fails(9, "Conversions are paused");
    assert_eq!(rig.run("document settings --max-attempts 5 --json").json()["max_attempts"], 5);
    assert_eq!(rig.run("document settings --json").json()["counts"]["queued"], 1);
    rig.run("document resume").ok();
    let shown = Rig::screen_of(rig.command(&["upload", "a.pdf", "a.pdf", "--wait"]).env("TERM", "xterm"));
    assert!(shown.contains("2/2") && shown.contains("ready, 1 page"), "{shown}");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_client_sends_an_upload_again_across_a_restart_and_makes_one_document() {
    let mut rig = Rig::new();
    let file = files::noise(3 << 20);
    rig.write("big", &file);
    let (client, path) = (rig.client(), rig.path("big"));
    let (halfway, reached) = std::sync::mpsc::channel();
    let progress = move |sent| {
        if sent > 1 << 20 {
            let _ = halfway.send(());
        }
    };
    let sender = client.clone();
    let uploading = tokio::spawn(async move { sender.upload_with_progress(&path, Upload::default(), progress).await });
    reached.recv().unwrap();
    rig.server.restart();
    let id = uploading.await.unwrap().unwrap().id;
    assert_eq!(client.document_ended(id).await.unwrap().state, DocumentState::Failed);
    assert!(client.download(GetOriginal { id }).await.unwrap().bytes().await.unwrap() == file);
    assert_eq!(rig.server.admin().list("/v1/documents").len(), 1);
}
