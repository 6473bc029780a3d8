//! From an upload to its pages, text and event.

use super::*;

#[test]
fn an_upload_gets_its_pages_and_text_and_an_event_with_its_address() {
    let server = serve(&["--public-url", "https://office.example/anteroom/"]);
    let admin = server.admin();
    let query = format!("name=notes.docx&notify=mailbox:news&wait=60s&data={}", encoded(r#"{"letter":7}"#));
    let document = admin.try_upload(&query, files::pdf(&["First page", "Second page"])).expect(201);
    let id = id(&document);
    assert_eq!(fields(&document, &["state", "format", "pages", "pages_ready"]), json!(["ready", "pdf", 2, 2]));
    assert_eq!(document["preview_url"], format!("https://office.example/anteroom/view/{id}"));
    let event = admin.poll("news", "ack=")["messages"][0]["payload"].take();
    assert_eq!(event["type"], "document.ready");
    assert_eq!(
        fields(&event["data"], &["id", "preview_url", "data"]),
        fields(&document, &["id", "preview_url", "data"])
    );

    let viewer = admin.user("ada", &[&format!("document/{id}:view")]);
    let text = viewer.file(&id, "text").body;
    assert_eq!(text.split('\x0c').map(str::trim).collect::<Vec<_>>(), ["First page", "Second page", ""]);
    assert!(viewer.file(&id, "pdf").body.starts_with("%PDF"));
    assert_eq!(items(&viewer.file(&id, "pages").expect(200)["pages"]).len(), 2);
    assert_eq!(viewer.file(&id, "pages/2/text").expect(200)["runs"][0]["x"], 72.0);
    let page = viewer.file(&id, "pages/2?width=300");
    assert_eq!((page.header("content-type"), &page.bytes[..2]), (Some("image/jpeg"), &[0xff, 0xd8][..]));
    assert_eq!(
        viewer.with_header("If-None-Match", page.header("etag").unwrap()).file(&id, "pages/2?width=300").status,
        304
    );
    viewer.file(&id, "pages/3").problem(404, "not_found");
    viewer.file(&id, "original").problem(403, "forbidden");

    let described = server.anonymous().get("/openapi.json").expect(200);
    let answer = viewer.file(&id, "pages/1/text").expect(200);
    for (schema, object) in [("PageText", &answer), ("TextRun", &answer["runs"][0])] {
        let names = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
        assert_eq!(names(&described["components"]["schemas"][schema]["properties"]), names(object));
    }
}

#[test]
fn pages_are_cached_within_a_bound_and_go_with_their_document() {
    let server = serve(&["--page-cache", "128KiB"]);
    let admin = server.admin();
    let id = admin.converted("", files::png(40, 40));
    let drawn = admin.with_header("Range", "bytes=0-99").file(&id, "pages/1?width=100").bytes;
    until("the page is cached", || cached(&server).iter().any(|file| file.metadata().unwrap().len() > 0));
    assert_eq!(admin.file(&id, "pages/1?width=100").bytes[..100], drawn);
    for width in 101..120 {
        assert_eq!(admin.file(&id, &format!("pages/1?width={width}")).status, 200);
    }
    until("the cache is full, and no more", || cached(&server).len() == 4);

    // Pages that are being drawn just then must not appear afterwards.
    let other = admin.converted("", files::pdf(&["a"; 20]));
    let before = cached(&server);
    let drawing: Vec<_> =
        (1..=20).map(|n| admin.begin("GET", &format!("/v1/documents/{other}/pages/{n}"), "")).collect();
    until("the first is cached", || cached(&server) != before);
    for id in [&other, &id] {
        admin.delete(&format!("/v1/documents/{id}")).expect(200);
    }
    drawing.into_iter().for_each(|page| assert!([200, 404, 410, 503].contains(&page.answer().status)));
    until("every file is gone", || stored(&server).is_empty() && cached(&server).is_empty());
}

#[test]
fn a_page_waits_neither_for_slow_uploads_nor_for_another_tokens_pages() {
    let server = serve(&[]);
    let admin = server.admin();
    let id = admin.converted("", files::pdf(&["a"; 200]));
    let records = || admin.get("/v1/namespaces/default").expect(200)["records"].as_u64().unwrap();
    let before = records();
    // More than a token's share of the memory for uploads.
    let _slow: Vec<_> =
        (0..80).map(|_| write_request(&server, "POST /v1/documents", "Content-Length: 9\r\n\r\n")).collect();
    until("all have begun", || records() >= before + 80);
    assert_eq!(admin.file(&id, "pages/1/text").status, 200);

    let greedy = admin.user("eve", &["documents/*:view"]);
    let _asked: Vec<_> =
        (1..=200).map(|n| greedy.begin("GET", &format!("/v1/documents/{id}/pages/{n}?width=2000"), "")).collect();
    let drawn = || cached(&server).len();
    until("the first is drawn", || drawn() > 1);
    assert_eq!(admin.file(&id, "pages/1?width=50").status, 200);
    assert!(drawn() < 190);
}

#[test]
fn hopeless_files_fail_at_their_first_attempt_and_can_still_be_downloaded() {
    let server = serve(&["--converter-memory", "256MiB"]);
    let admin = server.admin();
    for (file, codes) in [
        (files::noise(5000), &["unsupported", "corrupt"][..]),
        (Vec::new(), &["unsupported", "corrupt"]),
        (files::docx(&["cut"])[..300].to_vec(), &["corrupt"]),
        (files::zip_bomb(), &["too_large"]),
        (files::giant_png(), &["too_large"]),
    ] {
        let document = admin.try_upload("name=a.docx&notify=queue:news&wait=60s", &file).expect(201);
        assert!(codes.contains(&text(&document["error"]["code"])) && document["attempt"] == 1, "{document}");
        assert_eq!(admin.claim("news", 5)[0]["payload"]["data"]["error"], document["error"]);
        assert_eq!(admin.file(&id(&document), "original").bytes, file);
        admin.file(&id(&document), "pdf").problem(409, "not_ready");
    }
}

#[test]
fn an_encrypted_file_asks_for_its_password_which_is_kept_nowhere() {
    let server = Launch::new(BINARY).env("ANTEROOM_LOG", "trace").start();
    let admin = server.admin();
    let id = admin.upload("wait=60s", files::encrypted_pdf("Salaries", "open-sesame"));
    assert_eq!(admin.document(&id)["error"]["code"], "password");
    let viewer = admin.user("ada", &["documents/default:view"]);
    let retry = |password| viewer.post(&format!("/v1/documents/{id}/retry?wait=60s"), json!({"password": password}));
    assert_eq!(retry("wrong-sesame").expect(200)["error"]["code"], "password");
    assert_eq!(retry("open-sesame").expect(200)["state"], "ready");
    assert!(viewer.file(&id, "text").body.contains("Salaries"));
    assert_eq!(viewer.file(&id, "pages/1?width=50").status, 200);
    let other = admin.user("bob", &["documents/default:read"]);
    assert_eq!(other.document(&id)["error"]["code"], "password");
    for part in ["text", "pdf", "pages", "pages/1?width=50", "pages/1/text"] {
        other.file(&id, part).problem(409, "not_ready");
    }
    admin.post(&format!("/v1/documents/{id}/retry?wait=60s"), json!({"password": "open-sesame"})).expect(200);
    assert!(other.file(&id, "text").body.contains("Salaries"));
    for file in files_under(server.data().parent().unwrap()) {
        assert!(!String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).contains("-sesame"), "{file:?}");
    }
}

/// The first owner's files never end, so the other's can be ready only if it was the very next.
#[test]
#[ignore = "needs LibreOffice"]
fn after_one_owners_500_uploads_another_owners_file_is_converted_next() {
    let server = serve(&["--converters", "1"]);
    let (admin, endless) = (server.admin(), files::endless());
    admin.set_documents(json!({"timeout": "1h"}));
    let bulk: Vec<_> = (0..500).map(|_| admin.upload("owner=archive", &endless)).collect();
    until("the first is being converted", || admin.document(&bulk[0])["state"] == "converting");
    let other = admin.upload("owner=ada", files::pdf(&["a"]));
    assert_eq!([&other, &bulk[499]].map(|id| admin.document(id)["ahead"].take()), [0, 499]);
    admin.delete(&format!("/v1/documents/{}", bulk[0])).expect(200);
    assert_eq!(admin.ended_document(&other)["state"], "ready");
}

#[test]
#[ignore = "needs LibreOffice"]
fn without_libreoffice_an_office_file_says_so_and_converts_at_the_next_start_that_has_it() {
    let mut server = serve(&["--libreoffice", "/nowhere"]);
    let admin = server.admin();
    admin.converted("", files::pdf(&["No need of it"]));
    let gbk = b"\xd0\xd5\xc3\xfb,\xb2\xbf\xc3\xc5\r\n\xd5\xc5\xc8\xfd,\xb2\xc6\xce\xf1\xb2\xbf\r\n\xc0\xee\xcb\xc4,\xb0\xec\xb9\xab\xca\xd2\r\n";
    let uploads = [("a.docx", files::docx(&["年度报告"]), "年度报告"), ("b.csv", gbk.to_vec(), "财务部")];
    let waiting = uploads
        .map(|(name, file, word)| (admin.upload(&format!("name={name}&notify=queue:news&wait=60s"), file), word));
    let error = admin.document(&waiting[0].0)["error"].take();
    assert!(error["code"] == "no_converter" && text(&error["detail"]).contains("install"), "{error}");

    server.restart_with(&["--converters", "1"]);
    let admin = server.admin();
    for (id, word) in waiting {
        until("it is ready", || admin.document(&id)["state"] == "ready");
        assert!(admin.file(&id, "text").body.contains(word));
    }
    let types: Vec<_> = admin.claim("news", 9).iter().map(|job| job["payload"]["type"].clone()).collect();
    assert_eq!(types, ["document.failed", "document.failed", "document.ready", "document.ready"]);
}
