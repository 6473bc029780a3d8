use anyhow::Result;

use crate::compare::compare;
use crate::jobs::Load;
use crate::jobs::postgres::{COLUMNS, anteroom, table};
use crate::options::Options;
use crate::servers::postgres::DESCRIPTION;

pub async fn one_by_one(options: &Options) -> Result<()> {
    let load = Load { connections: 64, batch: 1, length: options.round_length() };
    println!("{} {DESCRIPTION}\n", load.describe());
    let sides = vec![
        anteroom(options, "Anteroom", load, false),
        table(options, "`SKIP LOCKED` table", load).must_lead_by(2.0, 3.0),
        // Many connections pass over each other's locked rows, so a table may do better with few.
        table(options, "The table, few connections", Load { connections: 8, ..load }).must_lead_by(2.0, 3.0),
    ];
    compare(options, COLUMNS, sides).await
}

pub async fn batches(options: &Options) -> Result<()> {
    let load = super::batches::load(options);
    println!("{} {DESCRIPTION}\n", load.describe());
    let peer = table(options, "`SKIP LOCKED` table", load).must_lead_by(1.3, 2.0);
    compare(options, COLUMNS, vec![anteroom(options, "Anteroom", load, false), peer]).await
}
