use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tokio::sync::OnceCell;

use crate::compare::{Side, compare};
use crate::jobs::anteroom::Queue;
use crate::jobs::bullmq;
use crate::jobs::timers::{self, Kind, Timers};
use crate::ledger::Ledger;
use crate::options::{Options, Program};
use crate::report::count;

pub async fn run(options: &Options, kind: Kind) -> Result<()> {
    let timers = Timers { count: options.round_length().as_millis() as usize, spacing: Duration::from_millis(1) };
    let pending = options.sized(if matches!(kind, Kind::Jobs) { 10_000_000 } else { 1_000_000 });
    println!(
        "A timer is due every millisecond for {:?}; all are put beforehand. Anteroom holds another {} at \
         random times within a year, BullMQ none. p99 and p50 are lateness at the worker.\n",
        options.round_length(),
        count(pending),
    );
    // Filling takes far longer than a round, so all rounds share one server.
    let queue = OnceCell::new();
    let ours = async || timers.measure(kind, queue.get_or_try_init(|| filled(options, kind, pending)).await?).await;
    let sides = vec![
        Side::new(Program::Anteroom, kind.name(), ours).set_up(|| Ok(timers::describe_workers())),
        bullmq::timer_side(options, "BullMQ", &[], timers).must_lead_by(10.0, 30.0),
        // A quiet Redis ends a blocking wait only on its tick, 10 a second by default. This shows what tuning gains.
        bullmq::timer_side(options, "BullMQ, fastest Redis tick", &[("hz", "500")], timers),
    ];
    compare(options, timers::COLUMNS, sides).await
}

async fn filled(options: &Options, kind: Kind, pending: usize) -> Result<Queue> {
    let (queue, now) = (Queue::start(options).await?, Timestamp::now());
    kind.fill(&queue, pending, &Ledger::default(), |_| timers::distant_time(now)).await?;
    if let Kind::Jobs = kind {
        queue.expect_count("scheduled", pending).await?;
    }
    Ok(queue)
}
