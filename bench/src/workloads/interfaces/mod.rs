//! The same items through every interface. A sender's request waits until its item is done, whoever does it.

mod takers;

use std::time::{Duration, Instant};

use anteroom_testkit::text;
use anyhow::{Context, Result, bail, ensure};
use futures_util::future::try_join_all;
use rand::distr::{Alphanumeric, SampleString};
use serde::Deserialize;
use serde_json::value::RawValue;

use self::takers::{Hooks, INTERFACES, Interface};
use crate::net::http::{Connection, Request};
use crate::options::{Options, Program};
use crate::sample::percentile;
use crate::stage::{self, CROWD, Conditions, PLAIN, Stage};
use crate::units::Unit;
use crate::{report, units};

/// As many as run `anteroom work`, since each is a process.
const FEW_PLACES: usize = 4;
const MANY_PLACES: usize = 1000;

#[derive(Clone, Copy)]
struct Case {
    conditions: Conditions,
    payload_bytes: usize,
    /// Queues in use.
    places: usize,
    /// For each queue, whose worker has as many slots. Where there are mailboxes, each sender has its own.
    senders: usize,
}

const BASE: Case = Case { conditions: PLAIN, payload_bytes: 256, places: FEW_PLACES, senders: 8 };

fn cases(options: &Options) -> [(&'static str, Case); 10] {
    let spread = Case { places: options.sized(MANY_PLACES), senders: 1, ..BASE };
    [
        ("none", BASE),
        ("10-byte payloads", Case { payload_bytes: 10, ..BASE }),
        ("16 KiB payloads", Case { payload_bytes: 16 << 10, ..BASE }),
        ("1 MiB payloads", Case { payload_bytes: 1 << 20, senders: 2, ..BASE }),
        ("crowd", Case { conditions: Conditions { crowd: true, ..PLAIN }, ..spread }),
        ("namespaces", Case { conditions: Conditions { namespaces: true, ..PLAIN }, ..spread }),
        ("idempotency keys", Case { conditions: Conditions { keys: true, ..PLAIN }, ..BASE }),
        ("TLS", Case { conditions: Conditions { tls: true, ..PLAIN }, ..BASE }),
        ("a lone sender", Case { places: 1, senders: 1, ..BASE }),
        ("5 ms sync", Case { conditions: Conditions { slow_disk: true, ..PLAIN }, ..BASE }),
    ]
}

pub async fn run(options: &Options) -> Result<()> {
    let [crowd, many] = [CROWD, MANY_PLACES].map(|full| units::count(options.sized(full)));
    println!(
        "Items a second. 32 senders (8 at 1 MiB) share four queues, or have a mailbox each. A request carries one item \
         of 256 bytes, and waits until that is done or acknowledged. In `crowd`, {many} senders have a queue or mailbox \
         each, beside {crowd} other queues, groups and mailboxes, and each job names a group. In `namespaces`, each of \
         the {many} has a namespace of its own. `anteroom work` runs `cat`, on four queues at most. A slow sync is a preloaded library, or in \
         PostgreSQL `commit_delay`. Rounds last {:?}.\n",
        round_length(options),
    );
    let mut rows = Vec::new();
    let stores = [("SQLite", false), ("PostgreSQL", true)];
    for (store, postgres) in stores.into_iter().filter(|(_, postgres)| !postgres || options.includes(Program::Postgres))
    {
        for (name, case) in cases(options) {
            let case = Case { conditions: Conditions { postgres, ..case.conditions }, ..case };
            let rates = measure(options, case).await.with_context(|| format!("{store}, {name}"))?;
            let row: Vec<_> = [store.to_owned(), name.to_owned()].into_iter().chain(rates).collect();
            eprintln!("{}", row.join(", "));
            rows.push(row);
        }
    }
    report::table(&[&["Store", "Condition"][..], &INTERFACES.map(|(name, _)| name)].concat(), &rows);
    Ok(())
}

fn round_length(options: &Options) -> Duration {
    options.round_length() / 25
}

/// One queue or mailbox, and what goes through it.
struct Place<'a> {
    stage: &'a Stage,
    name: String,
    token: &'a str,
    payload: &'a str,
    senders: usize,
}

async fn measure(options: &Options, case: Case) -> Result<Vec<String>> {
    let mut stage = Stage::start(options, case.conditions).await?;
    stage.grow(options);
    let issue = |number| {
        let namespace = if case.conditions.namespaces { stage::tenant(number) } else { "default".into() };
        let admin = stage.admin.with_header("Anteroom-Namespace", &namespace);
        text(&admin.issue("bench", &["queues/*:manage", "mailboxes/*:manage"])["token"]).to_owned()
    };
    let tokens: Vec<_> = (0..if case.conditions.namespaces { case.places } else { 1 }).map(issue).collect();
    stage.impose().await?;
    let payload = format!("\"{}\"", Alphanumeric.sample_string(&mut rand::rng(), case.payload_bytes - 2));

    let mut rates = Vec::new();
    for (column, (name, interface)) in INTERFACES.into_iter().enumerate() {
        let (count, senders) = match interface {
            Interface::Command => (case.places.min(FEW_PLACES), case.senders),
            Interface::Mailbox(_) => (case.places * case.senders, 1),
            _ => (case.places, case.senders),
        };
        let place = |(number, token)| Place {
            stage: &stage,
            name: format!("place-{column}-{number}"),
            token,
            payload: &payload,
            senders,
        };
        let places: Vec<_> = tokens.iter().map(String::as_str).cycle().take(count).enumerate().map(place).collect();
        rates.push(Unit::PerSecond.show(rate(options, interface, &places).await.context(name)?));
    }
    Ok(rates)
}

async fn rate(options: &Options, interface: Interface, places: &[Place<'_>]) -> Result<f64> {
    let hooks = Hooks::listen().await?;
    if matches!(interface, Interface::Webhook) {
        try_join_all(places.iter().map(|place| hooks.subscribe(place))).await?;
    }
    let senders = places.iter().flat_map(|place| (0..place.senders).map(move |_| Sender::connect(place, interface)));
    let mut senders = try_join_all(senders).await?;
    let sending = async {
        cycle(&mut senders, Duration::ZERO).await?;
        let mut rates = Vec::new();
        for _ in 0..options.rounds() {
            rates.push(cycle(&mut senders, round_length(options)).await?);
        }
        Ok(percentile(&mut rates, 50))
    };
    tokio::select! {
        rate = sending => rate,
        ended = try_join_all(places.iter().map(|place| interface.take(place))) => bail!("taking stopped: {:?}", ended.err()),
        ended = hooks.answer(places[0].payload) => bail!("the receiver stopped: {:?}", ended.err()),
    }
}

/// Has each sender send at least one item, and more for `length`. Gives their rate.
async fn cycle(senders: &mut [Sender<'_>], length: Duration) -> Result<f64> {
    let start = Instant::now();
    let counts = senders.iter_mut().map(async |sender| {
        let mut count = 0;
        while count == 0 || start.elapsed() < length {
            sender.send().await?;
            count += 1;
        }
        anyhow::Ok(count)
    });
    Ok(f64::from(try_join_all(counts).await?.iter().sum::<u32>()) / start.elapsed().as_secs_f64())
}

struct Sender<'a> {
    place: &'a Place<'a>,
    interface: Interface,
    connection: Connection,
    request: Request,
}

#[derive(Deserialize)]
struct Outcome<'a> {
    state: &'a str,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
}

impl<'a> Sender<'a> {
    async fn connect(place: &'a Place<'a>, interface: Interface) -> Result<Self> {
        let (lines, items) = if interface.is_mailbox() { ("mailboxes", "messages") } else { ("queues", "jobs") };
        let request = Request::new(&format!("POST /v1/{lines}/{}/{items}?wait=60s", place.name), Some(place.token));
        Ok(Self { place, interface, connection: place.stage.server.connect().await?, request })
    }

    async fn send(&mut self) -> Result<()> {
        let (Conditions { crowd, keys, .. }, payload) = (self.place.stage.conditions, self.place.payload);
        let body = match crowd && !self.interface.is_mailbox() {
            true => format!(r#"{{"group":"crowd-{}","payload":{payload}}}"#, rand::random_range(0..CROWD)),
            false => format!(r#"{{"payload":{payload}}}"#),
        };
        let keyed = keys.then(|| self.request.with_header("idempotency-key", rand::random::<u128>()));
        let answer = self.connection.send(keyed.as_ref().unwrap_or(&self.request), body.as_bytes(), 201).await?;
        let Outcome { state, result } = serde_json::from_slice(answer)?;
        ensure!(matches!(state, "done" | "acked"), "an item is {state}");
        // The other interfaces check the payload where it arrives.
        let is_echoed = result.is_some_and(|result| result.get() == payload);
        ensure!(is_echoed || !matches!(self.interface, Interface::Command), "`cat` got another payload");
        Ok(())
    }
}
