//! `anteroom pool`

use anteroom_api::{
    Code, Duration, Json, Name, OnConflict, Patch, Tag, Target,
    pools::{
        Cleanup, DeletePool, DeleteResource, Evict, GetPool, GetResource, ListPools, Pool, PoolChanges,
        ResourceChanges, SetPool, SetResource,
    },
};
use anyhow::Result;

use super::invite::Invite;
use crate::{
    context::{Confirm, Context, Limit},
    output::say,
    values::{self, setting, word_setting},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List pools, with their counts
    #[command(visible_alias = "ls")]
    List(Limit),
    /// Show a pool's counts, settings and resources
    #[command(visible_aliases = ["show", "view"])]
    Get { pool: Name },
    /// Make a pool or change it. The value `default` resets a setting
    #[command(visible_alias = "create")]
    Set {
        pool: Name,
        #[command(flatten)]
        settings: Box<Settings>,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// Add one resource to a pool, change it or remove it
    Resource {
        pool: Name,
        name: Name,
        /// One label; repeat it to name them all
        #[arg(long = "label", value_name = "NAME=VALUE", value_parser = values::label)]
        labels: Vec<(Tag, Tag)>,
        /// JSON for the holder, as the resource's `data`
        #[arg(long, value_name = "JSON", value_parser = |text: &str| values::setting_with(text, values::json))]
        holder_data: Option<Patch<Json>>,
        /// Where the holder uses the resource. `{pass}` stands for the holder's pass
        #[arg(long, value_name = "URL", value_parser = setting::<String>)]
        link: Option<Patch<String>>,
        /// Whether it is given out
        #[arg(long, value_name = "true|false")]
        enabled: Option<bool>,
        /// Remove it, now or as soon as it is free
        #[arg(long, conflicts_with_all = ["labels", "holder_data", "link", "enabled"])]
        remove: bool,
    },
    /// Make a personal link to the waiting page for each person of a roster
    Invite(Invite),
    /// Delete a pool with its tickets and history
    #[command(visible_alias = "rm")]
    Delete {
        pool: Name,
        #[command(flatten)]
        confirm: Confirm,
    },
}

#[derive(clap::Args)]
pub struct Settings {
    /// One resource; repeat it to name them all. Those not named are removed once they are free
    #[arg(long = "resource", value_name = "NAME")]
    resources: Vec<Name>,
    /// Whether people wait here, who get offers and are asked "still there?"
    #[arg(long, value_name = "true|false", value_parser = setting::<bool>)]
    #[arg(num_args = 0..=1, default_missing_value = "true")]
    attended: Option<Patch<bool>>,
    /// How many resources one user may hold at once
    #[arg(long, value_name = "N", value_parser = setting::<u32>)]
    per_user: Option<Patch<u32>>,
    /// What a second join with the same user and key does
    #[arg(long, value_name = "keep|replace", value_parser = word_setting::<OnConflict>)]
    on_conflict: Option<Patch<OnConflict>>,
    /// How long a client may be silent before it loses its hold or is passed over
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    alive_timeout: Option<Patch<Duration>>,
    /// How long a waiter that is passed over keeps its place
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    keep_place: Option<Patch<Duration>>,
    /// The time to take an offer or answer "still there?", and the notice before --max-hold
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    answer_within: Option<Patch<Duration>>,
    /// How long a person may be idle before being asked
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    idle_after: Option<Patch<Duration>>,
    /// The longest hold
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    max_hold: Option<Patch<Duration>>,
    /// When --idle-after and --max-hold apply
    #[arg(long, value_name = "when_wanted|always", value_parser = word_setting::<Evict>)]
    evict: Option<Patch<Evict>>,
    /// The longest line
    #[arg(long, value_name = "N", value_parser = setting::<u32>)]
    max_waiting: Option<Patch<u32>>,
    /// How long ended tickets are kept
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    keep_history: Option<Patch<Duration>>,
    /// The queue that gets a clean-up job after each hold
    #[arg(long, value_name = "QUEUE", value_parser = |text: &str| values::setting_with(text, |name| Ok(Cleanup { queue: name.parse()? })))]
    cleanup: Option<Patch<Cleanup>>,
    /// Where events go: queue:NAME or mailbox:NAME
    #[arg(long, value_name = "TARGET", value_parser = values::target)]
    notify: Option<Patch<Target>>,
}

impl Settings {
    fn changes(self) -> PoolChanges {
        let named = |name| ResourceChanges { name: Some(name), ..ResourceChanges::default() };
        PoolChanges {
            resources: (!self.resources.is_empty()).then(|| self.resources.into_iter().map(named).collect()).into(),
            attended: self.attended.unwrap_or_default(),
            per_user: self.per_user.unwrap_or_default(),
            on_conflict: self.on_conflict.unwrap_or_default(),
            alive_timeout: self.alive_timeout.unwrap_or_default(),
            keep_place: self.keep_place.unwrap_or_default(),
            answer_within: self.answer_within.unwrap_or_default(),
            idle_after: self.idle_after.unwrap_or_default(),
            max_hold: self.max_hold.unwrap_or_default(),
            evict: self.evict.unwrap_or_default(),
            max_waiting: self.max_waiting.unwrap_or_default(),
            keep_history: self.keep_history.unwrap_or_default(),
            cleanup: self.cleanup.unwrap_or_default(),
            notify: self.notify.unwrap_or_default(),
        }
    }
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::List(limit) => {
                let columns = &["name", "counts/free", "counts/taken", "counts/unavailable", "counts/waiting"];
                cx.list(limit, columns, |query| ListPools { query }).await
            }
            Self::Get { pool } => cx.show(GetPool { pool }).await,
            Self::Set { pool, settings, confirm } => {
                let named = settings.resources.clone();
                let body = settings.changes();
                let sets_idle_after = body.idle_after.value().is_some();
                let before = if sets_idle_after || !named.is_empty() { existing(cx, &pool).await? } else { None };
                let unnamed = unnamed_resources(before.as_ref(), &named).join(", ");
                if !unnamed.is_empty() {
                    say(&format!(
                        "--resource names all resources, so this removes {unnamed}. `pool resource` adds one."
                    ));
                    confirm.ask("Remove them?")?;
                }
                if sets_idle_after && !is_attended(before.as_ref(), &body) {
                    say("--idle-after applies only once the pool is attended. --max-hold limits a machine's hold.");
                }
                cx.show(SetPool { pool, body }).await
            }
            Self::Resource { pool, name, remove: true, .. } => {
                cx.change(DeleteResource { pool, name }, |gone| {
                    format!("Removed {}, or will once it is free", gone.name)
                })
                .await
            }
            Self::Resource { pool, name, labels, holder_data, link, enabled, .. } => {
                if enabled == Some(false) && labels.is_empty() && holder_data.is_none() && link.is_none() {
                    // A PUT would make the resource, and a mistyped name would then seem to have been disabled.
                    cx.client.call(GetResource { pool: pool.clone(), name: name.clone() }).await?;
                }
                let (data, link) = (holder_data.unwrap_or_default(), link.unwrap_or_default());
                let labels = values::labels(&labels)?.into();
                let body = ResourceChanges { name: None, labels, data, link, enabled: enabled.into() };
                cx.show(SetResource { pool, name, body }).await
            }
            Self::Invite(invite) => invite.run(cx).await,
            Self::Delete { pool, confirm } => {
                confirm.ask(&format!("Delete pool {pool} with its tickets and history?"))?;
                cx.change(DeletePool { pool }, |pool| format!("Deleted pool {}", pool.name)).await
            }
        }
    }
}

async fn existing(cx: &Context<'_>, pool: &Name) -> Result<Option<Pool>> {
    match cx.client.call(GetPool { pool: pool.clone() }).await {
        Err(error) if error.code() == Some(Code::NotFound) => Ok(None),
        pool => Ok(Some(pool?)),
    }
}

/// Whether a pool is attended after `changes`.
fn is_attended(before: Option<&Pool>, changes: &PoolChanges) -> bool {
    let mut attended = before.map(|pool| pool.attended);
    changes.attended.apply(&mut attended);
    attended == Some(true)
}

/// The resources that a pool would lose by being set to those that are `named`, if any are.
fn unnamed_resources(before: Option<&Pool>, named: &[Name]) -> Vec<String> {
    if named.is_empty() {
        return Vec::new();
    }
    let present = before.and_then(|pool| pool.resources.as_ref()).into_iter().flatten();
    let unnamed = present.filter(|resource| !resource.removed && !named.contains(&resource.name));
    unnamed.map(|resource| resource.name.to_string()).collect()
}
