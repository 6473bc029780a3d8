use std::time::Instant;

use anyhow::Result;
use jiff::Timestamp;

use crate::jobs::anteroom::Queue;
use crate::jobs::schedules::Schedules;
use crate::jobs::timers::distant_time;
use crate::ledger::Ledger;
use crate::options::Options;
use crate::report;
use crate::sample::Figure;
use crate::tenfold::Times;
use crate::units::{Unit, count};

const LIMIT: f64 = 1.5;
const TURNS: usize = 2000;

pub async fn run(options: &Options) -> Result<()> {
    let sizes = [1000, options.sized(1_000_000)];
    println!(
        "Two servers hold one-off schedules at random times within a year. One connection to each takes turns, and \
         makes each call {TURNS} times on a random schedule; the figure is the median time of a call.\n"
    );
    let (ledger, now) = (Ledger::default(), Timestamp::now());
    let mut queues = [Queue::start(options).await?, Queue::start(options).await?];
    let (mut subjects, mut put_rate) = (Vec::new(), 0.0);
    for (queue, size) in queues.iter().zip(sizes) {
        let (schedules, start) = (Schedules::on(queue, 0).await?, Instant::now());
        schedules.fill(size, &Ledger::default(), |_| distant_time(now)).await?;
        put_rate = size as f64 / start.elapsed().as_secs_f64();
        subjects.push((schedules, size));
    }
    let memory = queues[1].server.process.usage()?.resident / sizes[1] as f64;

    let mut connections = [queues[0].server.connect().await?, queues[1].server.connect().await?];
    let mut times = [Times::default(), Times::default()];
    for _ in 0..TURNS {
        for (((schedules, size), connection), times) in subjects.iter().zip(&mut connections).zip(&mut times) {
            let [replaced, read, deleted] = [(); 3].map(|()| rand::random_range(0..*size));
            times.of("Replace", schedules.put(connection, replaced, distant_time(now), &ledger, 200)).await?;
            times.of("Read", connection.send(&schedules.request("GET", read), b"", 200)).await?;
            times.of("Delete", connection.send(&schedules.request("DELETE", deleted), b"", 200)).await?;
            times.of("Put afresh", schedules.put(connection, deleted, distant_time(now), &ledger, 201)).await?;
        }
    }
    let [small, large] = times.map(Times::medians);
    let row = |((call, small), (_, large)): ((Figure, f64), (Figure, f64))| {
        let (ratio, judged) = (large / small, report::verdict(&format!("{LIMIT}x"), large / small <= LIMIT));
        vec![call.name.to_owned(), call.unit.show(small), call.unit.show(large), format!("{ratio:.2}x"), judged]
    };
    let rows: Vec<_> = small.figures().zip(large.figures()).map(row).collect();
    report::table(&["Schedules", &count(sizes[0]), &count(sizes[1]), "Ratio", "Limit"], &rows);

    queues[1].server.restart().await?;
    println!(
        "The larger server took them at {}, used {} of memory for each, and was ready {} after a restart.\n",
        Unit::PerSecond.show(put_rate),
        Unit::Bytes.show(memory),
        Unit::Seconds.show(queues[1].server.ready_after.as_secs_f64()),
    );
    Ok(())
}
