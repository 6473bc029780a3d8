//! Jobs in beanstalkd's default tube. It has no batches.

use std::io::Write;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;

use super::{Client, Load};
use crate::compare::Side;
use crate::ledger::{Ledger, PAYLOAD_BYTES};
use crate::net::Wire;
use crate::options::{Options, Program};
use crate::servers::beanstalkd;

pub fn side(options: &Options, load: Load) -> Side<'_> {
    assert_eq!(load.batch, 1);
    Side::new(Program::Beanstalkd, "beanstalkd", async move || {
        let server = beanstalkd::start(options).await?;
        let connect = async |_| Ok(Worker { wire: Wire::connect(server.address).await?, held: None });
        load.measure(&server.process, connect).await
    })
    .set_up(|| Ok(format!("{}; `delete` is pipelined with `reserve-with-timeout`", beanstalkd::describe()?)))
}

struct Worker {
    wire: Wire,
    held: Option<u64>,
}

impl Worker {
    async fn expect(&mut self, word: &[u8]) -> Result<()> {
        let line = self.wire.line().await?;
        ensure!(line.starts_with(word), "beanstalkd answered {}", line.escape_ascii());
        Ok(())
    }
}

impl Client for Worker {
    async fn put(&mut self, _count: usize, ledger: &Ledger) -> Result<()> {
        write!(self.wire.out, "put 0 0 900 {PAYLOAD_BYTES}\r\n")?;
        ledger.issue(Timestamp::now(), &mut self.wire.out);
        self.wire.out.extend_from_slice(b"\r\n");
        self.wire.flush().await?;
        self.expect(b"INSERTED").await
    }

    async fn exchange(&mut self, _max: usize, ledger: &Ledger) -> Result<usize> {
        if let Some(id) = self.held {
            write!(self.wire.out, "delete {id}\r\n")?;
        }
        self.wire.out.extend_from_slice(b"reserve-with-timeout 0\r\n");
        self.wire.flush().await?;
        if self.held.take().is_some() {
            self.expect(b"DELETED").await?;
        }
        let line = str::from_utf8(self.wire.line().await?)?;
        if line == "TIMED_OUT" {
            return Ok(0);
        }
        let Some((id, length)) = line.strip_prefix("RESERVED ").and_then(|rest| rest.split_once(' ')) else {
            bail!("beanstalkd answered {line}")
        };
        let length = length.parse()?;
        self.held = Some(id.parse()?);
        ledger.receive(self.wire.block(length).await?, Timestamp::now())?;
        Ok(1)
    }
}
