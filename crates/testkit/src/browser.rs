//! Runs a JavaScript test in a real Chromium. `browser/harness.js` says what such a script is given.

use std::{
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Command, Stdio},
};

use serde_json::Value;

use crate::programs;

/// One exported function of a JavaScript module. Tests that use it are `#[ignore = "needs Chromium"]`.
pub struct BrowserScript {
    module: PathBuf,
    function: String,
}

impl BrowserScript {
    /// `module` is relative to the folder of the package under test.
    pub fn new(module: impl Into<PathBuf>, function: &str) -> Self {
        Self { module: module.into(), function: function.to_owned() }
    }

    /// Calls the function with `input`, and panics if it throws.
    #[track_caller]
    pub fn run(&self, input: Value) {
        self.run_with(input, |request| panic!("the script asked for {request}, and this test answers nothing"));
    }

    /// The same, while `answer` does what the script passes to `ask`, such as restarting the server.
    #[track_caller]
    pub fn run_with(&self, input: Value, mut answer: impl FnMut(Value) -> Value) {
        let target = programs::target();
        let mut node = Command::new("node")
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/browser/harness.js"))
            .arg(&self.module)
            .arg(&self.function)
            .env("NODE_PATH", target.join("tools/browser/node_modules"))
            .env("ANTEROOM_SCREENSHOTS", target.join("screenshots"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("Node.js is missing; scripts/test installs it");
        // If `answer` panics this closes, at which the harness closes its browser and ends.
        let mut answers = node.stdin.take().unwrap();
        writeln!(answers, "{input}").unwrap();
        for request in BufReader::new(node.stdout.take().unwrap()).lines() {
            writeln!(answers, "{}", answer(serde_json::from_str(&request.unwrap()).unwrap())).unwrap();
        }
        assert!(node.wait().unwrap().success(), "`{}` in {} failed", self.function, self.module.display());
    }
}

/// Declares a test for each function of a browser script. Each is run by the calling module's `in_chromium`.
#[macro_export]
macro_rules! browser_tests {
    ($($name:ident: $function:literal,)+) => {$(
        #[test]
        #[ignore = "needs Chromium"]
        fn $name() {
            in_chromium($function);
        }
    )+};
}
