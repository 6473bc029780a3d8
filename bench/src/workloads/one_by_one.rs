use anyhow::Result;

use crate::compare::race;
use crate::jobs::{self, Load, anteroom, beanstalkd, bullmq, redis};
use crate::options::Options;

pub async fn run(options: &Options) -> Result<()> {
    let load = Load { connections: 64, batch: 1, length: options.round_length() };
    println!("{}\n", load.describe());
    let mut sides = vec![anteroom::side(options, load)];
    sides.extend(redis::sides(options, load, 1.0, 2.0));
    sides
        .extend([bullmq::side(options, load), beanstalkd::side(options, load)].map(|side| side.must_lead_by(2.0, 4.0)));
    race(options, "Whole jobs one by one", jobs::COLUMNS, sides).await
}
