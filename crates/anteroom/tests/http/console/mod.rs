//! The console. Its tests in Chromium are in `pages.js`.

use anteroom_testkit::BrowserScript;

use crate::support::*;

#[test]
fn the_console_needs_no_token_and_runs_only_its_own_files() {
    let server = serve(&[]);
    let reply = server.anonymous().get("/console");
    assert!(reply.status == 200 && reply.header("content-type").unwrap().starts_with("text/html"), "{reply}");
    let policy = reply.header("content-security-policy").unwrap();
    assert!(policy.starts_with("default-src 'none'; script-src 'self';") && !policy.contains("unsafe"), "{policy}");
}

fn in_chromium(function: &str) {
    let mut server = serve(&[]);
    let input = json!({"url": server.url(), "admin": server.admin_token(), "binary": env!("CARGO_BIN_EXE_anteroom")});
    BrowserScript::new("tests/http/console/pages.js", function).run_with(input, |request| {
        if request == "kill" {
            server.kill()
        } else {
            server.restart()
        }
        Value::Null
    });
}

anteroom_testkit::browser_tests! {
    empty_pages_show_commands_that_fill_them: "emptyPages",
    an_operator_finds_out_why_jobs_wait_and_acts_on_it: "queues",
    holds_messages_schedules_and_documents_can_be_ended: "otherNouns",
    tokens_and_namespaces_are_managed_and_a_narrow_token_sees_its_part: "access",
    markup_stays_text_and_every_page_fits_a_phone: "markup",
    the_console_says_when_the_server_is_away_and_comes_back: "outage",
}
