//! The waiting page. Its tests in Chromium are in `page.js`.

use anteroom_testkit::BrowserScript;

use super::*;

#[test]
fn the_page_needs_no_token_runs_only_its_own_files_and_is_revalidated() {
    let server = Server::start(BINARY, &[]);
    for (path, kind) in [("/wait/any%20pool", "text/html"), ("/assets/pools.js", "text/javascript")] {
        let reply = server.anonymous().get(path);
        assert!(reply.status == 200 && reply.header("content-type").unwrap().starts_with(kind), "{reply}");
        assert!(reply.header("content-security-policy").unwrap().starts_with("default-src 'none'; script-src 'self';"));
        assert_eq!(
            server.anonymous().with_header("If-None-Match", reply.header("etag").unwrap()).get(path).status,
            304
        );
    }
    for path in ["/assets/wait.html", "/assets/nothing.js", "/wait/"] {
        server.admin().get(path).problem(404, "no_route");
    }
}

fn in_chromium(function: &str) {
    let mut server = serve_lab(json!({"attended": true}));
    let input = json!({"url": server.url(), "admin": server.admin_token()});
    BrowserScript::new("tests/pools/page.js", function).run_with(input, |request| {
        match text(&request) {
            "kill" => server.kill(),
            "restart" => server.restart(),
            origin => server.restart_with(&["--cors-origin", origin]),
        }
        Value::Null
    });
}

anteroom_testkit::browser_tests! {
    a_whole_visit_by_keyboard_with_sound_notification_and_title: "wholeVisit",
    the_ticket_stays_through_a_refresh_and_eight_tabs_and_one_answer_clears_all: "manyTabs",
    the_ticket_stays_while_hidden_tabs_run_their_timers_once_a_minute: "hiddenTabs",
    who_closed_the_page_and_comes_back_resumes_or_goes_to_the_back: "comingBack",
    the_page_reconnects_after_a_server_kill: "serverKill",
    the_page_says_why_a_visit_ended_or_a_link_fails: "endings",
    an_application_on_another_origin_can_use_the_module: "ownApplication",
    names_and_links_stay_text: "namesStayText",
    every_state_fits_a_phone_and_a_desktop_in_both_languages: "looks",
}
