use anyhow::Result;

use crate::compare::race;
use crate::jobs::{self, Load, anteroom, redis};
use crate::options::Options;

pub fn load(options: &Options) -> Load {
    Load { connections: 8, batch: 100, length: options.round_length() }
}

pub async fn run(options: &Options) -> Result<()> {
    let load = load(options);
    println!("{}\n", load.describe());
    let sides = [anteroom::side(options, load)].into_iter().chain(redis::sides(options, load, 1.3, 2.0));
    race(options, "Whole jobs in batches of 100", jobs::COLUMNS, sides.collect()).await
}
