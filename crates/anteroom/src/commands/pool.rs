//! `anteroom pool`

use anteroom_api::{
    Duration, Json, Name, Patch,
    pools::{DeletePool, GetPool, ListPools, PoolChanges, ResourceChanges, SetPool, SetResource},
};
use anyhow::Result;

use super::{Confirm, Context, Limit};
use crate::values::{self, setting};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List pools, with their counts
    #[command(visible_alias = "ls")]
    List(Limit),
    /// Show a pool's counts, settings and resources
    #[command(visible_alias = "view")]
    Get { pool: Name },
    /// Make a pool or change it. The value `default` resets a setting
    Set {
        pool: Name,
        /// One resource; repeat it to name them all. Those not named are removed once they are free
        #[arg(long = "resource", value_name = "NAME")]
        resources: Vec<Name>,
        /// How long a client may be silent before it loses its hold or is passed over
        #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
        alive_timeout: Option<Patch<Duration>>,
        /// How long a waiter that is passed over keeps its place
        #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
        keep_place: Option<Patch<Duration>>,
        /// The longest line
        #[arg(long, value_name = "N", value_parser = setting::<u32>)]
        max_waiting: Option<Patch<u32>>,
        /// How long ended tickets are kept
        #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
        keep_history: Option<Patch<Duration>>,
    },
    /// Add one resource to a pool, or change it
    Resource {
        pool: Name,
        name: Name,
        /// JSON for the holder, as the resource's `data`
        #[arg(long, value_name = "JSON", value_parser = |text: &str| values::setting_with(text, values::json))]
        holder_data: Option<Patch<Json>>,
        /// Where the holder uses the resource
        #[arg(long, value_name = "URL", value_parser = setting::<String>)]
        link: Option<Patch<String>>,
        /// Whether it is given out
        #[arg(long, value_name = "true|false")]
        enabled: Option<bool>,
    },
    /// Delete a pool with its tickets and history
    #[command(visible_alias = "rm")]
    Delete {
        pool: Name,
        #[command(flatten)]
        confirm: Confirm,
    },
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::List(limit) => {
                let columns = &["name", "counts/free", "counts/taken", "counts/waiting"];
                cx.list(limit, columns, |query| ListPools { query }).await
            }
            Self::Get { pool } => cx.show(GetPool { pool }).await,
            Self::Set { pool, resources, alive_timeout, keep_place, max_waiting, keep_history } => {
                let named = |name| ResourceChanges { name: Some(name), ..ResourceChanges::default() };
                let body = PoolChanges {
                    resources: (!resources.is_empty()).then(|| resources.into_iter().map(named).collect()).into(),
                    alive_timeout: alive_timeout.unwrap_or_default(),
                    keep_place: keep_place.unwrap_or_default(),
                    max_waiting: max_waiting.unwrap_or_default(),
                    keep_history: keep_history.unwrap_or_default(),
                };
                cx.show(SetPool { pool, body }).await
            }
            Self::Resource { pool, name, holder_data, link, enabled } => {
                let (data, link) = (holder_data.unwrap_or_default(), link.unwrap_or_default());
                let body = ResourceChanges { name: None, data, link, enabled: enabled.into() };
                cx.show(SetResource { pool, name, body }).await
            }
            Self::Delete { pool, confirm } => {
                confirm.ask(&format!("Delete pool {pool} with its tickets and history?"))?;
                cx.change(DeletePool { pool }, |pool| format!("Deleted pool {}", pool.name)).await
            }
        }
    }
}
