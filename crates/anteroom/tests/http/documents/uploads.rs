//! Uploading, and getting the same file back.

use std::io::Write;

use super::*;

const FORM: &str = "multipart/form-data; boundary=cut";

/// Each part is what follows `name=` in its header, and its content.
fn form(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let part = |(name, content): &(&str, &[u8])| {
        [format!("--cut\r\nContent-Disposition: form-data; name={name}\r\n\r\n").as_bytes(), content, b"\r\n"].concat()
    };
    parts.iter().flat_map(part).chain(*b"--cut--\r\n").collect()
}

#[test]
fn an_upload_is_answered_before_it_has_a_preview_and_comes_back_unchanged() {
    let (mut server, admin) = paused(&[]);
    let (ada, file) = (admin.user("ada", &["documents/letters:upload"]), pattern(700_000));
    let reply = ada.try_upload(&format!("name=a.docx&group=letters&data={}", encoded(ODD_JSON)), &file);
    assert_eq!((reply.status, raw(&reply.body, "data")), (201, ODD_JSON));
    let id = raw(&reply.body, "id").trim_matches('"');
    for (field, value) in
        [("state", r#""queued""#), ("owner", r#""ada""#), ("size", "700000"), ("ahead", "0"), ("preview_url", "null")]
    {
        assert_eq!(raw(&reply.body, field), value);
    }
    for part in ["pdf", "text", "pages", "pages/1", "pages/1/text"] {
        ada.file(id, part).problem(409, "not_ready");
    }
    server.restart();
    assert_eq!(server.admin().file(id, "original").bytes, file);
}

#[test]
fn a_form_gives_the_file_its_name_and_may_say_the_rest_before_or_after_it() {
    let (server, admin) = paused(&[]);
    let (sender, file) =
        (admin.user("ada", &["documents/letters:upload"]).with_header("Content-Type", FORM), pattern(5 << 20));
    let parts: [(&str, &[u8]); 4] = [
        ("key", b"k"),
        (r#""any"; filename="C:\scans\报告 %221%22.doc""#, &file),
        ("group", b"letters"),
        ("owner", b""),
    ];
    let document = sender.try_upload("t=1", form(&parts)).expect(201);
    assert_eq!(fields(&document, &["name", "key", "group", "owner"]), json!(["报告 \"1\".doc", "k", "letters", "ada"]));
    assert_eq!(admin.file(&id(&document), "original").bytes, file);

    let dotnet = r#"file; filename="=?utf-8?B?5oqlLmRvYw==?="; filename*=utf-8''%E6%8A%A5.doc"#;
    let named = sender.try_upload("group=letters", form(&[(dotnet, b"x")])).expect(201);
    assert_eq!(admin.delete(&format!("/v1/documents/{}", id(&named))).expect(200)["name"], "报.doc");

    let forgot_the_at = sender.try_upload("group=letters", form(&[("file", b"report.docx")]));
    assert_eq!(forgot_the_at.problem(422, "invalid")["field"], "file");
    let gbk = b"--cut\r\nContent-Disposition: form-data; name=any; filename=\"\xb9\xd8.doc\"\r\n\r\nx\r\n--cut--\r\n";
    assert_eq!(sender.try_upload("group=letters", gbk).problem(422, "invalid")["field"], "name");

    let small = (r#"file; filename="a""#, &b"x"[..]);
    sender.try_upload("", form(&[small, ("group", b"other")])).problem(403, "forbidden");
    sender.try_upload("", form(&[small, small])).problem(422, "invalid");
    sender.try_upload("", form(&[("group", b"letters")])).problem(422, "invalid");
    sender.try_upload("", form(&[small, ("colour", b"red")])).problem(422, "unknown_field");
    sender.try_upload("", &form(&[small])[..60]).problem(400, "malformed");
    sender.with_header("Content-Type", "multipart/form-data").try_upload("", "").problem(400, "malformed");
    let endless = sender.try_send("POST", "/v1/documents", form(&[("data", &pattern(4 << 20)), small]));
    endless.unwrap().problem(413, "too_large");
    until("the refused files are gone", || stored(&server) == [original(&id(&document))]);
}

#[test]
fn a_repeat_by_key_or_idempotency_key_stores_nothing_more() {
    let (mut server, admin) = paused(&[]);
    let keyed = admin.upload("key=k", "one");
    assert_eq!(id(&admin.try_upload("key=k", "one").expect(200)), keyed);
    admin.try_upload("key=k", "two").problem(409, "key_conflict");

    let repeater = |server: &Server| server.admin().with_header("Idempotency-Key", "once");
    let racing: Vec<_> = (0..4).map(|_| repeater(&server).begin("POST", "/v1/documents?name=a", "one")).collect();
    let answers: Vec<_> = racing.into_iter().map(|upload| id(&upload.answer().expect(201))).collect();
    server.restart();
    let repeated = repeater(&server).upload("name=a&wait=0.01", "one");
    assert!(answers.iter().all(|id| *id == repeated));
    repeater(&server).try_upload("name=a", "two").problem(422, "idempotency_mismatch");
    repeater(&server).try_upload("name=b", "one").problem(422, "idempotency_mismatch");
    until("the repeats' files are gone", || stored(&server) == [original(&keyed), original(&repeated)]);
}

#[test]
fn an_oversized_upload_is_refused_unread_or_as_soon_as_it_passes_the_limit() {
    let (server, admin) = paused(&["--max-upload", "1MiB"]);
    let announced = write_request(&server, "POST /v1/documents", "Content-Length: 99000000000\r\n\r\n");
    let answer = read_answer(announced);
    assert!(answer.starts_with("HTTP/1.1 413") && answer.contains("--max-upload"), "{answer}");

    let mut endless = write_request(&server, "POST /v1/documents", "Transfer-Encoding: chunked\r\n\r\nffffffff\r\n");
    endless.write_all(&pattern((1 << 20) + 1)).unwrap();
    assert!(read_answer(endless).starts_with("HTTP/1.1 413"));
    let largest = admin.upload("", pattern(1 << 20));
    until("the refused file is gone", || stored(&server) == [original(&largest)]);
}

#[test]
fn an_upload_needs_room_on_the_disk_and_the_right_to_its_target() {
    let (mut server, admin) = paused(&[]);
    let ada = admin.user("ada", &["documents/default:upload", "queues/news:put"]);
    ada.upload("notify=queue:news", "x");
    assert_eq!(ada.try_upload("notify=mailbox:news", "x").problem(403, "forbidden")["field"], "notify");
    assert_eq!(ada.try_upload("data=words", "x").problem(422, "invalid")["field"], "data");
    assert_eq!(ada.try_upload(&format!("data={}", "1".repeat(5000)), "x").problem(413, "too_large")["field"], "data");
    server.restart_with(&["--max-upload", "1000PB"]);
    let vast = write_request(&server, "POST /v1/documents", "Content-Length: 900000000000000000\r\n\r\n");
    assert!(read_answer(vast).contains("disk_full"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_file_passes_in_and_out_in_constant_memory() {
    let (server, admin) = paused(&[]);
    let file = pattern(anteroom_testkit::count(48, 190) << 20);
    admin.file(&admin.upload("", &file[..1 << 20]), "original");
    let before = server.peak_memory();
    admin.with_header("Content-Type", FORM).upload("name=a", form(&[("file", &file)]));
    assert!(admin.file(&admin.upload("", &file), "original").bytes == file);
    assert!(server.peak_memory() - before < 24 << 20, "it grew from {before} to {}", server.peak_memory());
}

#[test]
fn files_come_with_ranges_and_validators() {
    let (_server, admin) = paused(&[]);
    let id = admin.upload("", "0123456789");
    let with = |name, value| admin.with_header(name, value);
    let whole = admin.file(&id, "original");
    let tag = whole.header("etag").unwrap();
    assert_eq!((whole.header("content-length"), whole.header("accept-ranges")), (Some("10"), Some("bytes")));
    let part = with("Range", "bytes=2-4").with_header("If-Range", tag).file(&id, "original");
    assert_eq!((part.status, &*part.body, part.header("content-range")), (206, "234", Some("bytes 2-4/10")));
    assert_eq!(with("Range", "bytes=2-4").with_header("If-Range", "\"old\"").file(&id, "original").body, whole.body);
    let outside = with("Range", "bytes=10-").file(&id, "original");
    assert_eq!(
        (&outside.problem(416, "bad_range")["field"], outside.header("content-range")),
        (&json!("Range"), Some("bytes */10"))
    );
    assert_eq!(with("If-None-Match", tag).file(&id, "original").status, 304);
    let head = admin.send("HEAD", &format!("/v1/documents/{id}/original"), "");
    assert_eq!((head.status, head.header("content-length"), &*head.body), (200, Some("10"), ""));
    admin.delete(&format!("/v1/documents/{id}")).expect(200);
    with("If-None-Match", tag).file(&id, "original").problem(404, "not_found");
}

#[test]
fn an_original_is_an_attachment_of_no_type_and_its_name_stays_text() {
    let (server, admin) = paused(&[]);
    let name = "../\"; x=<b>报告.html";
    let id =
        admin.with_header("Content-Type", "text/html").upload(&format!("name={}", encoded(name)), "<script></script>");
    assert_eq!((admin.document(&id)["name"].take(), stored(&server)), (json!(name), vec![original(&id)]));
    let reply = admin.file(&id, "original");
    let disposition = r#"attachment; filename="..___ x__b___.html"; filename*=UTF-8''..%2F%22%3B%20x%3D%3Cb%3E%E6%8A%A5%E5%91%8A.html"#;
    assert_eq!(reply.header("content-disposition"), Some(disposition));
    assert_eq!(reply.header("content-type"), Some("application/octet-stream"));
    assert_eq!(reply.header("x-content-type-options"), Some("nosniff"));
    assert!(reply.header("content-security-policy").unwrap().contains("sandbox"));
    admin.try_upload("name=a%0D%0ASet-Cookie:x", "").problem(422, "invalid");
    admin.upload(&format!("name={}", encoded(&"长".repeat(255))), "");
}
