use std::process::Command;

use serde_json::Value;

use crate::rig::BINARY;

/// Whether it succeeded, and each finding as `check verdict detail fix`.
fn doctor(shell: &str, flags: &[&str]) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &format!(r#"{shell}; exec "$@""#), "sh", BINARY, "doctor", "--json"]).args(flags);
    let output = command.env_clear().env("TMPDIR", folder.path()).current_dir(&folder).output().unwrap();
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0, "it leaves nothing behind");
    let findings: Value = serde_json::from_slice(&output.stdout).unwrap();
    let line = |finding: &Value| {
        ["check", "verdict", "detail", "fix"].map(|key| finding[key].as_str().unwrap_or("")).join(" ")
    };
    (output.status.success(), findings["checks"].as_array().unwrap().iter().map(line).collect::<Vec<_>>().join("\n"))
}

#[test]
#[ignore = "needs LibreOffice and its fonts"]
fn doctor_passes_a_machine_that_has_everything() {
    let (passed, findings) = doctor(":", &[]);
    assert!(passed, "{findings}");
    for expected in ["converter ok", "fonts ok", "sandbox ok", "disk ", "open files "] {
        assert!(findings.contains(expected), "{findings}");
    }
}

#[test]
fn doctor_names_each_problem_and_its_fix() {
    let (passed, findings) = doctor("ulimit -n 256", &["--libreoffice", "/nowhere", "--no-sandbox"]);
    assert!(!passed);
    for expected in ["converter problem", "libreoffice-writer", "sandbox warning", "open files warning", "LimitNOFILE"]
    {
        assert!(findings.contains(expected), "{findings}");
    }
}
