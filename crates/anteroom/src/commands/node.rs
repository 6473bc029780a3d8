//! `anteroom node`

use anteroom_api::nodes::ListNodes;
use anyhow::Result;

use crate::context::{Context, Limit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the nodes, with how many namespaces each owns
    #[command(visible_alias = "ls")]
    List(Limit),
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        let Self::List(limit) = self;
        let columns = &["id", "address", "state", "namespaces", "version", "started_at"];
        cx.list(limit, columns, |query| ListNodes { query }).await
    }
}
