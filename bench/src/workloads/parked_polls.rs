use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use jiff::Timestamp;

use crate::compare::{Side, race};
use crate::ledger::Ledger;
use crate::mailboxes::{Reader, Sender, Service, Transport, anteroom, nchan};
use crate::options::{Options, Program};
use crate::sample::{Figure, PEAK_MEMORY, Sample};
use crate::servers;
use crate::units::{Unit, count};

const EACH: Figure = Figure::new("Memory per poll", Unit::Bytes);
const SLOW_GROUP: usize = 100;
const SLOW_PAUSE: Duration = Duration::from_millis(10);
const SETTLE: Duration = Duration::from_millis(500);
const SENDERS: usize = 64;

pub async fn run(options: &Options) -> Result<()> {
    let polls = options.sized(15_000);
    println!(
        "{} long polls, each of its own mailbox. The figure is the growth of resident memory, {SETTLE:?} after the \
         last has arrived; the kernel's share is not in it. Each poll is then checked to get a message.\n",
        count(polls)
    );
    for (arrival, group) in
        [(format!("{SLOW_GROUP} at a time, {SLOW_PAUSE:?} apart"), SLOW_GROUP), ("all at once".into(), polls)]
    {
        println!("Arriving {arrival}:\n");
        let us = Side::new(Program::Anteroom, "Anteroom", async || {
            round(&anteroom::Mailboxes::start(options).await?, polls, group).await
        });
        let them = Side::new(Program::Nchan, "Nchan", async || {
            round(&nchan::Channels::start(options, 1).await?, polls, group).await
        });
        let sides =
            vec![us.set_up(anteroom::describe), them.set_up(|| servers::nchan::describe(1)).must_lead_by(0.5, 4.0)];
        race(
            options,
            &format!("Memory per parked poll, arriving {}", if group == polls { "at once" } else { "slowly" }),
            &[EACH, PEAK_MEMORY],
            sides,
        )
        .await?;
    }
    Ok(())
}

async fn round(service: &impl Service, polls: usize, group: usize) -> Result<Sample> {
    let process = service.process();
    tokio::time::sleep(SETTLE).await;
    let (before, files) = (process.usage()?, process.open_files()?);
    let mut readers = Vec::new();
    while readers.len() < polls {
        let mailboxes = readers.len()..polls.min(readers.len() + group);
        readers.extend(try_join_all(mailboxes.map(|mailbox| service.reader(mailbox, Transport::Poll))).await?);
        tokio::time::sleep(SLOW_PAUSE).await;
    }
    let start = Instant::now();
    while process.open_files()? < files + polls {
        ensure!(start.elapsed() < Duration::from_secs(30), "the server did not accept every poll");
        tokio::time::sleep(SLOW_PAUSE).await;
    }
    tokio::time::sleep(SETTLE).await;
    let after = process.usage()?;

    let ledger = Ledger::default();
    let sending = (0..SENDERS).map(async |first| {
        let mut sender = service.sender().await?;
        for mailbox in (first..polls).step_by(SENDERS) {
            sender.send(&[mailbox], &ledger).await?;
        }
        anyhow::Ok(())
    });
    try_join_all(sending).await?;
    for reader in &mut readers {
        reader.receive(|payload| ledger.receive(payload, Timestamp::now())).await?;
    }
    ledger.close()?;
    let each = (after.resident - before.resident) / polls as f64;
    Ok(Sample::default().with(EACH, each).with(PEAK_MEMORY, after.peak_resident))
}
