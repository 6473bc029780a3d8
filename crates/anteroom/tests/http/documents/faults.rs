//! Converters that hang, freeze, crash or grow, and a server that is killed.

use std::{
    collections::{BTreeMap, HashSet},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use anteroom_testkit::count;

use super::*;

#[test]
fn a_frozen_converter_is_killed_at_the_limit_for_the_files_size_and_the_next_file_gets_its_whole_limit() {
    let server = serve(&["--converters", "1"]);
    let admin = server.admin();
    admin.converted("", files::pdf(&["Starts the converter"]));
    let frozen = converters(&server)[0];
    frozen.freeze();
    admin.set_documents(json!({"timeout": "1s", "timeout_per_mib": "1s", "max_attempts": 1}));
    let began = Instant::now();
    let stuck = admin.upload("", pattern(2 << 20));
    until("it is being converted", || admin.document(&stuck)["state"] == "converting");
    // Shorter than its wait will be.
    admin.set_documents(json!({"timeout": "2.5s"}));
    let later = admin.upload("", files::pdf(&["Behind it"]));
    assert_eq!(admin.ended_document(&stuck)["error"]["code"], "timeout");
    assert!(began.elapsed() >= Duration::from_secs(3));
    until("the converter is gone", || frozen.is_gone());
    assert_eq!(fields(&admin.ended_document(&later), &["state", "attempt"]), json!(["ready", 1]));
}

#[test]
#[ignore = "needs LibreOffice"]
fn files_that_hang_or_eat_memory_fail_alone_and_a_deletion_or_stop_kills_their_converter() {
    let mut server = serve(&["--converters", "1", "--converter-memory", "400MiB"]);
    let admin = server.admin();
    let greedy = admin.upload("", files::insatiable());
    assert_eq!(admin.ended_document(&greedy)["attempt"], 1);
    assert_eq!(admin.document(&greedy)["error"]["code"], "too_large");

    admin.set_documents(json!({"timeout": "0.5s", "max_attempts": 2}));
    let hanging = admin.ended_document(&admin.upload("", files::endless()));
    assert_eq!((&hanging["error"]["code"], &hanging["attempt"]), (&json!("timeout"), &json!(2)));

    admin.set_documents(json!({"timeout": "1h"}));
    let [deleted, behind, last] =
        [files::endless(), files::docx(&["Behind it"]), files::endless()].map(|file| admin.upload("", file));
    until("it is being converted", || admin.document(&deleted)["state"] == "converting");
    admin.delete(&format!("/v1/documents/{deleted}")).expect(200);
    assert_eq!(admin.ended_document(&behind)["state"], "ready");

    until("the last is being converted", || admin.document(&last)["state"] == "converting");
    admin.set_documents(json!({"paused": true}));
    assert!(server.terminate().success());
    assert_eq!((preview_processes(&server.data()), files_under(&server.data().join("previews.tmp"))), (vec![], vec![]));
    server.restart();
    assert_eq!(fields(&server.admin().document(&last), &["state", "attempt"]), json!(["queued", 0]));
}

#[test]
fn many_files_all_end_though_converters_crash_and_a_crash_costs_one_attempt() {
    let (server, admin) = paused(&[]);
    admin.set_documents(json!({"max_attempts": 100}));
    let (file, total) = (files::pdf(&["a"]), count(100, 1000));
    (0..total).for_each(|_| drop(admin.upload("", &file)));
    admin.set_documents(json!({"paused": false}));
    let ready = || admin.get("/v1/settings/documents").expect(200)["counts"]["ready"].as_u64().unwrap() as usize;
    let mut killed = HashSet::new();
    for round in 0..total / 10 {
        until("ten more are ready", || ready() >= 10 * round);
        killed.extend(converters(&server).first().inspect(|converter| converter.kill()).copied());
    }
    until("all are ready", || ready() == total);
    let attempts: u64 = admin.list("/v1/documents").iter().map(|document| document["attempt"].as_u64().unwrap()).sum();
    assert!(!killed.is_empty() && attempts as usize <= total + killed.len(), "{attempts} after {} kills", killed.len());
    until("no zombie is left", || killed.iter().all(|converter| converter.is_gone()));
}

/// Uploads, draws and deletes until the server is gone. Notes what was acknowledged: a file, or `None` for a deletion.
fn churn(
    admin: &Client,
    seed: usize,
    is_busy: &AtomicBool,
    ledger: &mut BTreeMap<String, Option<Vec<u8>>>,
) -> Option<()> {
    for number in seed.. {
        // Some are long enough to be stored in several parts.
        let file = files::pdf(&vec![&*format!("File {number}"); 1 + number % 3 * 500]);
        let id = id(&admin.try_send("POST", "/v1/documents", &file).ok()?.expect(201));
        ledger.insert(id.clone(), Some(file));
        let path = format!("/v1/documents/{id}");
        if number % 2 == 0 {
            admin.try_send("GET", &format!("{path}?wait=60s"), "").ok()?;
            admin.try_send("GET", &format!("{path}/pages/1?width=50"), "").ok()?;
            is_busy.store(true, Relaxed);
        }
        if number % 5 < 2 {
            ledger.remove(&id);
            admin.try_send("DELETE", &path, "").ok()?.expect(200);
            ledger.insert(id, None);
        }
    }
    None
}

#[test]
fn kills_during_uploads_conversions_and_saving_lose_no_file_and_leave_nothing_else() {
    let mut server = serve(&[]);
    let mut ledgers = [(); 3].map(|()| BTreeMap::new());
    for round in 0..count(5, 40) {
        let (admin, is_busy) = (&server.admin(), &AtomicBool::new(false));
        thread::scope(|scope| {
            for (place, ledger) in ledgers.iter_mut().enumerate() {
                scope.spawn(move || churn(admin, 1000 * round + 101 * place, is_busy, ledger));
            }
            until("work is under way", || is_busy.load(Relaxed));
            thread::sleep(Duration::from_millis(round as u64 * 37 % 100));
            server.kill();
        });
        until("no child outlives the server", || preview_processes(&server.data()).is_empty());
        server.restart();
    }

    let admin = server.admin();
    for (id, file) in ledgers.iter().flatten() {
        let reply = admin.file(id, "original");
        assert!(file.as_ref().map_or(reply.status == 404, |file| reply.bytes == *file), "{id}: {}", reply.status);
    }
    let documents = ids(&admin.list("/v1/documents"));
    for id in &documents {
        assert_eq!(fields(&admin.ended_document(id), &["state", "attempt"]), json!(["ready", 1]));
        assert!(admin.file(id, "pdf").body.starts_with("%PDF"));
    }
    let is_owned = |key: &String| {
        let parts = ["original", "preview.pdf", "sizes.json"];
        documents.iter().any(|id| parts.iter().any(|part| *key == format!("ns.default/{id}/{part}")))
    };
    until("no orphan is left", || stored(&server).iter().all(is_owned));
    documents.iter().for_each(|id| drop(admin.delete(&format!("/v1/documents/{id}")).expect(200)));
    until("no file is left", || {
        stored(&server).is_empty()
            && cached(&server).is_empty()
            && files_under(&server.data().join("previews.tmp")).is_empty()
    });
}
