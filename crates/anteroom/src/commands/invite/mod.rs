//! `anteroom pool invite`: a personal link to the waiting page for each person of a roster.

mod roster;

use std::{io, path::PathBuf};

use anteroom_api::{
    Batch, Duration, Id, MAX_BATCH, Name, Pattern, Tag,
    pools::GetPool,
    spreadsheet,
    tokens::{Action, GetCaller, Grant, IssueToken, NewToken, Noun, Revocation, RevokeToken},
};
use anteroom_client::is_loopback;
use anyhow::{Context as _, Result};
use encoding_rs::Encoding;
use roster::{Columns, Person};
use serde::Serialize;
use url::Url;

use crate::{context::Context, exit::Exit, output::say, values};

/// Links lie in inboxes long after their course has ended.
const LINK_LIFE: Duration = Duration::days(365);

#[derive(clap::Args)]
#[command(
    after_help = r#"The roster is CSV as a spreadsheet saves it. Its header needs a column such as `Student ID`, `User`,
`Email` or `学号`, and may have one such as `Name` or `姓名`. The output is CSV for a mail merge.

Example:
  anteroom pool invite lab class.csv --public-url https://lab.example.edu > links.csv"#
)]
pub struct Invite {
    pool: Name,
    /// A CSV file, or - for standard input
    roster: PathBuf,
    /// The address at which people reach the server [default: the one that this command uses]
    #[arg(long, value_name = "URL", value_parser = values::public_url)]
    public_url: Option<String>,
    /// How long the links work [default: 365d, or less if the token that makes them ends sooner]
    #[arg(long, value_name = "DURATION")]
    expires_in: Option<Duration>,
    #[command(flatten)]
    columns: Columns,
    /// The file's encoding, such as gbk or windows-1252 [default: UTF-8, or as its byte order mark says]
    #[arg(long, value_name = "NAME", value_parser = |name: &str| Encoding::for_label(name.as_bytes()).ok_or("no such encoding"))]
    encoding: Option<&'static Encoding>,
    /// Show who would be invited, and make no tokens
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Invitation<'a> {
    user: &'a Tag,
    name: &'a str,
    email: &'a str,
    link: Option<Url>,
    /// For revoking the link.
    token_id: Option<Id>,
}

impl Invite {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        let file = self.roster.display();
        let people =
            self.read().map_err(|why| Exit::Invalid.because(format!("{file}: {why}\nNo tokens were made.")))?;
        if !cx.client.call(GetPool { pool: self.pool.clone() }).await?.attended {
            say("warning: the pool is not attended, so nobody gets an offer or is asked \"still there?\". \
                 For people, use `anteroom pool set` with --attended");
        }
        let mut page = Url::parse(self.public_url.as_deref().unwrap_or(cx.client.url()))?;
        page.path_segments_mut().expect("it is an HTTP URL").pop_if_empty().extend(["wait", &self.pool]);

        let mut invitations: Vec<_> = people
            .iter()
            .map(|Person { user, name, email }| Invitation { user, name, email, link: None, token_id: None })
            .collect();
        if self.dry_run {
            return show(cx, &invitations);
        }
        if let Err(error) = self.issue(cx, &page, &mut invitations).await.and_then(|()| show(cx, &invitations)) {
            return Err(take_back(cx, &invitations, error).await);
        }
        if self.public_url.is_none() && is_loopback(page.as_str()) {
            say("These links work on this machine alone. For other machines, give --public-url.");
        }
        Ok(())
    }

    fn read(&self) -> Result<Vec<Person>, String> {
        let text = values::open_encoded(&self.roster, self.encoding).and_then(io::read_to_string);
        let text = text.map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => "it is not UTF-8 text. Save it as \"CSV UTF-8\", or name its encoding, \
                such as --encoding gbk or --encoding windows-1252"
                .to_owned(),
            _ => error.to_string(),
        })?;
        roster::read(&text, &self.columns)
    }

    /// `None` leaves it to the server, which gives a link what is left of its issuer's life.
    async fn lifetime(&self, cx: &Context<'_>) -> Result<Option<Duration>> {
        let issuer = cx.client.call(GetCaller {}).await?;
        let has_time = issuer.expires_at.is_none_or(|end| end > issuer.as_of + LINK_LIFE + Duration::hours(1));
        Ok(self.expires_in.or(has_time.then_some(LINK_LIFE)))
    }

    async fn issue(&self, cx: &Context<'_>, page: &Url, invitations: &mut [Invitation<'_>]) -> Result<()> {
        let grant = Grant::On { noun: Noun::Pools, names: Pattern::Exact(self.pool.clone()), action: Action::Join };
        let expires_in = self.lifetime(cx).await?;
        for invitations in invitations.chunks_mut(MAX_BATCH) {
            let new = |invitation: &Invitation<'_>| NewToken {
                user: Some(invitation.user.clone()),
                grants: Some(vec![grant.clone()]),
                expires_in,
            };
            let tokens =
                cx.client.call(IssueToken { body: Batch::many(invitations.iter().map(new).collect()) }).await?;
            for (invitation, token) in invitations.iter_mut().zip(tokens.items) {
                let secret = token.token.context("the server's answer has no token")?;
                invitation.token_id = Some(token.id);
                invitation.link.insert(page.clone()).set_fragment(Some(&format!("token={secret}")));
            }
        }
        Ok(())
    }
}

fn show(cx: &Context<'_>, invitations: &[Invitation<'_>]) -> Result<()> {
    if cx.out.json {
        return cx.out.json_value(&invitations);
    }
    let mut table = csv::Writer::from_writer(spreadsheet::BYTE_ORDER_MARK.as_bytes().to_vec());
    table.write_record(["user", "name", "email", "link", "token_id"])?;
    for Invitation { user, name, email, link, token_id } in invitations {
        table.serialize(([&***user, name, email].map(spreadsheet::text), link, token_id))?;
    }
    cx.out.answer(&table.into_inner()?)
}

/// Revokes the tokens of a run that failed halfway, since nobody has seen their links.
async fn take_back(cx: &Context<'_>, invitations: &[Invitation<'_>], cause: anyhow::Error) -> anyhow::Error {
    for id in invitations.iter().filter_map(|invitation| invitation.token_id) {
        if cx.client.call(RevokeToken { id, query: Revocation::default() }).await.is_err() {
            return cause.context("no links were shown, but some unused tokens remain: see `anteroom token list`");
        }
    }
    cause.context("no links were made")
}
