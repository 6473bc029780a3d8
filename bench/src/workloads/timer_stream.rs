use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::backlog::Backlog;
use crate::compare::{Side, race};
use crate::jobs::anteroom::Queue;
use crate::jobs::bullmq;
use crate::jobs::timers::{self, Kind, Timers};
use crate::ledger::Ledger;
use crate::options::{Options, Program};
use crate::units::count;

pub async fn run(options: &Options, kind: Kind) -> Result<()> {
    let timers = Timers { count: options.round_length().as_millis() as usize, spacing: Duration::from_millis(1) };
    let pending = options.sized(if matches!(kind, Kind::Jobs) { 10_000_000 } else { 1_000_000 });
    println!(
        "A timer is due every millisecond for {:?}; all are put beforehand. Anteroom holds another {} at \
         random times within a year, BullMQ none. p99 and p50 are lateness at the worker.\n",
        options.round_length(),
        count(pending),
    );
    let work = format!("p99 lateness of 1,000 {} a second", kind.plural());
    // Filling takes far longer than a round, so all rounds share one server.
    let measure = async |queue: &Queue| {
        let ours = Side::new(Program::Anteroom, kind.name(), async || timers.measure(kind, queue).await);
        let sides = vec![
            ours.set_up(|| Ok(timers::describe_workers())),
            bullmq::timer_side(options, "BullMQ, Redis at `hz 500`", bullmq::FAST_TICK, timers)
                .must_lead_by(10.0, 30.0),
            bullmq::timer_side(options, "BullMQ", &[], timers)
                .must_lead_by(10.0, 30.0)
                .spare_if(matches!(kind, Kind::Schedules)),
        ];
        race(options, &work, timers::COLUMNS, sides).await
    };
    let now = Timestamp::now();
    match kind {
        Kind::Jobs => {
            let backlog = Backlog::fill(options, pending, "scheduled", |_| timers::distant(now)).await?;
            measure(&backlog.queue).await?;
            println!("The same server then restarts, as in `backlog`.\n");
            backlog.judge(options, "timers").await
        }
        Kind::Schedules => {
            let queue = Queue::start(options).await?;
            kind.fill(&queue, pending, &Ledger::default(), |_| timers::distant_time(now)).await?;
            measure(&queue).await
        }
    }
}
