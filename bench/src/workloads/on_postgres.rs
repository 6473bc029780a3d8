use anyhow::Result;

use crate::compare::{Side, race};
use crate::jobs::Load;
use crate::jobs::postgres::{COLUMNS, anteroom, table};
use crate::options::Options;
use crate::servers::postgres::DESCRIPTION;

const TABLE: &str = "`SKIP LOCKED` table";

pub async fn one_by_one(options: &Options) -> Result<()> {
    let load = Load { connections: 64, batch: 1, length: options.round_length() };
    println!("{} {DESCRIPTION}\n", load.describe());
    // Many connections pass over each other's locked rows, so a table may do better with few.
    let tables = [
        (TABLE, 64, false),
        ("`SKIP LOCKED` table, 16 connections", 16, false),
        ("`SKIP LOCKED` table, 8 connections", 8, true),
    ];
    let sides = sides(options, load, tables, 2.0, 3.0);
    race(options, "Whole jobs one by one on PostgreSQL", COLUMNS, sides).await
}

pub async fn batches(options: &Options) -> Result<()> {
    let load = super::batches::load(options);
    println!("{} {DESCRIPTION}\n", load.describe());
    let tables = [
        (TABLE, 8, false),
        ("`SKIP LOCKED` table, 4 connections", 4, true),
        ("`SKIP LOCKED` table, 2 connections", 2, true),
    ];
    race(options, "Whole jobs in batches on PostgreSQL", COLUMNS, sides(options, load, tables, 1.3, 2.0)).await
}

/// Each table has a name, a number of connections, and whether it is spare.
fn sides<'a>(
    options: &'a Options,
    load: Load,
    tables: [(&'static str, usize, bool); 3],
    floor: f64,
    goal: f64,
) -> Vec<Side<'a>> {
    let tables = tables.map(|(name, connections, is_spare)| {
        table(options, name, Load { connections, ..load }).spare_if(is_spare).must_lead_by(floor, goal)
    });
    [anteroom(options, "Anteroom", load, false)].into_iter().chain(tables).collect()
}
