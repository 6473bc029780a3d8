use std::time::Duration;

use anyhow::Result;

use crate::compare::{Side, compare};
use crate::jobs::anteroom::Queue;
use crate::jobs::bullmq;
use crate::jobs::timers::{self, Kind, Timers};
use crate::options::{Options, Program};
use crate::report::count;

pub async fn run(options: &Options, kind: Kind) -> Result<()> {
    let timers = Timers { count: options.sized(20_000), spacing: Duration::ZERO };
    println!("{} timers are due at one instant. p99 and p50 are their lateness at the worker.\n", count(timers.count));
    let ours = async || timers.measure(kind, &Queue::start(options).await?).await;
    let sides = vec![
        Side::new(Program::Anteroom, kind.name(), ours).set_up(|| Ok(timers::describe_workers())),
        bullmq::timer_side(options, "BullMQ", &[], timers).must_lead_by(5.0, 10.0),
    ];
    compare(options, timers::COLUMNS, sides).await
}
