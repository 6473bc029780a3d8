//! `anteroom token`

use anteroom_api::{
    Batch, Duration, Id, Tag,
    operator::{ADMIN_TOKEN_PATH, AdminTokenReplaced},
    tokens::{GetToken, Grant, IssueToken, ListTokens, NewToken, Revocation, RevokeToken, SetToken, TokenChanges},
};
use anteroom_client::{Method, RawRequest};
use anyhow::Result;

use crate::context::{Context, Limit, only};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Issue a token and print its secret, which is shown only now
    #[command(visible_alias = "issue")]
    Create {
        #[command(flatten)]
        grants: Grants,
        /// Who owns what the token puts, sends and joins [default: the token's id]
        #[arg(long)]
        user: Option<Tag>,
        /// How long it lives [default: as long as the token that makes it]
        #[arg(long, value_name = "DURATION")]
        expires_in: Option<Duration>,
    },
    /// List tokens, without their secrets
    #[command(visible_alias = "ls")]
    List(Limit),
    /// Show a token, without its secret
    #[command(visible_aliases = ["show", "view"])]
    Get { id: Id },
    /// Replace a token's grants
    Set {
        id: Id,
        #[command(flatten)]
        grants: Grants,
    },
    /// Revoke a token, with those that it issued
    Revoke {
        id: Id,
        /// Let the tokens that it issued live on
        #[arg(long)]
        keep_issued: bool,
    },
    /// Have the server write a new admin token to its data folder, and end the old one
    ReplaceAdmin,
}

#[derive(clap::Args)]
pub struct Grants {
    /// A right, such as queues/emails:put, 'mailboxes/home-*:read', tokens:issue, metrics or admin; repeat it for several
    #[arg(long = "grant", short, required_unless_present = "no_grants", value_name = "GRANT")]
    grants: Vec<Grant>,
    /// No rights at all, until `token set` gives some
    #[arg(long, conflicts_with = "grants")]
    no_grants: bool,
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::Create { grants: Grants { grants, .. }, user, expires_in } => {
                let body = Batch::one(NewToken { user, grants: Some(grants), expires_in });
                let token = only(cx.client.call(IssueToken { body }).await?)?;
                cx.out.outcome(&token, token.token.as_deref().unwrap_or_default())?;
                cx.out.hint(format!("This is the secret of token {}. It is not shown again.", token.id));
                Ok(())
            }
            Self::List(limit) => {
                cx.list(limit, &["id", "user", "grants", "expires_at"], |query| ListTokens { query }).await
            }
            Self::Get { id } => cx.show(GetToken { id }).await,
            Self::Set { id, grants: Grants { grants, .. } } => {
                cx.show(SetToken { id, body: TokenChanges { grants } }).await
            }
            Self::Revoke { id, keep_issued } => {
                let query = Revocation { keep_issued: Some(keep_issued) };
                cx.change(RevokeToken { id, query }, |_| format!("Revoked token {id}")).await
            }
            Self::ReplaceAdmin => {
                let request =
                    RawRequest { method: Method::POST, target: ADMIN_TOKEN_PATH.into(), ..Default::default() };
                let answer: AdminTokenReplaced = serde_json::from_slice(&cx.client.raw(request).await?)?;
                cx.out.outcome(&answer, format!("The old admin token has ended. The new one is in {}", answer.file))
            }
        }
    }
}
