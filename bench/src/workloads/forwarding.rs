use anyhow::Result;

use crate::compare::{alone, compare};
use crate::jobs::Load;
use crate::jobs::postgres::{COLUMNS, anteroom};
use crate::net::http::Request;
use crate::options::Options;
use crate::sample::{Figure, Sample};
use crate::servers::postgres::{DESCRIPTION, Database};
use crate::units::{Unit, count};

const AT_OWNER: Figure = Figure::new("Memory each, at the owner", Unit::Bytes);
const AT_RELAY: Figure = Figure::new("Memory each, at the node that forwards", Unit::Bytes);

pub async fn run(options: &Options) -> Result<()> {
    println!("{DESCRIPTION}\n");
    for (connections, batch) in [(1, 1), (64, 1), (8, 100)] {
        let load = Load { connections, batch, length: options.round_length() };
        println!("{}\n", load.describe());
        let sides = vec![anteroom(options, "At the owner", load, false), anteroom(options, "Forwarded", load, true)];
        compare(options, COLUMNS, sides).await?;
    }
    let polls = options.sized(5000);
    println!("{} long polls, each on a mailbox of its own, wait through a node that is not the owner.\n", count(polls));
    alone(options, "Forwarded polls", &[], async || park(options, polls).await).await
}

async fn park(options: &Options, polls: usize) -> Result<Sample> {
    let database = Database::start(options)?;
    let mut owner = database.node(options).await?;
    let token = owner.issue_token(&["mailboxes/*:manage"]).await?;
    let relay = database.node(options).await?;
    let before = [owner.process.usage()?, relay.process.usage()?];
    let mut readers = Vec::new();
    for number in 0..polls {
        let poll = Request::new(&format!("GET /v1/mailboxes/m{number}/messages?ack=&wait=120s"), Some(&token));
        readers.push_mut(relay.connect().await?).ask(&poll, b"").await?;
        if number % 100 == 99 || number == polls - 1 {
            let (check, address) = (Request::new(&format!("GET /v1/mailboxes/m{number}"), Some(&token)), owner.address);
            let has_arrived = async || {
                let mailbox = crate::net::http::Connection::open(address).await?.json(&check, b"", 200).await?;
                anyhow::ensure!(mailbox["online"] == true, "the poll has not arrived");
                Ok(())
            };
            owner.process.wait_until(has_arrived).await?;
        }
    }
    Ok(Sample::default()
        .with(AT_OWNER, (owner.process.usage()?.resident - before[0].resident) / polls as f64)
        .with(AT_RELAY, (relay.process.usage()?.resident - before[1].resident) / polls as f64))
}
