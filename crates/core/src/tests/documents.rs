//! Documents, with the test in the place of the server's storage and converters.

use anteroom_api::{
    Id, Problem,
    documents::{ConversionError, ConversionErrorCode},
    parse,
};

use super::world::*;
use crate::{
    AbandonUpload, AddDocument, AwaitConversion, AwaitLeaseEnd, AwaitLeftovers, BeginUpload, Conversion,
    ConversionReport, Credential, ForgetLeftovers, MayStore, ReportConversion, ResumeUnconverted, TakeConversion,
};

const MIB: u64 = 1 << 20;

impl World {
    fn begin_upload(&mut self, query: &str) -> Result<Id, Problem> {
        self.ask(BeginUpload { upload: parse::query(query)?, is_form: false }).unwrap()
    }

    /// Files of one size have the same bytes.
    fn try_upload(&mut self, query: &str, size: u64) -> Result<Value, Problem> {
        let id = self.begin_upload(query)?;
        let added = self.ask(AddDocument { id, upload: parse::query(query)?, size, sha256: [size as u8; 32] }).unwrap();
        self.own(AbandonUpload(id));
        added.map(|document| json!(document))
    }

    fn upload(&mut self, query: &str) -> String {
        text(&self.try_upload(query, 0).unwrap()["id"])
    }

    fn document(&mut self, id: &str) -> Value {
        self.get(&format!("/v1/documents/{id}"))
    }

    fn take(&mut self) -> Conversion {
        self.own(TakeConversion).expect("nothing is to be converted")
    }

    fn tell(&mut self, conversion: &Conversion, report: ConversionReport) {
        self.own(ReportConversion { lease: conversion.lease, report });
    }

    fn convert(&mut self, report: ConversionReport) -> String {
        let conversion = self.take();
        self.tell(&conversion, report);
        conversion.id.to_string()
    }

    fn leftovers(&mut self) -> Vec<Id> {
        self.ask(AwaitLeftovers).map(Result::unwrap).unwrap_or_default()
    }

    fn token(&mut self, user: &str, grants: &[&str]) -> Credential {
        self.issue(json!({"user": user, "grants": grants})).1
    }
}

fn ready() -> ConversionReport {
    ConversionReport::Ready { pages: 3, format: "docx".to_owned() }
}

fn error(code: ConversionErrorCode) -> ConversionError {
    ConversionError { code, detail: "why".to_owned() }
}

#[test]
fn a_document_goes_from_queued_to_ready_and_its_event_has_the_address() {
    let mut world = World::new();
    let id = world.upload("name=a.docx&notify=queue:news&data=%7B%22letter%22:7%7D");
    let queued = world.document(&id);
    assert_eq!(
        (&queued["state"], &queued["ahead"], &queued["preview_url"]),
        (&json!("queued"), &json!(0), &Value::Null)
    );
    let watching =
        world.open(&format!("GET /v1/documents/{id}?wait=25s&after={}", text(&queued["version"])), Value::Null);
    let waiting = world.open(&format!("GET /v1/documents/{id}?wait=25s"), Value::Null);

    let conversion = world.take();
    assert_eq!(world.answer(&watching)["state"], "converting");
    world.tell(&conversion, ConversionReport::FirstPages(1));
    assert_eq!(world.document(&id)["pages_ready"], 1);
    assert!(world.is_waiting(&waiting));
    world.tell(&conversion, ready());
    assert_eq!(world.answer(&waiting)["pages"], 3);

    let events = world.claim_payloads("news");
    assert_eq!(each(&events, "type"), json!(["document.ready"]));
    assert_eq!(events[0]["data"]["preview_url"], format!("/view/{id}"));
    assert_eq!(events[0]["data"]["data"], json!({"letter": 7}));
    world.restart_after("400d");
    assert_eq!(world.document(&id)["state"], "ready");
}

#[test]
fn after_one_owners_500_uploads_another_owners_file_is_next() {
    let mut world = World::new();
    let last = (0..500).map(|_| world.upload("owner=bulk")).collect::<Vec<_>>().pop().unwrap();
    let running = world.take();
    world.pass("1s");
    let other = world.upload("owner=ada");
    assert_eq!((world.document(&other)["ahead"].take(), world.document(&last)["ahead"].take()), (json!(0), json!(499)));
    world.tell(&running, ready());
    assert_eq!(world.convert(ready()), other);
}

#[test]
fn a_watcher_hears_that_the_line_has_moved() {
    let mut world = World::new();
    let id = [(); 3].map(|()| world.upload(""))[2].clone();
    let version = text(&world.document(&id)["version"]);
    let watching = world.open(&format!("GET /v1/documents/{id}?wait=25s&after={version}"), Value::Null);
    world.convert(ready());
    world.pass("1s");
    assert_eq!(world.answer(&watching)["ahead"], 1);
}

#[test]
fn the_limit_follows_the_size_and_the_present_settings_and_starts_with_the_conversion() {
    let mut world = World::new();
    world.try_upload("", 3 * MIB + MIB / 2).unwrap();
    world.try_upload("", 2 * MIB).unwrap();
    world.pass("1d");
    assert_eq!(world.take().limit, duration("95s"));
    world.ok("PUT /v1/settings/documents", json!({"timeout": "1h", "timeout_per_mib": "1m"}));
    let second = world.take();
    assert_eq!(second.limit, duration("62m"));
    world.pass("62m");
    assert!(world.ask(AwaitLeaseEnd(second.lease)).is_none());
    let reset = world.ok("PUT /v1/settings/documents", json!({"timeout": null, "max_attempts": null}));
    assert_eq!((duration(&text(&reset["timeout"])), &reset["max_attempts"]), (duration("60s"), &json!(3)));
}

#[test]
fn a_setback_goes_to_the_back_and_the_last_one_fails_the_document() {
    let mut world = World::new();
    let (bad, good) = (world.upload("notify=queue:news"), world.upload(""));
    let setback = || ConversionReport::Setback(error(ConversionErrorCode::Timeout));
    assert_eq!(world.convert(setback()), bad);
    assert_eq!(world.document(&bad)["waiting_for"]["code"], "backoff");
    world.pass("1m");
    assert_eq!([world.convert(ready()), world.convert(setback())], [good, bad.clone()]);
    world.pass("1m");
    world.convert(setback());
    let failed = world.document(&bad);
    assert_eq!((&failed["attempt"], &failed["error"]), (&json!(3), &json!({"code": "timeout", "detail": "why"})));
    assert_eq!(each(&world.claim_payloads("news"), "type"), json!(["document.failed"]));
    assert_eq!(world.ok(&format!("POST /v1/documents/{bad}/retry"), Value::Null)["attempt"], 0);
    assert_eq!(world.refusal(&format!("POST /v1/documents/{bad}/retry"), Value::Null), "wrong_state");
}

#[test]
fn a_worker_that_never_reports_is_timed_out_by_the_queue() {
    let mut world = World::new();
    world.ok("PUT /v1/settings/documents", json!({"max_attempts": 1}));
    let id = world.upload("");
    let conversion = world.take();
    world.pass("10m");
    assert!(world.own(AwaitLeaseEnd(conversion.lease)));
    assert_eq!(world.document(&id)["error"]["code"], "timeout");
    assert!(world.ask(ReportConversion { lease: conversion.lease, report: ready() }).unwrap().is_err());
}

#[test]
fn restarts_use_no_attempt_and_forget_the_password() {
    let mut world = World::new();
    let id = world.upload("");
    world.convert(ConversionReport::Hopeless(error(ConversionErrorCode::Password)));
    world.ok(&format!("POST /v1/documents/{id}/retry"), json!({"password": "open sesame"}));
    assert_eq!(world.take().password.unwrap().reveal(), "open sesame");
    assert!(!world.disk.commits.iter().any(|(_, bytes)| bytes.windows(6).any(|word| word == b"sesame")));
    for _ in 0..5 {
        world.restart();
        assert!(world.take().password.is_none());
        assert_eq!(world.document(&id)["attempt"], 1);
    }
}

#[test]
fn a_pause_holds_conversions_and_not_uploads() {
    let mut world = World::new();
    world.ok("PUT /v1/settings/documents", json!({"paused": true}));
    let id = world.upload("");
    assert_eq!(world.document(&id)["waiting_for"]["code"], "paused");
    let waiting = world.submit(AwaitConversion, None, Value::Bool);
    assert!(world.own(TakeConversion).is_none() && world.is_waiting(&waiting));
    assert_eq!(world.ok("PUT /v1/settings/documents", json!({"paused": null}))["counts"]["queued"], 1);
    assert_eq!(world.answer(&waiting), true);
}

#[test]
fn only_those_that_failed_by_the_servers_fault_are_resumed() {
    let mut world = World::new();
    let others = [ConversionErrorCode::Corrupt, ConversionErrorCode::Storage];
    for code in [ConversionErrorCode::NoConverter; 120].into_iter().chain(others) {
        world.upload("");
        world.convert(ConversionReport::Hopeless(error(code)));
    }
    world.restart();
    for (has_converter, queued) in [(false, 1), (true, 121)] {
        let mut after = None;
        while let Some(last) = world.own(ResumeUnconverted { after, has_converter }) {
            after = Some(last);
        }
        let counts = json!({"queued": queued, "converting": 0, "ready": 0, "failed": 122 - queued});
        assert_eq!(world.get("/v1/settings/documents")["counts"], counts);
    }
}

#[test]
fn a_failing_storage_uses_attempts_far_enough_apart_to_outlast_a_short_outage() {
    let mut world = World::new();
    let id = world.upload("");
    for _ in 0..3 {
        world.convert(ConversionReport::Setback(error(ConversionErrorCode::Storage)));
        world.pass("29s");
        assert!(world.own(TakeConversion).is_none());
        world.pass("2s");
    }
    assert_eq!(world.document(&id)["error"]["code"], "storage");
}

#[test]
fn an_application_uploads_in_the_turn_of_whom_it_names() {
    let mut world = World::new();
    world.credential = world.token("app", &["documents/a:upload"]);
    let (named, own) = (world.upload("group=a&owner=ada"), world.upload("group=a"));
    assert_eq!([&world.document(&named)["owner"], &world.document(&own)["owner"]], ["ada", "app"]);
}

#[test]
fn a_readers_password_opens_a_document_for_their_token_alone() {
    let mut world = World::new();
    let id = world.upload("notify=queue:news");
    let wrong = || ConversionReport::Hopeless(error(ConversionErrorCode::Password));
    world.convert(wrong());
    let (retry, password) = (format!("POST /v1/documents/{id}/retry"), json!({"password": "x"}));
    let [ada, bob] = ["view", "read"].map(|action| world.token("reader", &[&format!("documents/*:{action}")]));
    let states = |world: &mut World| {
        let seen = [ada, bob, Credential::Admin].map(|who| world.acting_as(who, |world| world.document(&id)));
        each(&json!(seen), "state")
    };

    world.acting_as(ada, |world| world.ok(&retry, password.clone()));
    let conversion = world.take();
    world.tell(&conversion, ConversionReport::FirstPages(1));
    assert_eq!(world.document(&id)["pages_ready"], 0);
    world.tell(&conversion, ready());
    assert_eq!(states(&mut world), json!(["ready", "failed", "failed"]));
    for (report, expected) in [(wrong(), "failed"), (ready(), "ready")] {
        world.acting_as(bob, |world| world.ok(&retry, password.clone()));
        assert_eq!(states(&mut world), json!(["ready", "queued", "queued"]));
        world.convert(report);
        assert_eq!(states(&mut world), json!(["ready", expected, "failed"]));
    }

    world.restart();
    assert_eq!(states(&mut world), json!(["failed", "failed", "failed"]));
    world.ok(&retry, password);
    world.convert(ready());
    assert_eq!(states(&mut world), json!(["ready", "ready", "ready"]));
    assert_eq!(each(&world.claim_payloads("news"), "type"), json!(["document.failed", "document.ready"]));
}

#[test]
fn every_file_that_is_no_documents_is_left_over_until_it_is_removed() {
    let mut world = World::new();
    let deleted: Id = world.upload("").parse().unwrap();
    let (conversion, cut_short) = (world.take(), world.begin_upload("").unwrap());
    assert!(world.leftovers().is_empty() && world.own(MayStore(cut_short)));
    world.ok(&format!("DELETE /v1/documents/{deleted}"), Value::Null);
    assert!(world.own(AwaitLeaseEnd(conversion.lease)) && !world.own(MayStore(deleted)));
    world.restart();
    assert_eq!(world.leftovers(), [deleted, cut_short]);
    let late = AddDocument { id: cut_short, upload: Default::default(), size: 0, sha256: [0; 32] };
    assert!(world.ask(late).unwrap().is_err());
    world.own(ForgetLeftovers(vec![deleted, cut_short]));
    world.restart();
    // The settings and their queue.
    assert_eq!(world.core.size().0, 2);
}

#[test]
fn a_key_names_one_document_in_a_group_and_shows_a_stranger_nothing() {
    let mut world = World::new();
    let id = world.upload("group=a&key=k&name=secret.doc");
    assert_eq!(world.upload("group=a&key=k"), id);
    assert_eq!(world.leftovers().len(), 1);
    assert_ne!(world.upload("group=b&key=k"), id);
    assert_eq!(world.try_upload("group=a&key=k", 1).unwrap_err().code.as_str(), "key_conflict");
    let stranger = world.token("eve", &["documents/a:upload"]);
    let met = world.acting_as(stranger, |world| world.try_upload("group=a&key=k", 0)).unwrap();
    assert!(met["id"] == id && !met.to_string().contains("secret"));
    world.ok(&format!("DELETE /v1/documents/{id}"), Value::Null);
    assert_ne!(world.upload("group=a&key=k"), id);
}

#[test]
fn a_right_to_a_group_can_be_passed_on_for_one_of_its_documents() {
    let mut world = World::new();
    let (own, sibling, foreign) = (world.upload("group=a"), world.upload("group=a"), world.upload("group=b"));
    let issuer = world.token("app", &["tokens:issue", "documents/a:view"]);
    let (token, viewer) = world.acting_as(issuer, |world| {
        for grant in
            [format!("document/{foreign}:view"), format!("document/{own}:read"), "document/zzzzzzzzzzz:view".into()]
        {
            assert_eq!(world.refusal("POST /v1/tokens", json!({"grants": [grant]})), "forbidden");
        }
        world.issue(json!({"grants": [format!("document/{own}:view")]}))
    });
    world.acting_as(viewer, |world| {
        assert_eq!(each(&world.get("/v1/documents")["items"], "id"), json!([own]));
        assert_eq!(world.document(&own)["may_download"], false);
        assert_eq!(world.refusal(&format!("GET /v1/documents/{sibling}"), Value::Null), "not_found");
        assert_eq!(world.refusal(&format!("DELETE /v1/documents/{own}"), Value::Null), "forbidden");
    });
    world.ok(&format!("DELETE /v1/documents/{own}"), Value::Null);
    world.acting_as(issuer, |world| world.ok(&format!("DELETE /v1/tokens/{token}"), Value::Null));
}

#[test]
fn a_viewer_may_unlock_a_document_and_retry_no_other() {
    let mut world = World::new();
    let viewer = world.token("ada", &["documents/*:view"]);
    let [locked, broken] = [ConversionErrorCode::Password, ConversionErrorCode::Timeout].map(|code| {
        world.upload("");
        format!("POST /v1/documents/{}/retry", world.convert(ConversionReport::Hopeless(error(code))))
    });
    world.credential = viewer;
    assert_eq!(world.refusal(&broken, json!({"password": "x"})), "forbidden");
    assert_eq!(world.refusal(&locked, Value::Null), "forbidden");
    assert_eq!(world.ok(&locked, json!({"password": "x"}))["state"], "queued");
}

#[test]
fn the_queue_of_conversions_is_out_of_every_callers_reach() {
    let mut world = World::new();
    world.put("documents", json!({"payload": "a caller's own"}));
    world.upload("");
    let lease = world.take().lease;
    assert_eq!(world.claim_payloads("documents"), json!(["a caller's own"]));
    world.ok("DELETE /v1/queues/documents", Value::Null);
    assert_eq!(world.get("/v1/queues")["items"], json!([]));
    assert_eq!(world.refusal(&format!("DELETE /v1/jobs/{}", lease.job), Value::Null), "not_found");
    assert_eq!(world.refusal(&format!("POST /v1/leases/{lease}/complete"), Value::Null), "lease_lost");
    world.own(ReportConversion { lease, report: ready() });
}

#[test]
fn lists_filter_by_state_group_owner_and_key_in_both_directions() {
    let mut world = World::new();
    let ids = ["group=a&owner=x", "group=b&owner=x&key=k", "group=a&owner=x", "group=a&owner=x"]
        .map(|query| world.upload(query));
    world.convert(ready());
    world.convert(ConversionReport::Hopeless(error(ConversionErrorCode::NoConverter)));
    world.take();
    let filters: [(&str, &[usize]); 9] = [
        ("", &[0, 1, 2, 3]),
        ("state=ready", &[0]),
        ("state=failed", &[1]),
        ("state=converting", &[2]),
        ("state=queued", &[3]),
        ("group=a", &[0, 2, 3]),
        ("owner=x&group=b", &[1]),
        ("owner=y", &[]),
        ("key=k", &[1]),
    ];
    for (filter, places) in filters {
        let mut expected: Vec<_> = places.iter().map(|place| &ids[*place]).collect();
        for newest_first in [false, true] {
            let page = world.get(&format!("/v1/documents?{filter}&newest_first={newest_first}"));
            assert_eq!(each(&page["items"], "id"), json!(expected), "{filter}");
            expected.reverse();
        }
    }
}

#[test]
fn documents_are_counted_and_found_as_documents_and_not_as_jobs() {
    let mut world = World::new();
    let id = world.upload("name=Budget-2027.xlsx&group=letters&key=in-17");
    world.ok("PUT /v1/settings/documents", json!({"paused": true}));
    for arrived in [1, 0] {
        let sample =
            |world: &mut World, kind: &str| world.get(&format!("/v1/samples?kind={kind}"))["samples"][0].take();
        let [documents, jobs] = ["documents", "queues"].map(|kind| sample(&mut world, kind));
        assert_eq!(json!([documents["arrived"], documents["waiting"]]), json!([arrived, 1]));
        assert_eq!(json!([jobs["arrived"], jobs["waiting"]]), json!([0, 0]));
        world.restart();
    }
    let line = world.get("/v1/overview?kind=documents")["items"][0].take();
    assert_eq!(line["concerns"], json!([{"code": "stalled", "sentence": "Conversions are paused."}]));
    let stranger = world.token("eve", &["documents/doc*:manage"]);
    for words in [&id, "budget", "2027", "in-1"] {
        let found = |world: &mut World| each(&world.get(&format!("/v1/search?text={words}"))["items"], "id");
        assert_eq!((found(&mut world), world.acting_as(stranger, found)), (json!([id]), json!([])), "{words}");
    }
    assert_eq!(world.acting_as(stranger, |world| world.get("/v1/overview?kind=documents"))["items"], json!([]));
}

#[test]
fn a_search_finds_a_token_s_own_group_behind_many_that_it_may_not_see() {
    let mut world = World::new();
    (10..30).for_each(|number| drop(world.upload(&format!("name=a.txt&group=team-{number}"))));
    let viewer = world.token("ada", &["documents/team-29:view"]);
    let found = world.acting_as(viewer, |world| world.get("/v1/search?text=team"));
    assert_eq!(each(&found["items"], "text"), json!(["team-29"]));
}
