use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::findings;
use crate::jobs::anteroom::{Extra, QUEUE, Queue};
use crate::ledger::Ledger;
use crate::net::http::{Connection, Request};
use crate::options::Options;
use crate::report::{self, verdict};
use crate::sample::{Figure, PEAK_MEMORY, Sample, percentile};
use crate::units::{Unit, count};

const TOOK: Figure = Figure::new("Took", Unit::Seconds);
const SAME_P99: Figure = Figure::new("p99, same namespace", Unit::Seconds);
const OTHER_P99: Figure = Figure::new("p99, another", Unit::Seconds);
const SLOWEST: Figure = Figure::new("Slowest", Unit::Seconds);
const FIGURES: [Figure; 5] = [TOOK, SAME_P99, OTHER_P99, SLOWEST, PEAK_MEMORY];
const LIMIT: f64 = 0.05;
const CALL_EVERY: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug)]
enum Work {
    Nothing,
    List,
    Export,
    Retry,
    Purge,
    Delete,
}

/// Each leaves the jobs as the next needs them: dead, then ready, then cancelled, then gone.
const ALL: [Work; 6] = [Work::Nothing, Work::List, Work::Export, Work::Retry, Work::Purge, Work::Delete];

pub async fn run(options: &Options) -> Result<()> {
    let size = options.sized(1_000_000);
    println!(
        "One queue has {} dead jobs. They are listed, exported to a file, retried, purged, and deleted with their \
         queue. Meanwhile two other clients, one in the same namespace and one in another, each put or claim a job \
         every {CALL_EVERY:?}. Their calls are timed from when they were due, so a stall counts for each that it \
         holds up. Peak memory is since the server's start.\n",
        count(size),
    );
    let mut rounds = ALL.map(|_| Vec::new());
    for number in 1..=options.rounds() {
        let scene = Scene::new(options, size).await?;
        for (work, samples) in ALL.into_iter().zip(&mut rounds) {
            let sample = scene.measure(work, options).await?;
            report::progress(&format!("{work:?}"), number, &sample);
            samples.push(sample);
        }
    }
    let row = |(work, samples): (Work, &Vec<Sample>)| {
        let median = Sample::median(samples);
        let is_met = [SAME_P99, OTHER_P99].iter().all(|p99| median.get(*p99).is_some_and(|p99| p99 < LIMIT));
        let shown = median.figures().map(|(figure, value)| figure.unit.show(value));
        [format!("{work:?}")].into_iter().chain(shown).chain([verdict("50 ms", is_met)]).collect()
    };
    let header: Vec<_> = ["Work"].into_iter().chain(FIGURES.map(|figure| figure.name)).chain(["Limit"]).collect();
    report::table(&header, &ALL.into_iter().zip(&rounds).map(row).collect::<Vec<_>>());
    let medians = rounds.map(|rounds| Sample::median(&rounds));
    let worst = medians
        .iter()
        .flat_map(|median| [SAME_P99, OTHER_P99].map(|p99| median.get(p99)))
        .flatten()
        .fold(0.0, f64::max);
    let work = format!("Bulk work on {} jobs: the worst p99 of other calls", count(size));
    findings::limit(work, Unit::Seconds.show(worst), Unit::Seconds.show(LIMIT), worst < LIMIT);
    Ok(())
}

struct Scene {
    queue: Queue,
    size: usize,
    /// Of another namespace.
    stranger_token: String,
}

impl Scene {
    async fn new(options: &Options, size: usize) -> Result<Self> {
        let queue = Queue::start(options).await?;
        queue.server.run(&["namespace", "create", "other"]).await?;
        let stranger_token = queue.server.run(&["token", "create", "--namespace", "other", "-g", "admin"]).await?;
        let scene = Self { queue, size, stranger_token };
        scene.manage("PUT", "", json!({"max_attempts": 1, "timeout": "1ms"}), 201).await?;
        let aside = Request::new("PUT /v1/queues/aside", Some(&scene.queue.manager_token));
        // So that the count of records shows when the big queue is gone.
        scene.queue.server.connect().await?.send(&aside, br#"{"keep_done": 0}"#, 201).await?;
        scene.queue.fill(size, &Ledger::default(), |_| Extra::Nothing).await?;
        let (mut worker, claim) = (scene.queue.server.connect().await?, scene.request("POST", "/claim"));
        for _ in 0..size.div_ceil(1000) {
            worker.send(&claim, br#"{"max": 1000}"#, 200).await?;
        }
        scene.await_count("dead").await?;
        Ok(scene)
    }

    fn request(&self, method: &str, rest: &str) -> Request {
        Request::new(&format!("{method} {QUEUE}{rest}"), Some(&self.queue.manager_token))
    }

    async fn manage(&self, method: &str, rest: &str, body: Value, status: u16) -> Result<Value> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.queue.server.connect().await?.json(&self.request(method, rest), body.as_bytes(), status).await
    }

    async fn await_count(&self, state: &str) -> Result<()> {
        until(async || Ok(self.manage("GET", "", Value::Null, 200).await?["counts"][state] == self.size)).await
    }

    async fn measure(&self, work: Work, options: &Options) -> Result<Sample> {
        let (address, stop) = (self.queue.server.address, Arc::new(AtomicBool::new(false)));
        let [same, other] = [&self.queue.worker_token, &self.stranger_token].map(|token| {
            let (token, stop) = (token.clone(), Arc::clone(&stop));
            // On a thread of its own, or its calls would wait behind the work in the driver.
            tokio::task::spawn_blocking(move || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                runtime.block_on(bystander(address, &token, &stop))
            })
        });
        let began = Instant::now();
        let done = self.work(work, options).await;
        let took = began.elapsed().as_secs_f64();
        stop.store(true, Relaxed);
        let (mut same, mut other) = (same.await??, other.await??);
        done?;
        let slowest = same.iter().chain(&other).copied().fold(0.0, f64::max);
        let peak = self.queue.server.process.usage()?.peak_resident;
        let values = [took, percentile(&mut same, 99), percentile(&mut other, 99), slowest, peak];
        Ok(FIGURES
            .into_iter()
            .zip(values)
            .fold(Sample::default(), |sample, (figure, value)| sample.with(figure, value)))
    }

    async fn work(&self, work: Work, options: &Options) -> Result<()> {
        match work {
            Work::Nothing => tokio::time::sleep(options.round_length()).await,
            Work::List => self.list().await?,
            Work::Export => {
                let folder = options.scratch()?;
                let file = folder.path().join("export.jsonl");
                let summary = self.queue.server.run(&["export", "--json", &file.to_string_lossy()]).await?;
                let records = serde_json::from_str::<Value>(&summary)?["records"].as_u64();
                ensure!(records > Some(self.size as u64), "the export lacks jobs: {summary}");
            }
            Work::Retry => {
                self.manage("POST", "/retry", Value::Null, 202).await?;
                self.await_count("ready").await?;
            }
            Work::Purge => {
                self.manage("DELETE", "/jobs?state=ready", Value::Null, 202).await?;
                until(async || Ok(self.manage("GET", "", Value::Null, 200).await?["counts"]["ready"] == 0)).await?;
            }
            Work::Delete => {
                self.manage("DELETE", "", Value::Null, 202).await?;
                until(async || Ok(self.queue.server.records().await? < 100)).await?;
            }
        }
        Ok(())
    }

    async fn list(&self) -> Result<()> {
        #[derive(serde::Deserialize)]
        struct Page {
            items: Vec<serde::de::IgnoredAny>,
            next: Option<String>,
        }
        let (mut connection, mut listed, mut cursor) = (self.queue.server.connect().await?, 0, String::new());
        loop {
            let request = self.request("GET", &format!("/jobs?state=dead&limit=1000{cursor}"));
            let page: Page = serde_json::from_slice(connection.send(&request, b"", 200).await?)?;
            listed += page.items.len();
            let Some(next) = page.next else { break };
            cursor = format!("&cursor={next}");
        }
        ensure!(listed == self.size, "{listed} jobs were listed, not {}", self.size);
        Ok(())
    }
}

async fn until(holds: impl AsyncFn() -> Result<bool>) -> Result<()> {
    let wait = async {
        while !holds().await? {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    };
    tokio::time::timeout(Duration::from_secs(600), wait).await.context("the work did not end")?
}

/// Puts and claims by turns until told to stop. Returns how long each call took, in seconds.
async fn bystander(address: SocketAddr, token: &str, stop: &AtomicBool) -> Result<Vec<f64>> {
    let request = |call: &str| Request::new(call, Some(token));
    let (put, claim) = (request("POST /v1/queues/aside/jobs"), request("POST /v1/queues/aside/claim"));
    let (mut connection, mut seconds, mut held) = (Connection::open(address).await?, Vec::new(), Vec::new());
    let mut ticks = tokio::time::interval(CALL_EVERY);
    loop {
        let due = ticks.tick().await;
        connection.send(&put, json!({"payload": seconds.len()}).to_string().as_bytes(), 201).await?;
        seconds.push(due.elapsed().as_secs_f64());

        let due = ticks.tick().await;
        let mut claimed = connection.json(&claim, json!({"complete": held}).to_string().as_bytes(), 200).await?;
        ensure!(claimed["jobs"][0]["payload"] == seconds.len() - 1, "a job went astray: {claimed}");
        seconds.push(due.elapsed().as_secs_f64());
        held = vec![claimed["jobs"][0]["lease"].take()];
        // Calls that fell due during a stall are still owed.
        if stop.load(Relaxed) && due.elapsed() < CALL_EVERY {
            connection.send(&claim, json!({"complete": held}).to_string().as_bytes(), 200).await?;
            return Ok(seconds);
        }
    }
}
