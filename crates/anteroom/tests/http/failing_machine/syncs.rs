//! `fsync` fails.

use super::*;

/// Restarts the server so that its syncs fail, in each thread those that `when` counts, such as `3` or `3+`.
pub fn fail_syncs(server: &mut Server, when: &str, filter: &[&str]) {
    let inject = format!("--inject=fsync,fdatasync:error=EIO:when={when}");
    // With `-D` the process that was started becomes the server, and not its tracer.
    let strace = ["strace", "-D", "-f", "--seccomp-bpf", "--output=/dev/null", "--trace=fsync,fdatasync", &inject];
    server.restart_under(&[&strace[..], filter].concat());
}

#[test]
#[ignore = "needs strace"]
fn after_a_failed_sync_the_server_goes_on_and_a_kill_changes_nothing_that_it_has_shown_since() {
    let mut server = launch().on_sqlite().start();
    let mut load = Load::new(&server.admin(), seed());
    let log = server.data().join("namespaces/default.db-wal");
    for round in 0..count(2, 10) {
        fail_syncs(&mut server, &(30 + 3 * round).to_string(), &["--trace-path", log.to_str().unwrap()]);
        let failures = server.log().matches("the store failed").count();
        load.during(&[server.admin()], |_| {
            until("a sync has failed", || server.log().matches("the store failed").count() > failures);
        });
        load.check(&server.admin());
        server.restart_under(&[]);
        load.check(&server.admin());
    }
    load.finish(&server);
}

#[test]
#[ignore = "needs strace"]
fn a_call_whose_sync_fails_is_not_acknowledged_and_its_repeat_takes_effect_once() {
    let mut server = launch().on_sqlite().start();
    server.admin().upload("", files::pdf(&["makes the folder"]));
    let [log, files] = ["namespaces/default.db-wal", "files/ns.default"].map(|path| server.data().join(path));

    fail_syncs(&mut server, "8", &["--trace-path", log.to_str().unwrap()]);
    let put = |api: &Client, number: usize| {
        api.with_header("Idempotency-Key", &number.to_string()).post("/v1/queues/q/jobs", json!({"payload": number}))
    };
    let mut replies = (0..100).map(|number| (number, put(&server.admin(), number)));
    let (unsure, reply) = replies.find(|(_, reply)| reply.status != 201).expect("every put was acknowledged");
    assert!(reply.status == 503 && server.log().contains("I/O error"), "{reply}");
    assert!(matches!(put(&server.admin().patient(), unsure).status, 200 | 201));
    assert_eq!(column(&server.admin().claim("q", 100), "payload"), (0..=unsure).collect::<Value>());

    fail_syncs(&mut server, "1+", &["--trace-path", files.to_str().unwrap()]);
    server.admin().try_upload("", files::pdf(&["unsynced"])).problem(503, "unavailable");
    assert_eq!(server.admin().list("/v1/documents").len(), 1);
}
