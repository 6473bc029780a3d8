//! `/view/{id}` in Chromium.

use anteroom_testkit::{BrowserScript, Receiver, respond};

use super::*;

fn script(function: &str) -> BrowserScript {
    BrowserScript::new("tests/http/documents/viewer.js", function)
}

fn link(server: &Server, id: &str, action: &str) -> String {
    let issued = server.admin().issue("ada", &[&format!("document/{id}:{action}")]);
    format!("{}/view/{id}#token={}", server.url(), text(&issued["token"]))
}

#[test]
#[ignore = "needs Chromium and LibreOffice"]
fn the_viewer_shows_the_line_then_the_first_page_then_the_rest() {
    let (server, admin) = paused(&["--converters", "1"]);
    let before = [(); 2].map(|()| admin.upload("", files::pdf(&["Ahead"])));
    let id = admin.upload("name=Quarterly.pptx", files::pptx(&["A slide"; 120]));
    script("arriving").run_with(json!(link(&server, &id, "view")), |step| {
        match text(&step) {
            "one leaves" => drop(admin.delete(&format!("/v1/documents/{}", before[0])).expect(200)),
            "first page" => {
                admin.set_documents(json!({"paused": false}));
                until("the first page is ready", || admin.document(&id)["pages_ready"] != 0);
                converters(&server).into_iter().for_each(PreviewProcess::freeze);
            }
            _ => converters(&server).into_iter().for_each(PreviewProcess::thaw),
        }
        Value::Null
    });
}

#[test]
#[ignore = "needs Chromium"]
fn a_reader_scrolls_zooms_searches_selects_and_downloads_on_a_desktop_and_a_phone() {
    let server = serve(&[]);
    let admin = server.admin();
    let pages: Vec<_> =
        (1..=40).map(|n| format!("Page {n} says {}", if n % 19 == 0 { "needle" } else { "hay" })).collect();
    let name = "<img src=x onerror=alert(1)>.pdf";
    let long = admin.converted(
        &format!("name={}", encoded(name)),
        files::pdf(&pages.iter().map(|page| &**page).collect::<Vec<_>>()),
    );
    let chinese = admin.converted(&format!("name={}", encoded("年度报告.pdf")), files::chinese_pdf("年度工作报告"));
    script("reading").run(json!({"long": link(&server, &long, "read"), "chinese": link(&server, &chinese, "view")}));
}

#[test]
#[ignore = "needs Chromium"]
fn the_viewer_asks_for_a_password_and_says_in_plain_words_what_went_wrong() {
    let mut server = serve(&[]);
    let admin = server.admin();
    let locked = admin.upload("name=Salaries.pdf&wait=60s", files::encrypted_pdf("Salaries", "sesame"));
    let noise = admin.upload("name=Notes.docx&wait=60s", &files::docx(&["cut"])[..300]);
    let input = json!({"locked": link(&server, &locked, "view"), "broken": link(&server, &noise, "read")});
    script("troubles").run_with(input, |step| {
        match text(&step) {
            "kill" => server.kill(),
            _ => {
                server.restart();
                server.admin().delete(&format!("/v1/documents/{noise}")).expect(200);
            }
        }
        Value::Null
    });
}

#[test]
#[ignore = "needs Chromium"]
fn only_allowed_origins_frame_the_viewer_and_no_upload_runs_as_ours() {
    let sites = [(); 2].map(|()| Receiver::start(|_, stream| respond(stream, 200, &[("Content-Type", "text/html")])));
    let server =
        serve(&["--cors-origin", &format!("http://127.0.0.1:{}", sites[0].port()), "--libreoffice", "/nowhere"]);
    let admin = server.admin();
    let id = admin.converted("", files::pdf(&["Framed"]));
    let token = admin.issue("ada", &["documents/*:read"])["token"].take();
    let script_tag = "<script>localStorage.ran = 1</script>";
    let uploads = [
        ("a.html", "text/html", format!("<!doctype html>{script_tag}")),
        ("a.svg", "image/svg+xml", format!(r#"<svg xmlns="http://www.w3.org/2000/svg">{script_tag}</svg>"#)),
    ];
    let originals = uploads.map(|(name, media_type, file)| {
        let id = admin.with_header("Content-Type", media_type).upload(&format!("name={name}"), file);
        format!("{}/v1/documents/{id}/original?token={}", server.url(), text(&token))
    });
    let input = json!({"link": link(&server, &id, "view"), "allowed": sites[0].url(), "other": sites[1].url(), "originals": originals});
    script("framing").run(input);
}

#[test]
#[ignore = "needs Chromium"]
fn viewers_that_wait_hold_up_no_other_and_a_reader_is_told_when_the_link_ends() {
    let server = serve(&["--libreoffice", "/nowhere"]);
    let admin = server.admin();
    let ready = admin.converted("", files::pdf(&["A page"; 20]));
    admin.set_documents(json!({"paused": true}));
    let queued = link(&server, &admin.upload("", files::pdf(&["Later"])), "view");
    let issued = admin.issue("ada", &[&format!("document/{ready}:view")]);
    let ready = format!("{}/view/{ready}#token={}&lang=en", server.url(), text(&issued["token"]));
    script("expiring").run_with(json!({"queued": queued, "ready": ready}), |_| {
        admin.delete(&format!("/v1/tokens/{}", id(&issued))).expect(200)
    });
}
