//! Jobs on a Redis stream with one consumer group.

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::{Client, Load};
use crate::compare::Side;
use crate::ledger::{Ledger, PAYLOAD_BYTES};
use crate::net::{Wire, resp};
use crate::options::{Options, Program};
use crate::servers::{Peer, redis};

pub const STREAM: &str = "jobs";
pub const GROUP: &str = "workers";

pub type Settings = &'static [(&'static str, &'static str)];

const IO_THREADS: Settings = &[("io-threads", "2")];
const LARGE_NODES: Settings = &[("stream-node-max-bytes", "32768")];

/// The first has been the fastest, or level with it.
pub const SET_UPS: &[(&str, Settings)] = &[
    ("Redis Streams", &[]),
    ("Redis Streams, 2 I/O threads", IO_THREADS),
    ("Redis Streams, large nodes", LARGE_NODES),
];

/// One for each set-up, all to be led by `floor` and `goal`.
pub fn sides(options: &Options, load: Load, floor: f64, goal: f64) -> impl Iterator<Item = Side<'_>> {
    SET_UPS.iter().map(move |&(name, settings)| {
        let side = Side::new(Program::Redis, name, async move || {
            let server = start(options, settings).await?;
            load.measure(&server.process, async |number| Consumer::connect(&server, number).await).await
        });
        let calls = "a batch is pipelined `XADD`s, and one `XACK` is pipelined with `XREADGROUP`; nothing is trimmed";
        let side = side.set_up(move || Ok(format!("{}; {calls}", redis::describe(settings)?)));
        // Each of the others draws level at one kind of load, and so must run there.
        let may_win = if load.batch == 1 { IO_THREADS } else { LARGE_NODES };
        side.spare_if(!settings.is_empty() && settings != may_win).must_lead_by(floor, goal)
    })
}

/// A server that has the stream and its group.
pub async fn start(options: &Options, settings: Settings) -> Result<Peer> {
    let server = redis::start(options, settings).await?;
    let create = ["XGROUP", "CREATE", STREAM, GROUP, "0", "MKSTREAM"];
    resp::call(&mut Wire::connect(server.address).await?, &create).await.map(|()| server)
}

pub struct Consumer {
    wire: Wire,
    /// `XADD` up to the payload's bytes.
    add: Vec<u8>,
    /// `XREADGROUP` for the count last asked for.
    read: (usize, Vec<u8>),
    /// `XACK` up to the ids, for the number last held.
    acknowledge: (usize, Vec<u8>),
    name: String,
    held: usize,
    held_ids: Vec<u8>,
}

impl Consumer {
    pub async fn connect(server: &Peer, number: usize) -> Result<Self> {
        let mut add = resp::command(&["XADD", STREAM, "*", "p"], 1);
        add.extend(format!("${PAYLOAD_BYTES}\r\n").bytes());
        Ok(Self {
            wire: Wire::connect(server.address).await?,
            add,
            read: Default::default(),
            acknowledge: Default::default(),
            name: format!("worker-{number}"),
            held: 0,
            held_ids: Vec::new(),
        })
    }
}

impl Client for Consumer {
    async fn put(&mut self, count: usize, ledger: &Ledger) -> Result<()> {
        let now = Timestamp::now();
        for _ in 0..count {
            self.wire.out.extend_from_slice(&self.add);
            ledger.issue(now, &mut self.wire.out);
            self.wire.out.extend_from_slice(b"\r\n");
        }
        self.wire.flush().await?;
        for _ in 0..count {
            resp::string(&mut self.wire).await?;
        }
        Ok(())
    }

    async fn exchange(&mut self, max: usize, ledger: &Ledger) -> Result<usize> {
        let wire = &mut self.wire;
        let held = std::mem::take(&mut self.held);
        if held > 0 {
            if self.acknowledge.0 != held {
                self.acknowledge = (held, resp::command(&["XACK", STREAM, GROUP], held));
            }
            wire.out.extend_from_slice(&self.acknowledge.1);
            wire.out.append(&mut self.held_ids);
        }
        if self.read.0 != max {
            let words = ["XREADGROUP", "GROUP", GROUP, &self.name, "COUNT", &max.to_string(), "STREAMS", STREAM, ">"];
            self.read = (max, resp::command(&words, 0));
        }
        wire.out.extend_from_slice(&self.read.1);
        wire.flush().await?;

        ensure!(held == 0 || resp::integer(wire).await? == held, "Redis did not acknowledge every job");
        // The answer is [[stream, [[id, [field, payload]], ...]]], or null.
        if resp::array(wire).await? == 0 {
            return Ok(0);
        }
        let now = Timestamp::now();
        resp::array(wire).await?;
        resp::string(wire).await?;
        self.held = resp::array(wire).await?;
        for _ in 0..self.held {
            resp::array(wire).await?;
            resp::write_word(resp::string(wire).await?, &mut self.held_ids);
            resp::array(wire).await?;
            resp::string(wire).await?;
            ledger.receive(resp::string(wire).await?, now)?;
        }
        Ok(self.held)
    }
}
