//! One of the project's commands that runs until Ctrl-C, such as an example's `run`.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};

/// Dropping it sends SIGTERM, so that it stops what it has started.
pub struct Script {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Script {
    /// The command for the script at `path` from the project's root, which uses `binary` and builds none.
    pub fn command(path: &str, binary: &str) -> Command {
        let mut command = Command::new(crate::programs::root().join(path));
        crate::server::forget_own_settings(&mut command);
        command.env("ANTEROOM_BINARY", binary);
        command
    }

    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    /// Reads its output up to and including the next line that has these words.
    #[track_caller]
    pub fn lines_until(&mut self, words: &str) -> Vec<String> {
        let mut lines = Vec::new();
        for line in &mut self.output {
            lines.push(line.unwrap());
            if lines[lines.len() - 1].contains(words) {
                return lines;
            }
        }
        panic!("it ended before it said `{words}`: {lines:?}");
    }

    /// What follows these words in the next line that has them.
    #[track_caller]
    pub fn after(&mut self, words: &str) -> String {
        self.lines_until(words).pop().unwrap().split_once(words).unwrap().1.to_owned()
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Sends SIGTERM, and asserts that it ends well.
    #[track_caller]
    pub fn stop(mut self) {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
            let _ = self.child.wait();
        }
    }
}
