//! `anteroom namespace`

use anteroom_api::{
    Name,
    namespaces::{DeleteNamespace, GetNamespace, ListNamespaces, SetNamespace},
};
use anyhow::Result;

use crate::context::{Confirm, Context, Limit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a namespace, unless it exists
    Create { name: Name },
    /// List namespaces
    #[command(visible_alias = "ls")]
    List(Limit),
    /// Show a namespace
    #[command(visible_aliases = ["show", "view"])]
    Get { name: Name },
    /// Delete a namespace with everything in it, its tokens too
    #[command(visible_alias = "rm")]
    Delete {
        name: Name,
        #[command(flatten)]
        confirm: Confirm,
    },
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::Create { name } => {
                cx.change(SetNamespace { name }, |made| format!("Namespace {} is ready", made.name)).await
            }
            Self::List(limit) => cx.list(limit, &["name", "records", "owner"], |query| ListNamespaces { query }).await,
            Self::Get { name } => cx.show(GetNamespace { name }).await,
            Self::Delete { name, confirm } => {
                confirm.ask(&format!("Delete namespace {name} with everything in it?"))?;
                cx.change(DeleteNamespace { name }, |gone| format!("Deleted namespace {}", gone.name)).await
            }
        }
    }
}
