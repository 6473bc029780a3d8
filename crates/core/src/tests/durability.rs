//! Whatever happens, the log holds what memory holds, and not much more.

use anteroom_api::Id;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::world::*;
use crate::{Blob, Limits, base::Step, state::State};

const SLACK: u64 = 4 << 10;

type Dump = Vec<Vec<(Id, Id, Vec<u8>, Vec<Blob>)>>;

fn dump(state: &mut State) -> Dump {
    state.tables().into_iter().map(|table| table.dump()).collect()
}

/// Replays the log as it is now, and reads every payload.
fn assert_log_matches_memory(world: &mut World) {
    world.pass("0s");
    world.commit();
    let (in_memory, (mut state, step)) = (dump(&mut world.core.state), world.replayed());
    assert!(dump(&mut state) == in_memory, "replay differs from memory");
    for blob in in_memory.iter().flatten().flat_map(|(.., blobs)| blobs).filter(|blob| **blob != Blob::NULL) {
        assert!(world.disk.read(*blob).and_then(|bytes| blob.verify(bytes)).is_some(), "{blob:?} cannot be read");
    }
    let live = |step: &Step| (step.journal.spans.usage().live, step.journal.payloads.usage().live);
    assert_eq!(live(&step), live(&world.core.step), "the cleaner's accounts have drifted");
}

/// Makes random calls on every noun, on the objects that earlier answers named.
struct Caller {
    rng: StdRng,
    open: Vec<Open>,
    ids: Vec<String>,
    leases: Vec<String>,
    cursor: String,
}

impl Caller {
    fn payload(&mut self) -> Value {
        let size = *[0, 10, 10, 300, 300, 3000, 70_000].choose(&mut self.rng).unwrap();
        if size == 0 { Value::Null } else { json!(self.rng.random::<u32>().to_string().repeat(size / 10)) }
    }

    fn maybe(&mut self, choices: &[Value]) -> Value {
        choices.choose(&mut self.rng).filter(|_| self.rng.random_bool(0.4)).cloned().unwrap_or_default()
    }

    fn job(&mut self) -> Value {
        let tags = [json!("x"), json!("y")];
        json!({
            "payload": self.payload(), "delay": self.maybe(&[json!(2), json!("365d")]), "group": self.maybe(&tags),
            "key": self.maybe(&tags), "order_key": self.maybe(&tags), "priority": self.maybe(&[json!(1)]),
            "max_attempts": self.maybe(&[json!(1)]),
        })
    }

    fn pool(&mut self, resources: [&str; 2]) -> Value {
        let (second, labels) = ([json!(1)], self.maybe(&[json!({"chip": "arm"})]));
        json!({
            "resources": [{"name": resources[0], "labels": labels}, {"name": resources[1]}], "alive_timeout": 4,
            "attended": self.rng.random_bool(0.5), "answer_within": 1, "idle_after": self.maybe(&second),
            "max_hold": self.maybe(&second), "evict": self.maybe(&[json!("always")]),
            "cleanup": self.maybe(&[json!({"queue": "a"})]), "notify": self.maybe(&[json!({"mailbox": "a"})]),
        })
    }

    fn ticket(&mut self) -> Value {
        json!({
            "user": self.maybe(&[json!("x"), json!("y")]), "on_conflict": self.maybe(&[json!("replace")]),
            "labels": self.maybe(&[json!({"chip": "arm"})]), "count": self.maybe(&[json!(1), json!(2)]),
            "max_wait": self.maybe(&[json!(2)]),
        })
    }

    fn schedule_call(&mut self, name: &str) -> (String, Value) {
        let targets = [json!({"queue": name}), json!({"mailbox": name})];
        let mut body = match self.rng.random_range(0..8) {
            0 => return (format!("DELETE /v1/schedules/{name}"), Value::Null),
            1 => return (format!("GET /v1/schedules/{name}?wait=1"), Value::Null),
            2 => return (format!("POST /v1/schedules/{name}/fire"), json!({"step": self.maybe(&[json!("y")])})),
            3 => json!({"every": "500ms"}),
            4 => json!({"cron": "* * * * * *", "time_zone": "UTC", "missed": "skip"}),
            _ => json!({"steps": [
                {"name": "x", "delay": 0},
                {"name": "y", "delay": 1, "payload": self.payload(), "target": self.maybe(&targets)},
            ]}),
        };
        (body["target"], body["payload"]) = (json!(targets.choose(&mut self.rng)), self.payload());
        (format!("PUT /v1/schedules/{name}"), body)
    }

    fn call(&mut self) -> (String, Value) {
        let name = *["a", "b"].choose(&mut self.rng).unwrap();
        let recent = |all: &[String], rng: &mut StdRng| {
            all[all.len().saturating_sub(12)..].choose(rng).cloned().unwrap_or_default()
        };
        let (id, lease) = (recent(&self.ids, &mut self.rng), recent(&self.leases, &mut self.rng));
        let noun = *["jobs", "messages", "tickets", "tokens"].choose(&mut self.rng).unwrap();
        let state = *["dead", "done", "ready", "running"].choose(&mut self.rng).unwrap();
        if self.rng.random_bool(0.1) {
            return self.schedule_call(name);
        }
        match self.rng.random_range(0..100) {
            0..20 => {
                (format!("POST /v1/queues/{name}/jobs"), (0..self.rng.random_range(1..6)).map(|_| self.job()).collect())
            }
            20..35 => {
                let claim =
                    json!({"max": 4, "lease": self.maybe(&[json!(3)]), "complete": self.leases.pop().as_slice()});
                (format!("POST /v1/queues/{name}/claim?wait=2"), claim)
            }
            35..42 => (
                format!("POST /v1/leases/{lease}/complete"),
                json!({"result": self.payload(), "then": [{"queue": name}]}),
            ),
            42..49 => (format!("POST /v1/leases/{lease}/fail"), json!({"error": self.payload().to_string()})),
            49..51 => (format!("POST /v1/leases/{lease}/release"), Value::Null),
            51..54 => (format!("POST /v1/leases/{lease}/heartbeat"), json!({"progress": self.rng.random::<u8>()})),
            54..62 => (format!("DELETE /v1/{noun}/{id}"), Value::Null),
            62..64 => (format!("GET /v1/jobs/{id}?wait=3"), Value::Null),
            64..66 => (format!("POST /v1/queues/{name}/retry"), Value::Null),
            66..68 => (format!("DELETE /v1/queues/{name}/jobs?state={state}"), Value::Null),
            68..71 => {
                let (notify, rate) = ([json!({"mailbox": name}), json!({"queue": "b"})], [json!({"max": 5, "per": 2})]);
                let (notify, rate, limit) = (self.maybe(&notify), self.maybe(&rate), self.maybe(&[json!(1)]));
                let settings = json!({"keep_done": limit, "notify": notify, "rate": rate, "group_concurrency": limit});
                (format!("PUT /v1/queues/{name}"), settings)
            }
            71..76 => {
                let message = json!({"payload": self.payload(), "ttl": 5, "key": self.maybe(&[json!("k")])});
                (format!("POST /v1/mailboxes/{name}/messages"), message)
            }
            76 => (format!("POST /v1/messages/{id}/ack"), json!({"reply": self.payload()})),
            77 => (format!("GET /v1/mailboxes/{name}/messages?wait=2&peek=true"), Value::Null),
            78 => {
                let notify = self.maybe(&[json!({"mailbox": name, "ttl": 5})]);
                let settings =
                    json!({"max_depth": 3, "when_full": "drop_oldest", "offline_after": 1, "notify": notify});
                (format!("PUT /v1/mailboxes/{}", [name, "*"].choose(&mut self.rng).unwrap()), settings)
            }
            79..85 => (
                format!("GET /v1/mailboxes/{name}/messages?wait=2&ack={}", std::mem::take(&mut self.cursor)),
                Value::Null,
            ),
            85..88 => (format!("PUT /v1/pools/{name}"), self.pool([noun, state])),
            88..95 => (format!("POST /v1/pools/{name}/tickets?wait=1"), self.ticket()),
            95..97 => (
                format!("POST /v1/tickets/{id}/{}", ["heartbeat?wait=2", "confirm"].choose(&mut self.rng).unwrap()),
                Value::Null,
            ),
            97..99 => ("POST /v1/tokens".to_owned(), json!({"expires_in": self.maybe(&[json!(5)])})),
            _ => (
                format!("DELETE /v1/{}/{name}", ["queues", "mailboxes", "pools"].choose(&mut self.rng).unwrap()),
                Value::Null,
            ),
        }
    }

    /// Reads the answers that have come. Some are left for later, so that the cleaner works while they are held.
    fn collect(&mut self, world: &mut World) {
        for open in std::mem::take(&mut self.open) {
            match self.rng.random_bool(0.7).then(|| world.poll(&open)).flatten() {
                None => self.open.push(open),
                Some(Err(_)) => {}
                Some(Ok(answer)) => {
                    self.cursor = answer["cursor"].as_str().map_or(self.cursor.clone(), str::to_owned);
                    let items = answer["jobs"].as_array().or(answer.as_array()).cloned().unwrap_or(vec![answer]);
                    self.ids.extend(items.iter().filter_map(|item| item["id"].as_str()).map(str::to_owned));
                    self.leases.extend(items.iter().filter_map(|item| item["lease"].as_str()).map(str::to_owned));
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(super::seeded(12))]

    #[test]
    fn after_any_calls_and_cleanings_replay_gives_what_was_in_memory(seed: u64) {
        let mut world = World::with(Limits { keep_jobs: 30, keep_messages: 10, log_slack: SLACK, ..Limits::default() });
        world.commits_each_call = false;
        let rng = StdRng::seed_from_u64(seed);
        let mut caller = Caller { rng, open: Vec::new(), ids: Vec::new(), leases: Vec::new(), cursor: String::new() };
        for _ in 0..600 {
            let (line, body) = caller.call();
            world.key = caller.rng.random_bool(0.02).then_some("key").filter(|_| line.ends_with("/jobs"));
            caller.open.push(world.open(&line, body));
            match caller.rng.random_range(0..100) {
                0..40 => world.commit(),
                40..50 => drop(world.round(true)),
                50..58 => world.pass("700ms"),
                58..61 => assert_log_matches_memory(&mut world),
                61 => {
                    world.restart_after("1s");
                    caller.open.clear();
                }
                _ => {}
            }
            caller.collect(&mut world);
        }
        caller.open.clear();
        world.clean();
        assert_log_matches_memory(&mut world);
        prop_assert_eq!(world.damaged, 0, "a payload was deleted while an answer still needed it");
        prop_assert!(world.disk.commits.len() < world.disk.seq as usize, "the log was never cut");
    }
}

#[test]
fn the_log_stays_bounded_when_small_commits_give_way_to_large_ones() {
    let mut world = World::with(Limits { keep_jobs: 0, log_slack: SLACK, ..Limits::default() });
    let payload = json!({"payload": "x".repeat(200)});
    let churn = |world: &mut World, count: usize| {
        // One job in ten stays, so that the cleaner has something to move in every part of the log.
        let job =
            |place: usize| if place % 10 == 9 { json!({"payload": payload, "delay": "365d"}) } else { payload.clone() };
        world.ok("POST /v1/queues/q/jobs", (world.disk.seq as usize..).take(count).map(job).collect());
        let jobs = world.claim("q", json!({"max": count}));
        world.claim("q", json!({"max": 0, "complete": each(&jobs, "lease")}));

        let journal = &world.core.step.journal;
        let (records, payloads) = world.disk.bytes();
        // The commits of this round are too new to have been cleaned, and segments go two commits after they die.
        let allowance = SLACK + 3 * (64 << 10) + 500 * count as u64;
        let live = journal.spans.usage().live + journal.payloads.usage().live;
        assert!(records + payloads <= 3 * live + allowance, "{records} and {payloads} bytes for {live} live ones");
    };
    (0..3000).for_each(|_| churn(&mut world, 1));
    (0..40).for_each(|_| churn(&mut world, 1000));
    assert_log_matches_memory(&mut world);
}

#[test]
fn a_queue_that_drains_in_order_gives_the_cleaner_no_payload_to_copy() {
    let mut world = World::with(Limits { keep_jobs: 500, log_slack: 256 << 10, ..Limits::default() });
    for _ in 0..50 {
        world.ok("POST /v1/queues/q/jobs", json!(vec![json!({"payload": "x".repeat(1022)}); 100]));
        let jobs = world.claim("q", json!({"max": 100}));
        world.claim("q", json!({"max": 0, "complete": each(&jobs, "lease")}));
    }
    // A segment ends one payload short of full.
    assert!(world.core.step.journal.payloads.end() <= 5000 * 1024 * 64 / 63 + 1024);
    assert!(world.disk.bytes().1 < 1 << 20);
}

#[test]
fn a_damaged_payload_fails_its_own_record_alone_even_after_it_has_been_moved() {
    let mut world = World::with(Limits { keep_jobs: 0, log_slack: SLACK, ..Limits::default() });
    let put = world.ok("POST /v1/queues/q/jobs", json!([{"payload": "aaaa"}, {"payload": "bbbb"}]));
    world.ok("POST /v1/mailboxes/m/messages", json!([{"payload": "cccc"}, {"payload": "dddd"}]));
    for pack in world.disk.packs.values_mut() {
        pack[2] = b'z';
    }
    world.restart();
    world.clean();
    assert!(!world.disk.packs.contains_key(&0), "the sparse segment was emptied");

    assert_eq!(world.claim_payloads("q"), json!(["bbbb"]));
    assert_eq!(each(&world.get("/v1/mailboxes/m/messages?ack=")["messages"], "payload"), json!(["dddd"]));
    assert_eq!(world.refusal(&format!("GET /v1/jobs/{}", text(&put[0]["id"])), Value::Null), "damaged");
    assert_eq!(each(&world.get("/v1/queues/q/jobs")["items"], "state"), json!(["dead", "running"]));
    assert_eq!(each(&world.get("/v1/messages?mailbox=m")["items"], "state"), json!(["failed", "delivered"]));
}
