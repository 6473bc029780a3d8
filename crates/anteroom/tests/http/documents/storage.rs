//! No acknowledged file is lost, and no other stays.

use std::{io::Write, net::TcpStream, os::unix::fs::PermissionsExt};

use super::*;

/// An upload of which the server has stored a part, and waits for the rest.
fn half_an_upload(server: &Server) -> TcpStream {
    let mut upload = write_request(server, "POST /v1/documents", "Content-Length: 4000000\r\n\r\n");
    upload.write_all(&pattern(2_000_000)).unwrap();
    until("a part is stored", || stored(server).iter().any(|key| key.starts_with("staging/")));
    upload
}

#[test]
fn an_upload_that_is_cut_short_by_the_client_or_by_a_kill_leaves_nothing() {
    let (mut server, admin) = paused(&[]);
    let kept = admin.upload("", "kept");
    let records = |server: &Server| server.admin().get("/v1/namespaces/default").expect(200)["records"].take();
    let before = records(&server);
    let is_clean = |server: &Server| stored(server) == [original(&kept)] && records(server) == before;

    drop(half_an_upload(&server));
    until("the abandoned upload is gone", || is_clean(&server));
    let _open = half_an_upload(&server);
    server.restart();
    until("the killed upload is gone", || is_clean(&server));
}

#[test]
fn deleting_a_namespace_removes_its_files_and_nothing_else_in_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("photos")).unwrap();
    fs::write(folder.path().join("photos/own.jpg"), "the operator's own").unwrap();
    let (server, admin) = paused(&["--files", folder.path().to_str().unwrap()]);
    let kept = admin.upload("", "kept");
    let tenant = admin.namespace("photos");
    tenant.set_documents(json!({"paused": true}));
    tenant.upload("", "doomed");
    assert_eq!(files_under(folder.path()).len(), 3);
    admin.delete("/v1/namespaces/photos").expect(200);
    assert_eq!(
        files_under(folder.path()),
        [original(&kept), "photos/own.jpg".into()].map(|key| folder.path().join(key))
    );
    assert!(stored(&server).is_empty());
}

#[test]
fn a_place_for_files_that_cannot_be_used_is_named_at_the_start() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let place = file.path().to_str().unwrap();
    let refusal = Launch::new(BINARY).flags(&["--files", place]).try_start().err().unwrap();
    assert!(refusal.log.contains(place), "{refusal:?}");
}

#[test]
fn a_new_folder_for_files_is_closed_to_other_users() {
    let folder = tempfile::tempdir().unwrap();
    let place = folder.path().join("files");
    let _server = serve(&["--files", place.to_str().unwrap()]);
    assert_eq!(fs::metadata(place).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_storage_that_fails_ends_the_conversion_and_the_next_start_tries_again() {
    let (mut server, admin) = paused(&[]);
    let [unfound, unstorable] = [(); 2].map(|()| admin.upload("", files::pdf(&["a"])));
    let folder = server.data().join("files");
    let (obstacle, moved) = (folder.join(original(&unstorable)).with_file_name("preview.pdf"), folder.join("moved"));
    fs::create_dir_all(obstacle.join("not empty")).unwrap();
    fs::rename(folder.join(original(&unfound)), &moved).unwrap();
    admin.set_documents(json!({"paused": false, "max_attempts": 1}));
    for id in [&unfound, &unstorable] {
        assert_eq!(admin.ended_document(id)["error"]["code"], "storage");
    }

    fs::remove_dir_all(obstacle).unwrap();
    fs::rename(moved, folder.join(original(&unfound))).unwrap();
    server.restart();
    for id in [&unfound, &unstorable] {
        until("it is ready", || server.admin().document(id)["state"] == "ready");
    }
}
