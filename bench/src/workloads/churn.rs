use std::cell::RefCell;
use std::time::{Duration, Instant};

use anteroom_client::api::MAX_BATCH;
use anteroom_client::{Client, Method, RawRequest};
use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::chart::{self, Line, Panel};
use crate::findings;
use crate::jobs::anteroom::{Extra, Queue, Worker};
use crate::jobs::{self, timers};
use crate::ledger::Ledger;
use crate::mailboxes::anteroom::Delivery;
use crate::options::Options;
use crate::report;
use crate::sample::{Figure, P50, P99, RATE, SERVER_CPU, Sample};
use crate::servers::anteroom::{Anteroom, new_secret};
use crate::units::{Unit, count};

const MEMORY: Figure = Figure::new("Memory", Unit::Bytes);
const DISK: Figure = Figure::new("Disk", Unit::Bytes);
const COLUMNS: [Figure; 6] = [MEMORY, DISK, RATE, P50, P99, SERVER_CPU];
/// The first third is for settling, since an idempotency key keeps what it names for 10 minutes.
const PERIODS: usize = 30;
/// How far a mean may move from the second third to the last, and still be level.
const DRIFT: f64 = 0.1;
const TURNS_A_SECOND: usize = 50;
const JOBS_PER_MESSAGE: usize = 5;
/// A name is remembered for 30 days, so new ones would be growth by design.
const SCHEDULE_NAMES: usize = 100;

pub async fn run(options: &Options) -> Result<()> {
    let (history, timers) = (options.sized(1_000_000), options.sized(100_000));
    let (batch, period) = (options.rate as usize / TURNS_A_SECOND, options.churn_length() / PERIODS as u32);
    let messages = batch.div_ceil(JOBS_PER_MESSAGE);
    println!(
        "A server starts with {} finished jobs and as many ended messages, which is its limit, and {} distant timers. \
         For {} minutes it gets {} whole jobs a second in ever new groups, with some keys and order keys, and {} messages, \
         some to ever new mailboxes. Each second also brings 20 retried jobs, cancelled jobs, fired schedules and \
         holds of a resource, mostly under idempotency keys, and one document. Schedules reuse {SCHEDULE_NAMES} names, and tickets \
         and passing mailboxes are kept for {:?}. The rate counts the whole jobs. p50 and p99 run from \
         when a batch of them was due until it is done, and CPU is per item of any kind.\n",
        count(history),
        count(timers),
        options.churn_length().as_secs_f64() / 60.0,
        count(batch * TURNS_A_SECOND),
        count(messages * TURNS_A_SECOND),
        2 * period,
    );
    let (token, keep) = (new_secret(), history.to_string());
    let limits = [("ANTEROOM_KEEP_JOBS", &*keep), ("ANTEROOM_KEEP_MESSAGES", &keep)];
    let queue = Queue::on(Anteroom::start_with(options, token, &limits).await?).await?;
    let nouns = Nouns(queue.server.client(&queue.server.issue_token(&["admin"]).await?)?);
    nouns.set_up(2 * period).await?;
    let (mut worker, now) = (queue.worker().await?, Timestamp::now());
    queue.fill(timers, &Ledger::default(), |_| timers::distant(now)).await?;
    let filled = history.div_ceil(MAX_BATCH);
    for turn in 0..filled {
        whole_jobs(&mut worker, turn, MAX_BATCH).await?;
        nouns.messages(turn, MAX_BATCH).await?;
    }

    let tally = RefCell::new(Tally::default());
    let working = async {
        tokio::try_join!(
            paced(TURNS_A_SECOND, &tally, async |turn, due| {
                whole_jobs(&mut worker, filled + turn, batch).await?;
                tally.borrow_mut().delays.push(due.elapsed().as_secs_f64());
                Ok(batch)
            }),
            paced(TURNS_A_SECOND / 2, &tally, async |turn, _| nouns.messages(filled + turn, 2 * messages).await),
            paced(20, &tally, async |turn, _| nouns.mishaps(turn).await),
            paced(20, &tally, async |turn, _| nouns.schedule(turn).await),
            paced(20, &tally, async |turn, _| nouns.hold(turn).await),
            paced(1, &tally, async |_, _| nouns.document().await),
        )
    };
    let samples = tokio::select! {
        samples = watch(&queue.server, &tally, period, batch) => samples?,
        Err(error) = working => return Err(error),
    };
    queue.expect_count("scheduled", timers).await?;
    show(&samples, period, (batch * TURNS_A_SECOND) as f64);
    Ok(())
}

/// What was done in the present period.
#[derive(Default)]
struct Tally {
    items: usize,
    /// Of each batch of whole jobs.
    delays: Vec<f64>,
}

/// Takes turns until one fails. A turn gets its number and due time, and gives its count of items.
async fn paced(
    per_second: usize,
    tally: &RefCell<Tally>,
    mut turn: impl AsyncFnMut(usize, Instant) -> Result<usize>,
) -> Result<()> {
    let mut ticks = tokio::time::interval(Duration::from_secs(1) / per_second as u32);
    for number in 0.. {
        let items = turn(number, ticks.tick().await.into_std()).await?;
        tally.borrow_mut().items += items;
    }
    Ok(())
}

async fn watch(server: &Anteroom, tally: &RefCell<Tally>, period: Duration, batch: usize) -> Result<Vec<Sample>> {
    let (mut samples, mut cpu, mut start) = (Vec::new(), server.process.usage()?.cpu, Instant::now());
    for number in 1..=PERIODS {
        tokio::time::sleep(period).await;
        let (Tally { items, delays }, usage) = (tally.take(), server.process.usage()?);
        let seconds = std::mem::replace(&mut start, Instant::now()).elapsed().as_secs_f64();
        ensure!(!delays.is_empty(), "no job was done for {period:?}");
        let sample = Sample::default()
            .with(MEMORY, usage.resident)
            .with(DISK, server.disk_bytes() as f64)
            .with(RATE, (delays.len() * batch) as f64 / seconds)
            .with_latencies(delays)
            .with(SERVER_CPU, (usage.cpu - std::mem::replace(&mut cpu, usage.cpu)) / items as f64);
        report::progress("Churn", number as u32, &sample);
        samples.push(sample);
    }
    Ok(samples)
}

fn show(samples: &[Sample], period: Duration, offered: f64) {
    let minute = |place: usize| (place + 1) as f64 * period.as_secs_f64() / 60.0;
    let values = |figure| samples.iter().filter_map(move |sample| sample.get(figure));
    let line = |name: &str, figure, is_dashed| {
        let points = values(figure).enumerate().map(|(place, value)| (minute(place), value)).collect();
        Line { name: name.into(), colour: 0, is_dashed, points }
    };
    let panel = |title, unit, lines| Panel { title, unit, is_logarithmic: false, lines };
    let panels = [
        panel("Size", Unit::Bytes, vec![line("memory", MEMORY, false), line("disk", DISK, true)]),
        panel("Whole jobs done", Unit::PerSecond, vec![line("", RATE, false)]),
        panel("Latency of a batch", Unit::Seconds, vec![line("p50", P50, false), line("p99", P99, true)]),
        panel("CPU time per item", Unit::Seconds, vec![line("", SERVER_CPU, false)]),
    ];
    findings::chart("churn", "Size, rate, latency and CPU time by the minute", chart::panels("minutes", &panels));

    let mean = |figure, third: usize| {
        values(figure).skip(third * PERIODS / 3).take(PERIODS / 3).sum::<f64>() * 3.0 / PERIODS as f64
    };
    let judge = |figure: Figure| {
        let (before, after) = (mean(figure, 1), mean(figure, 2));
        // A server that has fallen behind may be level, and still not keep up.
        let (limit, is_met) = match figure == RATE {
            true => (format!("99% of the {} offered", RATE.unit.show(offered)), before.min(after) >= 0.99 * offered),
            false => (format!("{:.0}% more", DRIFT * 100.0), after <= before * (1.0 + DRIFT)),
        };
        let measured = format!("{}, then {}", figure.unit.show(before), figure.unit.show(after));
        let row = vec![figure.name.to_owned(), measured.clone(), report::verdict(&limit, is_met)];
        findings::limit(format!("Steady churn: {}", figure.name.to_lowercase()), measured, limit, is_met);
        row
    };
    report::table(&["", "Mean of the second third, and of the last", "Limit"], &[MEMORY, DISK, RATE].map(judge));

    let row = |(place, sample): (usize, &Sample)| {
        let minute = format!("{}", (minute(place) * 1000.0).round() / 1000.0);
        [minute].into_iter().chain(COLUMNS.map(|figure| sample.shown(figure))).collect()
    };
    let header: Vec<_> = ["Minute"].into_iter().chain(COLUMNS.map(|figure| figure.name)).collect();
    println!("<details><summary>By the minute</summary>\n");
    report::table(&header, &samples.iter().enumerate().map(row).collect::<Vec<_>>());
    println!("</details>\n");
}

/// No name is used twice, so whatever the server keeps for a name shows as growth.
async fn whole_jobs(worker: &mut Worker, turn: usize, count: usize) -> Result<()> {
    let ledger = Ledger::default();
    let extra = |number| match number % 50 {
        0 => Extra::Named("key", turn * MAX_BATCH + number),
        1 => Extra::Named("order_key", turn * MAX_BATCH + number),
        2..10 => Extra::Named("group", (turn * MAX_BATCH + number) / 50),
        _ => Extra::Nothing,
    };
    worker.put_with(count, &ledger, extra).await?;
    jobs::drain(worker, count, &ledger).await?;
    ledger.close().map(drop)
}

/// All but the whole jobs. Each turn gives its count of items.
struct Nouns(Client);

impl Nouns {
    async fn send(&self, method: Method, target: &str, body: Option<Vec<u8>>, is_keyed: bool) -> Result<Vec<u8>> {
        let idempotency_key = is_keyed.then(new_secret);
        let request = RawRequest { method, target: format!("/v1/{target}"), body, idempotency_key };
        self.0.raw(request).await.with_context(|| target.to_owned())
    }

    async fn call(&self, method: Method, target: &str, body: Value) -> Result<Value> {
        let body = (!body.is_null()).then(|| body.to_string().into());
        Ok(serde_json::from_slice(&self.send(method, target, body, false).await?)?)
    }

    /// Gives the new thing's id.
    async fn create(&self, target: &str, body: impl Into<Vec<u8>>) -> Result<String> {
        let made: Value = serde_json::from_slice(&self.send(Method::POST, target, Some(body.into()), true).await?)?;
        Ok(made["id"].as_str().with_context(|| format!("no id in {made}"))?.to_owned())
    }

    /// Claims one job, waiting for it if need be, and ends the attempt with `how`.
    async fn work(&self, queue: &str, how: &str, body: Value) -> Result<()> {
        let claimed = self.call(Method::POST, &format!("queues/{queue}/claim?wait=30s"), json!({})).await?;
        let lease = claimed["jobs"][0]["lease"].as_str().with_context(|| format!("no job came to {queue}"))?;
        self.call(Method::POST, &format!("leases/{lease}/{how}"), body).await.map(drop)
    }

    async fn set_up(&self, keep: Duration) -> Result<()> {
        let keep = format!("{}ms", keep.as_millis());
        self.call(Method::PUT, "mailboxes/visitor-*", json!({"keep_done": keep})).await?;
        self.call(Method::PUT, "pools/lab", json!({"resources": [{"name": "board"}], "keep_history": keep}))
            .await
            .map(drop)
    }

    async fn messages(&self, turn: usize, count: usize) -> Result<usize> {
        let mailbox = match turn % 10 {
            0 => format!("mailboxes/visitor-{turn}"),
            _ => format!("mailboxes/home-{}", turn % 1000),
        };
        let (ledger, now, mut body) = (Ledger::default(), Timestamp::now(), Vec::new());
        for number in 0..count {
            body.extend_from_slice(if number == 0 { br#"[{"payload":"# } else { br#",{"payload":"# });
            ledger.issue(now, &mut body);
            body.push(b'}');
        }
        body.push(b']');
        self.send(Method::POST, &format!("{mailbox}/messages"), Some(body), false).await?;
        let answer = self.send(Method::GET, &format!("{mailbox}/messages?max={count}&ack="), None, false).await?;
        let (delivery, now): (Delivery, _) = (serde_json::from_slice(&answer)?, Timestamp::now());
        delivery.messages.iter().try_for_each(|message| ledger.receive(message.payload.get().as_bytes(), now))?;
        self.call(Method::POST, &format!("{mailbox}/ack"), json!({"cursor": delivery.cursor})).await?;
        Ok(ledger.close()?.len())
    }

    /// One job fails once and then has a result. Another is cancelled before its time.
    async fn mishaps(&self, turn: usize) -> Result<usize> {
        self.create("queues/flaky/jobs", json!({"payload": turn}).to_string()).await?;
        self.work("flaky", "fail", json!({"error": "not yet", "retry_in": "1ms"})).await?;
        self.work("flaky", "complete", json!({"result": turn})).await?;
        let id = self.create("queues/flaky/jobs", json!({"payload": turn, "delay": "1h"}).to_string()).await?;
        self.call(Method::DELETE, &format!("jobs/{id}"), Value::Null).await.map(|_| 2)
    }

    async fn schedule(&self, turn: usize) -> Result<usize> {
        let (name, target) = (format!("schedules/order-{}", turn % SCHEDULE_NAMES), json!({"queue": "due"}));
        self.call(Method::PUT, &name, json!({"target": target, "payload": turn, "delay": "1h"})).await?;
        self.call(Method::PUT, &name, json!({"target": target, "payload": turn, "delay": "1ms"})).await?;
        self.work("due", "complete", json!({})).await?;
        self.call(Method::DELETE, &name, Value::Null).await.map(|_| 1)
    }

    async fn hold(&self, turn: usize) -> Result<usize> {
        let id = self.create("pools/lab/tickets?wait=30s", json!({"user": format!("u{turn}")}).to_string()).await?;
        self.call(Method::DELETE, &format!("tickets/{id}"), Value::Null).await.map(|_| 1)
    }

    async fn document(&self) -> Result<usize> {
        let id = self.create("documents?name=picture.png", anteroom_testkit::files::png(64, 64)).await?;
        let document = self.call(Method::GET, &format!("documents/{id}?wait=120s"), Value::Null).await?;
        ensure!(crate::documents::is_ready(&document), "a document was not converted: {document}");
        self.call(Method::DELETE, &format!("documents/{id}"), Value::Null).await.map(|_| 1)
    }
}
