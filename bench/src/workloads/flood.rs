use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use crate::net::http::{Connection, Request};
use crate::options::Options;
use crate::report;
use crate::sample::{P50, P99, PEAK_MEMORY, RATE, Sample};
use crate::servers::anteroom::Anteroom;
use crate::units::{Unit, count};

const PAUSE: Duration = Duration::from_millis(2);
const WARM_UP: Duration = Duration::from_millis(300);

#[derive(Clone, Copy)]
struct Flood {
    connections: usize,
    batch: usize,
    payload_bytes: usize,
}

const FLOODS: [Flood; 4] = [
    Flood { connections: 0, batch: 1, payload_bytes: 256 },
    Flood { connections: 5000, batch: 1, payload_bytes: 256 },
    Flood { connections: 500, batch: 1000, payload_bytes: 10 },
    Flood { connections: 100, batch: 1, payload_bytes: 1_000_000 },
];

pub async fn run(options: &Options) -> Result<()> {
    println!(
        "One token sends as fast as it can, to a mailbox that drops its oldest. Another token gives its own long poll \
         a command every {PAUSE:?}; p50 and p99 run from sending to arrival.\n"
    );
    let mut rows = Vec::new();
    for flood in FLOODS {
        let name = match flood {
            Flood { connections: 0, .. } => "None".to_owned(),
            Flood { connections, batch, payload_bytes } => {
                format!("{} connections, {} × {} B", count(connections), count(batch), count(payload_bytes))
            }
        };
        let mut rounds = Vec::new();
        for round in 1..=options.rounds() {
            let sample = measure(options, flood).await?;
            report::progress(&name, round, &sample);
            rounds.push(sample);
        }
        let median = Sample::median(&rounds);
        let shown = median.figures().map(|(figure, value)| Unit::show(figure.unit, value));
        rows.push([name].into_iter().chain(shown).collect());
    }
    report::table(&["Flood", "The other's p50", "p99", "Flood's messages", "Peak memory"], &rows);
    Ok(())
}

async fn measure(options: &Options, flood: Flood) -> Result<Sample> {
    let server = Anteroom::start(options).await?;
    let (greedy, own) = (server.issue_token(&["mailboxes/flooded:manage"]).await?, ["mailboxes/home:manage"]);
    let (own, settings) = (server.issue_token(&own).await?, Request::new("PUT /v1/mailboxes/flooded", Some(&greedy)));
    server.connect().await?.send(&settings, br#"{"when_full": "drop_oldest"}"#, 201).await?;

    let (address, length) = (server.address, WARM_UP + options.round_length());
    let flood = Flood { connections: flood.connections / options.shrink(), ..flood };
    let (ready, connected) = tokio::sync::oneshot::channel();
    // On a thread of its own, or the commands would wait behind the flood in the driver.
    let flooding = tokio::task::spawn_blocking(move || {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let connections = try_join_all((0..flood.connections).map(|_| Connection::open(address))).await?;
            let _ = ready.send(());
            flood.send(connections, &greedy, length).await
        })
    });
    // If it could not connect, its own error follows.
    let _ = connected.await;
    tokio::time::sleep(WARM_UP).await;
    let mut delays = command(address, &own, options.round_length()).await?;
    let rate = flooding.await??;
    let [p50, p99] = [50, 99].map(|percent| crate::sample::percentile(&mut delays, percent));
    let peak = server.process.usage()?.peak_resident;
    Ok(Sample::default().with(P50, p50).with(P99, p99).with(RATE, rate).with(PEAK_MEMORY, peak))
}

impl Flood {
    /// Returns how many messages a second were accepted.
    async fn send(self, connections: Vec<Connection>, token: &str, length: Duration) -> Result<f64> {
        let request = Request::new("POST /v1/mailboxes/flooded/messages", Some(token));
        let body = json!(vec![json!({"payload": "x".repeat(self.payload_bytes - 2)}); self.batch]).to_string();
        let began = Instant::now();
        let senders = connections.into_iter().map(async |mut connection| {
            let mut accepted = 0;
            while began.elapsed() < length {
                connection.ask(&request, body.as_bytes()).await?;
                let status = connection.answer().await?.status;
                ensure!(matches!(status, 201 | 429 | 503), "the flood was answered with {status}");
                accepted += if status == 201 { self.batch } else { 0 };
            }
            Ok(accepted)
        });
        let accepted: usize = try_join_all(senders).await?.iter().sum();
        Ok(accepted as f64 / began.elapsed().max(length).as_secs_f64())
    }
}

/// Returns each command's delay in seconds.
async fn command(address: SocketAddr, token: &str, length: Duration) -> Result<Vec<f64>> {
    let (mut phone, mut device) = (Connection::open(address).await?, Connection::open(address).await?);
    let send = Request::new("POST /v1/mailboxes/home/messages", Some(token));
    let poll = Request::new("GET /v1/mailboxes/home/messages?wait=120s&ack=auto", Some(token));
    let (began, mut delays) = (Instant::now(), Vec::new());
    while began.elapsed() < length {
        device.ask(&poll, b"").await?;
        tokio::time::sleep(PAUSE).await;
        let sent_at = Instant::now();
        phone.send(&send, json!({"payload": delays.len()}).to_string().as_bytes(), 201).await?;
        let delivery: Value = serde_json::from_slice(device.answer().await?.body)?;
        ensure!(delivery["messages"][0]["payload"] == delays.len(), "a command went astray: {delivery}");
        delays.push(sent_at.elapsed().as_secs_f64());
    }
    Ok(delays)
}
