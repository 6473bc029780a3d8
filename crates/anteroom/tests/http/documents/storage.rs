//! No acknowledged file is lost, and no other stays.

use std::{
    io::{Read, Write},
    net::TcpStream,
    os::unix::fs::PermissionsExt,
};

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
    assert_eq!(keys_in(folder.path()), [original(&kept), "photos/own.jpg".into()]);
    assert!(stored(&server).is_empty());
}

#[test]
fn a_place_for_files_that_cannot_be_used_is_named_at_the_start() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let place = file.path().to_str().unwrap();
    let refusal = Launch::new(BINARY).flags(&["--files", place]).refusal();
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
    let obstacle = path_of_original(&server, &unstorable).with_file_name("preview.pdf");
    let (missing, moved) = (path_of_original(&server, &unfound), server.data().join("moved"));
    fs::create_dir_all(obstacle.join("not empty")).unwrap();
    fs::rename(&missing, &moved).unwrap();
    admin.set_documents(json!({"paused": false, "max_attempts": 1}));
    for id in [&unfound, &unstorable] {
        assert_eq!(admin.ended_document(id)["error"]["code"], "storage");
    }

    fs::remove_dir_all(obstacle).unwrap();
    fs::rename(moved, &missing).unwrap();
    server.restart();
    for id in [&unfound, &unstorable] {
        until("it is ready", || server.admin().document(id)["state"] == "ready");
    }
}

#[test]
fn revoking_a_token_ends_its_upload_and_its_download() {
    const BYTES: usize = 48 << 20;
    let (server, admin) = paused(&[]);
    let (large, token) = (admin.upload("", vec![7; BYTES]), admin.issue("ada", &["documents/*:manage"]));
    let begin = |line: &str, rest: &str| {
        let mut stream = TcpStream::connect(server.address()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        write!(stream, "{line} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {}\r\n{rest}\r\n", text(&token["token"]))
            .unwrap();
        stream
    };
    let mut download = begin(&format!("GET /v1/documents/{large}/original"), "Connection: close\r\n");
    let mut start = [0; 12];
    download.read_exact(&mut start).unwrap();
    assert_eq!(&start, b"HTTP/1.1 200");
    let mut upload = begin("POST /v1/documents?group=g", "Content-Length: 4000000\r\n");
    upload.write_all(&pattern(500_000)).unwrap();
    until("a part is stored", || stored(&server).iter().any(|key| key.starts_with("staging/")));

    admin.delete(&format!("/v1/tokens/{}", id(&token))).expect(200);
    upload.write_all(b"more").unwrap();
    upload.read_exact(&mut start).unwrap();
    assert_eq!(&start, b"HTTP/1.1 401");
    let mut rest = Vec::new();
    let _ = download.read_to_end(&mut rest);
    assert!(rest.len() < BYTES);
}
