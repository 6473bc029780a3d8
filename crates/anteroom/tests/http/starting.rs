//! Flags, the admin token and the data folder.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf, process::Command};

use anteroom_testkit::files_under;

use crate::support::*;

#[test]
fn the_first_start_makes_a_private_admin_token_that_lasts_and_is_not_logged() {
    let mut server = Launch::new(BINARY).without_admin_token().start();
    let token = server.admin_token();
    assert_eq!(fs::metadata(server.data().join("admin-token")).unwrap().permissions().mode() & 0o777, 0o600);
    server.admin().get("/v1/namespaces").expect(200);
    server.restart();
    server.anonymous().with_token(&token).get("/v1/namespaces").expect(200);
    assert!(!server.log().contains(&token));
    assert_ne!(Launch::new(BINARY).without_admin_token().start().admin_token(), token);
}

#[test]
fn secrets_that_were_given_or_issued_are_not_written_to_the_folder() {
    let mut server = Launch::new(BINARY).on_sqlite().start();
    let issued = server.admin().issue("the-user-is-stored", &["admin"]);
    server.kill();
    let read = |file: &PathBuf| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
    let stored: String = files_under(&server.data()).iter().map(read).collect();
    assert!(stored.contains("the-user-is-stored"));
    let token = text(&issued["token"]);
    assert!(!stored.contains(&token[token.len() - 16..]) && !stored.contains(&server.admin_token()));
}

#[test]
fn a_short_admin_token_is_refused() {
    let refusal = Launch::new(BINARY).env("ANTEROOM_ADMIN_TOKEN", "hunter2").refusal();
    assert!(!refusal.status.success() && refusal.log.contains("16") && !refusal.log.contains("hunter2"), "{refusal:?}");
}

#[test]
fn only_the_probes_and_the_description_need_no_token() {
    let server = serve(&[]);
    for path in ["/healthz", "/readyz", "/openapi.json"] {
        assert_eq!(server.anonymous().get(path).status, 200, "{path}");
    }
    let refused = server.anonymous().get("/v1/queues");
    refused.problem(401, "unauthorized");
    assert!(refused.header("www-authenticate").is_some_and(|scheme| scheme.starts_with("Bearer")));
}

#[test]
fn every_flag_is_also_a_variable() {
    let help = String::from_utf8(Command::new(BINARY).args(["serve", "--help"]).output().unwrap().stdout).unwrap();
    let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
    let variables: Vec<_> = flags.map(|flag| format!("ANTEROOM_{}", flag.to_uppercase().replace('-', "_"))).collect();
    assert!(variables.contains(&"ANTEROOM_LISTEN".to_owned()), "{help}");
    for variable in variables.iter().filter(|variable| *variable != "ANTEROOM_JSON") {
        assert!(help.contains(variable), "--help does not name {variable}");
    }
    let server = Launch::new(BINARY).env("ANTEROOM_MAX_PAYLOAD", "100").start();
    server.admin().post("/v1/queues/q/jobs", json!({"payload": string_of(101)})).problem(413, "too_large");
}

#[test]
fn a_bad_flag_value_is_named() {
    for flags in [["--max-payload", "lots"], ["--max-nesting", "deep"], ["--webhook-allow", "127.0.0.1/99"]] {
        let refusal = Launch::new(BINARY).flags(&flags).refusal();
        assert!(!refusal.status.success() && flags.iter().all(|word| refusal.log.contains(word)), "{refusal:?}");
    }
}

#[test]
fn a_second_server_on_the_folder_is_refused_and_disturbs_nothing() {
    let mut server = serve(&[]);
    let before = server.admin().put_job("q", json!(1));
    let refusal = server.start_rival();
    assert_eq!(refusal.status.code(), Some(1), "{refusal:?}");
    assert!(refusal.log.contains(server.data().to_str().unwrap()) && refusal.log.contains("another"), "{refusal:?}");
    assert_eq!(fs::read_to_string(server.data().join("address")).unwrap().trim(), server.url());

    let after = server.admin().put_job("q", json!(2));
    server.restart();
    assert_eq!(ids(&server.admin().claim("q", 10)), [before, after]);
}
