//! Schemathesis makes requests from the OpenAPI document, and checks the answers against it.

use std::{fs, thread};

use anteroom_testkit::{Receiver, count, python_tool};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::support::*;

/// Whatever URL a generated webhook had, this server could not call it, nor look up its host.
fn serve_without_outgoing_calls() -> Server {
    let (denied, architecture) =
        (SeccompAction::Errno(libc::EACCES as u32), std::env::consts::ARCH.try_into().unwrap());
    let filter = SeccompFilter::new([(libc::SYS_connect, vec![])].into(), SeccompAction::Allow, denied, architecture);
    // A filter holds for the thread that applies it, and for the processes that this starts.
    let start = move || {
        seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
        Launch::new(BINARY).on_sqlite().flags(&["--webhook-allow", "127.0.0.1"]).start()
    };
    thread::spawn(start).join().unwrap()
}

#[test]
#[ignore = "needs schemathesis"]
fn the_server_and_its_document_agree() {
    let (server, receiver) = (serve_without_outgoing_calls(), Receiver::answering(200));
    let api = server.admin();
    api.put("/v1/queues/denied", json!({"max_attempts": 1, "webhook": {"url": receiver.url()}})).expect(201);
    assert_eq!(api.ended_job(&api.put_job("denied", json!(1)))["state"], "dead", "the server can call out");

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("hooks.py"), include_str!("hooks.py")).unwrap();
    fs::write(folder.path().join("schemathesis.toml"), include_str!("schemathesis.toml")).unwrap();
    let phases = ["coverage,fuzzing", "coverage,fuzzing,stateful"][count(0, 1)];
    let output = python_tool("python", "schemathesis")
        .args(["run", &format!("{}/openapi.json", server.url()), "--no-color", "--phases", phases])
        .args(["--max-examples", &count(4, 40).to_string()])
        .envs([("ANTEROOM_URL", server.url()), ("ANTEROOM_TOKEN", &server.admin_token())])
        .envs([("RECEIVER_URL", &*receiver.url()), ("no_proxy", "*")])
        .current_dir(&folder)
        .output()
        .unwrap();
    println!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success());
    assert!(!server.log().contains("panicked"));
    assert_eq!(receiver.connections(), 0);
    // Whatever the requests have left behind can be restored.
    api.namespace("restored").send("POST", "/v1/import", api.get("/v1/export").bytes).expect(200);
}
