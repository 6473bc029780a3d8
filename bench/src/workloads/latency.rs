use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc;

use crate::chart::{self, Line, Panel};
use crate::findings;
use crate::jobs::anteroom::Queue;
use crate::jobs::{self, Client, redis};
use crate::ledger::Ledger;
use crate::options::{Options, Program};
use crate::report;
use crate::sample::{P50, P99, RATE, Sample};
use crate::units::{Unit, count};

/// In thousands of jobs a second.
const OFFERS: [usize; 9] = [2, 10, 20, 30, 40, 50, 60, 80, 100];
const CONNECTIONS: usize = 2000;
const TICK: Duration = Duration::from_micros(500);
const SIDES: [(Program, &str); 2] = [(Program::Anteroom, "Anteroom"), (Program::Redis, "Redis Streams")];

pub async fn run(options: &Options) -> Result<()> {
    let length = options.round_length() / 4;
    println!(
        "Whole jobs fall due at a fixed rate, every {TICK:?} for {length:?}, whether or not earlier ones have been \
         answered. Each takes a free one of {} connections for a put, and then a claim that completes that \
         connection's last job. Latency runs from the due time to the claim's answer, so it includes any wait for a \
         connection. Past saturation it grows for as long as the load lasts.\n",
        count(CONNECTIONS),
    );
    let sides: Vec<_> = SIDES.into_iter().filter(|(program, _)| options.includes(*program)).collect();
    let mut rounds: Vec<_> = sides.iter().map(|_| OFFERS.map(|_| Vec::new())).collect();
    for round in 1..=options.rounds() {
        for ((program, name), rounds) in sides.iter().zip(&mut rounds) {
            let samples = if *program == Program::Anteroom {
                let queue = Queue::start(options).await?;
                sweep(length, async |_| queue.worker().await).await?
            } else {
                let server = redis::start(options, &[]).await?;
                sweep(length, async |number| redis::Consumer::connect(&server, number).await).await?
            };
            for ((sample, rounds), offer) in samples.into_iter().zip(rounds).zip(OFFERS) {
                report::progress(&format!("{name} at {offer},000/s"), round, &sample);
                rounds.push(sample);
            }
        }
    }
    let medians: Vec<_> = rounds.iter().map(|side| side.each_ref().map(|rounds| Sample::median(rounds))).collect();

    let panel = |title, figure| {
        let line = |((program, name), medians): (&(Program, &str), &[Sample; OFFERS.len()])| {
            let points =
                OFFERS.iter().zip(medians).filter_map(|(offer, median)| Some((*offer as f64, median.get(figure)?)));
            let colour = usize::from(*program != Program::Anteroom);
            Line { name: name.to_string(), colour, is_dashed: colour > 0, points: points.collect() }
        };
        Panel {
            title,
            unit: Unit::Seconds,
            is_logarithmic: true,
            lines: sides.iter().zip(&medians).map(line).collect(),
        }
    };
    let svg =
        chart::panels("thousands of jobs offered a second", &[panel("Latency, p50", P50), panel("Latency, p99", P99)]);
    findings::chart("latency", "Latency against offered load", svg);
    let row = |(place, offer): (usize, usize)| {
        let figures = medians.iter().flat_map(|side| [RATE, P50, P99].map(|figure| side[place].shown(figure)));
        [Unit::PerSecond.show(offer as f64 * 1000.0)].into_iter().chain(figures).collect()
    };
    let header: Vec<_> =
        ["Offered"].into_iter().chain(sides.iter().flat_map(|(_, name)| [*name, "p50", "p99"])).collect();
    report::table(&header, &OFFERS.into_iter().enumerate().map(row).collect::<Vec<_>>());
    Ok(())
}

async fn sweep<C: Client>(length: Duration, connect: impl AsyncFn(usize) -> Result<C>) -> Result<Vec<Sample>> {
    let (mut free, mut samples, ledger) = (Vec::new(), Vec::new(), Ledger::default());
    // One at a time, since more would overflow Redis's backlog of connections.
    for number in 0..CONNECTIONS {
        free.push(connect(number).await?);
    }
    offer(&mut free, OFFERS[2], length / 2, &ledger).await?;
    for thousands in OFFERS {
        samples.push(offer(&mut free, thousands, length, &ledger).await?);
    }
    try_join_all(free.iter_mut().map(|client| jobs::drain(client, 1, &ledger))).await?;
    ledger.close()?;
    Ok(samples)
}

async fn offer<C: Client>(free: &mut Vec<C>, thousands: usize, length: Duration, ledger: &Ledger) -> Result<Sample> {
    let (ticks, per_tick) = (length.div_duration_f64(TICK) as u32, thousands * TICK.as_micros() as usize / 1000);
    let (start, total) = (Instant::now(), ticks as usize * per_tick);
    let (ticker, mut ticked) = mpsc::unbounded_channel();
    // Tokio's timers are up to 2 ms late, which is more than the latency to be measured.
    std::thread::spawn(move || {
        (1..=ticks).try_for_each(|tick| {
            std::thread::sleep((start + TICK * tick).saturating_duration_since(Instant::now()));
            ticker.send(())
        })
    });
    let (mut due, mut sent, mut delays, mut under_way) = (0, 0, Vec::with_capacity(total), FuturesUnordered::new());
    while delays.len() < total {
        tokio::select! {
            biased;
            Some(()) = ticked.recv() => due += per_tick,
            Some(done) = under_way.next() => {
                let (client, delay) = done?;
                free.push(client);
                delays.push(delay);
            }
        }
        while sent < due
            && let Some(client) = free.pop()
        {
            under_way.push(whole_job(client, start + TICK * (sent / per_tick + 1) as u32, ledger));
            sent += 1;
        }
    }
    Ok(Sample::default().with(RATE, total as f64 / start.elapsed().as_secs_f64()).with_latencies(delays))
}

/// Gives the connection back, with the seconds since `due`.
async fn whole_job<C: Client>(mut client: C, due: Instant, ledger: &Ledger) -> Result<(C, f64)> {
    client.put(1, ledger).await?;
    client.exchange(1, ledger).await?;
    Ok((client, due.elapsed().as_secs_f64()))
}
