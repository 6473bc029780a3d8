//! A snapshot is of one moment, and its lines make the same records again.

use std::collections::BTreeSet;

use anteroom_api::Id;

use super::{disk::Disk, world::*};
use crate::{BeginSnapshot, Blob, Core, Importer, Limits, NextStretch, Snapshot, state::State};

/// Reads a snapshot to its end. `meanwhile` runs between the taking of each stretch and the reading of its payloads.
fn lines(world: &mut World, snapshot: &Snapshot, mut meanwhile: impl FnMut(&mut World)) -> String {
    let mut lines = Vec::new();
    while let Some(mut stretch) = world.own(NextStretch(snapshot.clone())) {
        meanwhile(world);
        while let Some(portion) = stretch.next_portion() {
            let payloads = portion.blobs.iter().map(|blob| world.disk.read(*blob)).collect();
            portion.write(payloads, &mut lines, drop);
        }
    }
    String::from_utf8(lines).unwrap()
}

fn import(snapshot: &Snapshot, lines: &str) -> Disk {
    let (mut importer, mut disk) = (Importer::new(snapshot.moment), Disk::default());
    for line in lines.lines() {
        importer.read(line.as_bytes()).unwrap_or_else(|why| panic!("{line} {why}"));
    }
    disk.store(importer.provisional());
    disk.store(importer.finish());
    disk
}

/// A record as it is stored, with its payloads in place of their positions.
type Content = (Id, Id, Vec<u8>, Vec<Option<String>>);

fn contents(world: &World, disk: &Disk) -> Vec<Content> {
    let (mut state, _): (State, _) = world.loader(disk).index(world.now());
    let payload = |blob: Blob| match blob {
        Blob::NULL => Some("null".to_owned()),
        _ => Some(blob.verify(disk.read(blob)?)?.to_string()),
    };
    let rows = state.tables().into_iter().flat_map(|table| table.dump_unplaced());
    rows.map(|(id, version, record, blobs)| (id, version, record, blobs.into_iter().map(payload).collect())).collect()
}

/// Runs at the end of every story, so that each kind of record is covered in each state that any story reaches.
pub fn assert_survives_transfer(world: &mut World) {
    if Core::size(&mut world.core).0 > 2000 {
        return;
    }
    world.pass("0s");
    let snapshot = world.own(BeginSnapshot);
    assert_eq!(world.loader(&world.disk).check_fit(), Ok(()));
    let before = contents(world, &world.disk);
    let lines = lines(world, &snapshot, |_| ());
    assert!(contents(world, &import(&snapshot, &lines)) == before, "these lines make other records:\n{lines}");
}

#[test]
fn a_snapshot_shows_its_own_moment_while_records_change_and_the_log_is_cleaned() {
    let mut world = World::with(Limits { log_slack: 4 << 10, ..Limits::default() });
    world.ok("PUT /v1/queues/q", json!({"keep_done": 0}));
    for number in 0..900 {
        world.put("q", json!({"payload": format!("{number:0>500}"), "priority": number * 37 % 101}));
    }
    let snapshot = world.own(BeginSnapshot);
    let quiet = lines(&mut world, &snapshot, |_| ());

    let snapshot = world.own(BeginSnapshot);
    let busy = lines(&mut world, &snapshot, |world| {
        for job in world.claim("q", json!({"max": 70})).as_array().unwrap() {
            world.report(job, "complete", json!({"then": [{"queue": "later", "payload": 1}]})).unwrap();
        }
        world.pass("10ms");
        world.clean();
    });
    assert_eq!(world.get("/v1/queues/q")["counts"]["ready"], 0);
    assert_eq!(busy.lines().count(), 901);
    assert!(busy.lines().collect::<BTreeSet<_>>() == quiet.lines().collect());
}

#[test]
fn a_snapshot_does_not_outlast_a_reload() {
    let mut world = World::new();
    let snapshot = world.own(BeginSnapshot);
    world.restart();
    assert_eq!(world.ask(NextStretch(snapshot)).unwrap().err().map(|why| why.code.as_str()), Some("unavailable"));
}

#[test]
fn the_earliest_time_that_a_caller_can_give_survives() {
    let mut world = World::new();
    world.ok("PUT /v1/schedules/zero", json!({"at": "0001-01-01T00:00:00+08:00", "target": {"queue": "q"}}));
    assert_survives_transfer(&mut world);
}

#[test]
fn a_lost_payload_stays_lost_and_costs_no_other() {
    let mut world = World::new();
    let job = world.put("q", json!({"payload": "kept"}));
    let claimed = world.claim("q", json!({}));
    world.report(&claimed[0], "complete", json!({"result": "lost"})).unwrap();
    world.disk.packs.pop_last();
    let snapshot = world.own(BeginSnapshot);
    let lines = lines(&mut world, &snapshot, |_| ());
    assert!(lines.contains(r#""payload":"kept""#) && lines.contains(r#""damaged":[1]"#), "{lines}");
    world.disk = import(&snapshot, &lines);
    world.restart();
    assert_eq!(world.refusal(&format!("GET /v1/jobs/{job}"), Value::Null), "damaged");
}

#[test]
fn the_stored_samples_have_every_kind_of_record() {
    let samples = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../anteroom/tests/stored")).unwrap();
    let exports = samples.flat_map(|sample| {
        ["default.jsonl", "unfinished.jsonl"].map(|name| sample.as_ref().unwrap().path().join(name))
    });
    let lines: String = exports.filter_map(|path| std::fs::read_to_string(path).ok()).collect();
    for table in State::NAMES {
        assert!(lines.contains(&format!(r#"{{"table":"{table}""#)), "no sample has `{table}`: see docs/input-tests.md");
    }
}
