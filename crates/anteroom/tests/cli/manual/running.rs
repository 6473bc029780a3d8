//! Runs one page from top to bottom in one shell, in an empty folder beside a new server.

use std::{
    fs::{self, File},
    os::unix::fs::symlink,
    path::Path,
    process::{Command, Stdio},
};

use anteroom_client::DEFAULT_URL;
use anteroom_testkit::{Launch, files};

use super::page::{Mark, Page, Part, ROOT};
use crate::rig::BINARY;

const HELPERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/manual");

/// `assumed` is what the manual tells its reader to define first.
pub fn run(page: &Page, assumed: &str) -> Result<(), String> {
    let steps: String = page.parts.iter().filter_map(step).collect();
    if steps.is_empty() {
        return Ok(());
    }
    let server = Launch::new(BINARY).without_admin_token().start();
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    symlink(server.data(), file("anteroom-data")).unwrap();
    fs::write(file("report.docx"), files::docx(&["A report"])).unwrap();
    let script = format!(". \"$HELPERS/prelude.sh\"\n{assumed}\n{steps}\nstill_running\n");
    fs::write(file("page.sh"), script.replace(DEFAULT_URL, server.url())).unwrap();

    let (log, programs) = (File::create(file("page.log")).unwrap(), Path::new(BINARY).parent().unwrap());
    let status = Command::new("timeout")
        .args(["240", "bash", "page.sh"])
        .current_dir(folder.path())
        .env_clear()
        .env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
        .envs(std::env::vars_os().filter(|(name, _)| name == "CHROMIUM" || name == "HOME"))
        .envs([("ROOT", ROOT), ("HELPERS", HELPERS), ("ANTEROOM_LISTEN", "127.0.0.1:0"), ("LC_ALL", "C.UTF-8")])
        .env("TOOLS", programs.join("../tools"))
        .stdin(Stdio::null())
        .stdout(log.try_clone().unwrap())
        .stderr(log)
        .status()
        .unwrap();
    if status.success() {
        return Ok(());
    }
    Err(format!(
        "{} ended with {status}:\n{}",
        page.name,
        String::from_utf8_lossy(&fs::read(file("page.log")).unwrap())
    ))
}

/// The shell's commands for one part.
fn step(part: &Part) -> Option<String> {
    let (line, commands) = match part {
        Part::Test { line, code } => (line, code.clone()),
        Part::Block { line, code, mark: Mark::KeepsRunning, .. } => (line, format!("in_background {}", quoted(code))),
        Part::Block { line, language, code, mark: Mark::None } => match language.as_str() {
            "" | "text" => return None,
            "sh" => (line, code.clone()),
            "console" => {
                let (command, output) = code.strip_prefix("$ ").and_then(|code| code.split_once('\n')).unwrap();
                (line, format!("shown=$({command})\nlooks_like {} \"$shown\"", quoted(output)))
            }
            _ => (line, format!("BLOCK=$PWD/block.{language}\nprintf %s {} >\"$BLOCK\"", quoted(code))),
        },
        Part::Block { .. } => return None,
    };
    Some(format!("echo '--- line {line}'\n{commands}\n"))
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
