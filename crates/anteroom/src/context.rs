//! What the commands that talk to a server share: the client, the output, and the ways to show, list and confirm.

use std::io::{self, IsTerminal};

use anteroom_api::{Batch, Call, MAX_BATCH, Page, Paging};
use anteroom_client::Client;
use anyhow::{Context as _, Result};
use serde::Serialize;

use crate::{
    connection::Connection,
    exit::Exit,
    output::{self, Listing, Output},
};

/// What every command works with.
pub struct Context<'a> {
    pub client: Client,
    pub out: Output,
    pub connection: &'a Connection,
}

impl Context<'_> {
    /// A client that waits out a restart, for use after the first answer.
    pub fn patient(&self) -> Client {
        self.connection.patient(&self.client)
    }

    /// Makes a call and shows its answer in full.
    pub async fn show<C: Call>(&self, call: C) -> Result<()> {
        self.out.object(&self.client.call(call).await?)
    }

    /// Makes a call and says in one line what it did.
    pub async fn change<C: Call>(&self, call: C, brief: impl FnOnce(&C::Answer) -> String) -> Result<()> {
        let answer = self.client.call(call).await?;
        self.out.outcome(&answer, brief(&answer))
    }

    /// Shows the pages that `call` asks for.
    pub async fn list<T: Serialize, C: Call<Answer = Page<T>>>(
        &self,
        Limit { limit, all }: Limit,
        columns: &'static [&'static str],
        call: impl Fn(Paging) -> C,
    ) -> Result<()> {
        let mut listing = Listing::new(self.out, columns);
        let wanted = if all { u64::MAX } else { limit };
        let has_more = self.each_page(wanted, call, |items| listing.add(&items)).await?;
        listing.finish()?;
        if has_more {
            output::say(&format!("Stopped at {limit}; there may be more. Use --all or --limit."));
        }
        Ok(())
    }

    /// Gives `take` up to `wanted` items, a page at a time. Says whether there may be more.
    pub async fn each_page<T, C: Call<Answer = Page<T>>>(
        &self,
        mut wanted: u64,
        call: impl Fn(Paging) -> C,
        mut take: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<bool> {
        let mut cursor = None;
        loop {
            let page =
                self.client.call(call(Paging { cursor, limit: Some(wanted.min(MAX_BATCH as u64) as u32) })).await?;
            wanted = wanted.saturating_sub(page.items.len() as u64);
            take(page.items)?;
            cursor = page.next;
            if cursor.is_none() || wanted == 0 {
                return Ok(cursor.is_some());
            }
        }
    }
}

/// The answer to a batch of one.
pub fn only<T>(mut answer: Batch<T>) -> Result<T> {
    answer.items.pop().context("the server's answer is an empty list")
}

#[derive(Clone, Copy, clap::Args)]
pub struct Limit {
    /// List at most this many
    #[arg(long, short = 'L', default_value_t = 100, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    limit: u64,
    /// List all
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Confirm {
    /// Do not ask first. Only a terminal is ever asked
    #[arg(long, short)]
    yes: bool,
}

impl Confirm {
    pub fn ask(self, question: &str) -> Result<()> {
        if self.yes || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return Ok(());
        }
        output::say(&format!("{question} [y/N]"));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Exit::Failure.because("nothing was changed")),
        }
    }
}
