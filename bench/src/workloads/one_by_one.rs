use anyhow::Result;

use crate::compare::compare;
use crate::jobs::{self, Load, anteroom, beanstalkd, bullmq, redis};
use crate::options::Options;

pub async fn run(options: &Options) -> Result<()> {
    let load = Load { connections: 64, batch: 1, length: options.round_length() };
    println!("{}\n", load.describe());
    let sides = vec![
        anteroom::side(options, load),
        redis::side(options, load).must_lead_by(1.0, 2.0),
        bullmq::side(options, load).must_lead_by(2.0, 4.0),
        beanstalkd::side(options, load).must_lead_by(2.0, 4.0),
    ];
    compare(options, jobs::COLUMNS, sides).await
}
