use anyhow::Result;

use crate::compare::compare;
use crate::jobs::{self, Load, anteroom, redis};
use crate::options::Options;

pub fn load(options: &Options) -> Load {
    Load { connections: 8, batch: 100, length: options.round_length() }
}

pub async fn run(options: &Options) -> Result<()> {
    let load = load(options);
    println!("{}\n", load.describe());
    let sides = vec![anteroom::side(options, load), redis::side(options, load).must_lead_by(1.3, 2.0)];
    compare(options, jobs::COLUMNS, sides).await
}
