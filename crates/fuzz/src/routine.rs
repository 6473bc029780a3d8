//! Everything that workers, readers, operators and time do to a namespace. Each step leaves one that can be restored.

use anteroom_api::{Duration, Id, Lease, monitoring::LineKind};
use anteroom_core::{ConversionReport, ReadMetrics, ReportConversion, TakeConversion, TakeDeliveries};
use serde::Deserialize;

use crate::namespace::Namespace;

#[derive(Deserialize)]
struct Line {
    table: String,
    id: Id,
    record: Record,
}

#[derive(Deserialize)]
struct Record {
    #[serde(default, alias = "mailbox")]
    name: String,
    #[serde(default)]
    lease: u64,
}

/// Requests on each record of a table, in three rounds. `NAME`, `ID` and `LEASE` stand for its own.
fn requests(table: &str) -> [&'static [&'static str]; 3] {
    match table {
        "tokens" => [&["GET tokens/ID"], &[], &["DELETE tokens/ID?keep_issued=true"]],
        "queues" => [
            &["GET queues/NAME/jobs", "POST queues/NAME/jobs"],
            &["POST queues/NAME/retry", r#"POST queues/NAME/claim {"max": 9, "lease": "1s"}"#],
            &["DELETE queues/NAME"],
        ],
        "jobs" => [&["GET jobs/ID", "POST leases/LEASE/heartbeat"], &["POST leases/LEASE/release"], &[]],
        "messages" => [
            &["GET messages/ID", "GET mailboxes/NAME/messages?ack="],
            &["GET mailboxes/NAME/messages?peek=true", r#"POST mailboxes/NAME/messages {"key": "light"}"#],
            &["POST messages/ID/ack", "DELETE mailboxes/NAME"],
        ],
        "pools" => [
            &["GET pools/NAME", "GET pools/NAME/usage", "GET pools/NAME/tickets"],
            &["POST pools/NAME/tickets"],
            &["DELETE pools/NAME"],
        ],
        "tickets" => [&["POST tickets/ID/heartbeat", "POST tickets/ID/confirm"], &["DELETE tickets/ID"], &[]],
        "schedules" => [
            &["GET schedules/NAME", "POST schedules/NAME/fire"],
            &[r#"POST schedules/NAME/fire {"step": "last"}"#],
            &[r#"PUT schedules/NAME {"every": "36500d", "target": {"queue": "games"}}"#, "DELETE schedules/NAME"],
        ],
        "documents" => [&["GET documents/ID"], &["POST documents/ID/retry"], &["DELETE documents/ID"]],
        _ => [&[]; 3],
    }
}

pub fn run(mut namespace: Namespace) {
    let export = namespace.log.assert_survives_transfer();
    let lines: Vec<Line> = export.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect();
    for (round, pause) in [Duration::secs(2), Duration::MAX, Duration::secs(1)].into_iter().enumerate() {
        for kind in LineKind::ALL {
            for request in ["GET overview", "GET samples"] {
                assert!(!namespace.send(&format!("{request}?kind={kind}")).is_null());
            }
        }
        for request in ["GET search?text=a", "GET mailboxes", "GET documents"] {
            namespace.send(request);
        }
        drop(namespace.call(ReadMetrics { calm: 99, troubled: 99 }));
        for Line { table, id, record } in &lines {
            for request in requests(table)[round] {
                let lease = Lease { job: *id, secret: record.lease }.to_string();
                let request = request.replace("ID", &id.to_string()).replace("LEASE", &lease);
                let answer = namespace.send(&request.replace("NAME", &record.name));
                for (job, verb) in answer["jobs"].as_array().into_iter().flatten().zip(["complete", "fail"]) {
                    namespace.send(&format!("POST leases/{}/{verb}", job["lease"].as_str().unwrap()));
                }
            }
        }
        work_as_the_server(&mut namespace);
        namespace.assert_fits();
        namespace.pass(pause);
    }
    namespace.log.assert_survives_transfer();
}

/// The core only hands webhooks out. Nothing here sends one.
fn work_as_the_server(namespace: &mut Namespace) {
    namespace.send(r#"PUT queues/hooks {"paused": false}"#);
    drop(namespace.call(TakeDeliveries { after: None, free: 9, wait: Duration::ZERO }));
    namespace.send(r#"PUT settings/documents {"paused": false}"#);
    if let Ok(Some(conversion)) = namespace.call(TakeConversion) {
        let report = ConversionReport::Ready { pages: 1, format: "text".to_owned() };
        namespace.call(ReportConversion { lease: conversion.lease, report }).unwrap();
    }
}
