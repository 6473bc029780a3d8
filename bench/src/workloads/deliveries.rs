use anyhow::Result;

use crate::compare::{Side, race};
use crate::jobs::COLUMNS;
use crate::mailboxes::{Load, READERS, Transport, anteroom, nchan};
use crate::options::{Options, Program};
use crate::servers;
use crate::units::count;

const SENDERS: usize = 64;

/// `batch` is the most commands in one of Anteroom's sends. Nchan has no batches.
pub async fn run(options: &Options, transport: Transport, batch: usize) -> Result<()> {
    let theirs = Load { transport, senders: SENDERS, batch: 1, length: options.round_length() };
    let ours = Load { senders: SENDERS.min(READERS / batch), batch, ..theirs };
    let (readers, target) = match transport {
        Transport::Poll => ("long polls", Some((0.7, if batch == 1 { 1.0 } else { 2.0 }))),
        Transport::Events => ("event streams", None),
        Transport::WebSocket => ("WebSockets", None),
    };
    print!(
        "{SENDERS} senders give commands to {} {readers}, for {:?} after a warm-up. A reader has one command \
         under way at a time. p50 and p99 run from sending to arrival. Every payload is checked to arrive once, \
         unchanged, at its own reader.",
        count(READERS),
        theirs.length
    );
    if batch > 1 {
        print!(" Anteroom has {} senders instead, with {batch} commands to a request.", ours.senders);
    }
    println!("\n");
    let us = Side::new(Program::Anteroom, "Anteroom", async || {
        ours.measure(&anteroom::Mailboxes::start(options).await?).await
    });
    let them = [("Nchan", 1), ("Nchan, 2 workers", 2)].map(|(name, workers)| {
        let round = async move || theirs.measure(&nchan::Channels::start(options, workers).await?).await;
        let side = Side::new(Program::Nchan, name, round).set_up(move || servers::nchan::describe(workers));
        match target {
            Some((floor, goal)) => side.must_lead_by(floor, goal),
            None => side,
        }
        .spare_if(workers > 1)
    });
    let work = format!("Commands to {readers}{}", if batch > 1 { ", ours sent in batches" } else { "" });
    race(options, &work, COLUMNS, [us.set_up(anteroom::describe)].into_iter().chain(them).collect()).await
}
