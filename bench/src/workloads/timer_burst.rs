use std::time::Duration;

use anyhow::Result;

use crate::compare::{Side, race};
use crate::jobs::anteroom::Queue;
use crate::jobs::bullmq;
use crate::jobs::timers::{self, Kind, Timers};
use crate::options::{Options, Program};
use crate::units::count;

pub async fn run(options: &Options, kind: Kind) -> Result<()> {
    let timers = Timers { count: options.sized(20_000), spacing: Duration::ZERO };
    println!("{} timers are due at one instant. p99 and p50 are their lateness at the worker.\n", count(timers.count));
    let ours = async || timers.measure(kind, &Queue::start(options).await?).await;
    let sides = vec![
        Side::new(Program::Anteroom, kind.name(), ours).set_up(|| Ok(timers::describe_workers())),
        bullmq::timer_side(options, "BullMQ, Redis at `hz 500`", bullmq::FAST_TICK, timers).must_lead_by(5.0, 10.0),
        bullmq::timer_side(options, "BullMQ", &[], timers).must_lead_by(5.0, 10.0).spare_if(true),
    ];
    let work = format!("p99 lateness of {} {} due at once", count(timers.count), kind.plural());
    race(options, &work, timers::COLUMNS, sides).await
}
