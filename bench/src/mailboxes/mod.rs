//! Drivers for servers that bring commands to waiting readers, and the one loop that they all run.

pub mod anteroom;
pub mod nchan;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use futures_util::future::try_join_all;
use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use crate::ledger::Ledger;
use crate::net::{Endpoint, Stream};
use crate::process::{Meter, Process};
use crate::sample::Sample;

pub const READERS: usize = 1000;

#[derive(Clone, Copy)]
pub enum Transport {
    Poll,
    Events,
    WebSocket,
}

/// A running server. Mailboxes are numbered.
pub trait Service {
    fn process(&self) -> &Process;

    /// Connects and asks for messages, without waiting for any.
    async fn reader(&self, mailbox: usize, transport: Transport) -> Result<impl Reader>;

    async fn sender(&self) -> Result<impl Sender>;

    /// Checks that nothing is left unacknowledged.
    async fn settle(&self) -> Result<()> {
        Ok(())
    }
}

pub trait Reader {
    /// Gives the next payload to `take`, then acknowledges it and asks for more.
    async fn receive(&mut self, take: impl FnMut(&[u8]) -> Result<()>) -> Result<()>;
}

pub trait Sender {
    /// Sends one new payload to each mailbox, in this order and in one round trip.
    async fn send(&mut self, mailboxes: &[usize], ledger: &Ledger) -> Result<()>;
}

async fn websocket(to: impl Into<Endpoint>, target: &str) -> Result<WebSocketStream<Stream>> {
    let stream = to.into().dial().await?;
    let config = WebSocketConfig::default().read_buffer_size(4096);
    Ok(tokio_tungstenite::client_async_with_config(format!("ws://localhost{target}"), stream, Some(config)).await?.0)
}

/// Senders that each give the next idle readers a command, over and over.
#[derive(Clone, Copy)]
pub struct Load {
    pub transport: Transport,
    pub senders: usize,
    pub batch: usize,
    pub length: Duration,
}

/// A reader has at most one command under way, so no side gains by bringing several in one answer.
struct Turns {
    idle: RefCell<VecDeque<usize>>,
    idle_count: Semaphore,
    /// By mailbox: the number of the payload that is due there.
    expected: Vec<Cell<usize>>,
    ledger: Ledger,
}

impl Load {
    pub async fn measure(self, service: &impl Service) -> Result<Sample> {
        let mut readers = try_join_all((0..READERS).map(|mailbox| service.reader(mailbox, self.transport))).await?;
        let mut senders = try_join_all((0..self.senders).map(|_| service.sender())).await?;
        let turns = Turns {
            idle: RefCell::new((0..READERS).collect()),
            idle_count: Semaphore::new(READERS),
            expected: vec![Cell::new(usize::MAX); READERS],
            ledger: Ledger::default(),
        };
        let reading = try_join_all(readers.iter_mut().enumerate().map(|(mailbox, reader)| turns.read(mailbox, reader)));
        let sending = async {
            self.cycle(&mut senders, &turns, (self.length / 3).min(Duration::from_secs(1))).await?;
            let (warm_up, meter) = (turns.ledger.issued(), Meter::start(service.process())?);
            self.cycle(&mut senders, &turns, self.length).await?;
            let sample = meter.finish(turns.ledger.issued() - warm_up)?;
            service.settle().await.map(|()| (warm_up, sample))
        };
        let (warm_up, sample) = tokio::select! {
            measured = sending => measured?,
            ended = reading => bail!("a reader stopped: {:#}", ended.expect_err("readers go on for ever")),
        };
        Ok(sample.with_latencies(turns.ledger.close()?.split_off(warm_up)))
    }

    /// Sends for `length`, and returns when everything has arrived.
    async fn cycle(self, senders: &mut [impl Sender], turns: &Turns, length: Duration) -> Result<()> {
        let end = Instant::now() + length;
        let sending = senders.iter_mut().map(async |sender| {
            while Instant::now() < end {
                turns.idle_count.acquire_many(self.batch as u32).await?.forget();
                let mailboxes: Vec<_> = turns.idle.borrow_mut().drain(..self.batch).collect();
                for (mailbox, number) in mailboxes.iter().zip(turns.ledger.issued()..) {
                    turns.expected[*mailbox].set(number);
                }
                sender.send(&mailboxes, &turns.ledger).await?;
            }
            anyhow::Ok(())
        });
        try_join_all(sending).await?;
        let all_idle = tokio::time::timeout(Duration::from_secs(20), turns.idle_count.acquire_many(READERS as u32));
        ensure!(all_idle.await.is_ok(), "{} commands never arrived", turns.ledger.outstanding());
        Ok(())
    }
}

impl Turns {
    async fn read(&self, mailbox: usize, reader: &mut impl Reader) -> Result<()> {
        loop {
            let take = |payload: &[u8]| {
                ensure!(self.ledger.recognise(payload)? == self.expected[mailbox].get(), "a command went astray");
                self.ledger.receive(payload, Timestamp::now())?;
                self.idle.borrow_mut().push_back(mailbox);
                self.idle_count.add_permits(1);
                Ok(())
            };
            reader.receive(take).await?;
        }
    }
}
