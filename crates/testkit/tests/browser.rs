//! The browser harness itself.

use anteroom_testkit::BrowserScript;
use serde_json::{Value, json};

#[test]
#[ignore = "needs Chromium"]
fn a_script_drives_a_page_and_talks_to_its_test() {
    let mut heard = Vec::new();
    BrowserScript::new("tests/browser.js", "click").run_with(json!("你好"), |request| {
        heard.push(request);
        Value::Null
    });
    assert_eq!(heard, ["你好!"]);
}

#[test]
#[ignore = "needs Chromium"]
#[should_panic = "`brokenPage` in tests/browser.js failed"]
fn an_uncaught_error_in_a_page_fails_the_test() {
    BrowserScript::new("tests/browser.js", "brokenPage").run(Value::Null);
}
