//! The thread that renews this node's lease, and publishes what each renewal shows.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anteroom_store::{
    PostgresStore, StoreError,
    postgres::{Echo, Lease, NodeRow, Pulse},
};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{
    Peer,
    view::{Member, View},
};

/// Also how soon an idle node hears of a change.
const INTERVAL: Duration = Duration::from_millis(250);
/// Requests that need a newer view share a beat, and cannot make them come faster than this.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(20);

pub struct Heart {
    store: PostgresStore,
    pulse: Pulse,
    own: NodeRow,
    view: View,
    published: watch::Sender<Arc<View>>,
    confirmed_beat: i64,
    /// Shows a loss even if that took this node's own row with it.
    confirmed_placement: i64,
    database_started: String,
    /// Of the namespaces in the view.
    placement: Option<i64>,
    last_error: Option<String>,
}

impl Heart {
    /// Makes the first beat. Blocks.
    pub fn start(store: PostgresStore, own: NodeRow) -> Result<(Self, watch::Receiver<Arc<View>>), StoreError> {
        let (members, namespaces) = Default::default();
        let view = View { asked_at: Instant::now(), is_failing: false, lease: None, members, namespaces };
        let (published, receiver) = watch::channel(Arc::new(view.clone()));
        let (pulse, database_started) = (store.pulse(own.lease), String::new());
        let mut heart = Self {
            store,
            pulse,
            own,
            view,
            published,
            confirmed_beat: 0,
            confirmed_placement: 0,
            database_started,
            placement: None,
            last_error: None,
        };
        heart.beat()?;
        heart.publish();
        Ok((heart, receiver))
    }

    pub fn run(mut self, leaving: &CancellationToken) {
        loop {
            thread::sleep(SHORTEST_INTERVAL);
            thread::park_timeout(INTERVAL.saturating_sub(self.view.asked_at.elapsed()));
            if leaving.is_cancelled() {
                break;
            }
            self.check_lease();
            let error = self.beat().err().map(|error| error.to_string());
            match &error {
                Some(error) if self.last_error.as_ref() != Some(error) => tracing::error!("no heartbeat: {error}"),
                None if self.last_error.is_some() => tracing::info!("the database is back"),
                _ => {}
            }
            (self.view.is_failing, self.last_error) = (error.is_some(), error);
            self.check_lease();
            self.publish();
        }
        if let Some(lease) = self.view.held_lease()
            && let Err(error) = self.store.remove_node(Some(lease), self.own.id, i64::MAX)
        {
            tracing::warn!(%error, "cannot leave, so the other nodes must wait out the lease");
        }
    }

    fn publish(&self) {
        self.published.send_replace(Arc::new(self.view.clone()));
    }

    fn check_lease(&mut self) {
        if self.view.lease.is_some() && self.view.held_lease().is_none() {
            self.forget("this node's lease has run out");
        }
    }

    /// Ends the lease. Nothing that was learnt under it is trusted again.
    fn forget(&mut self, why: &str) {
        tracing::warn!("{why}; dropping every namespace from memory");
        self.view.lease.take().iter().for_each(|lease| lease.end());
        self.view.members.drain(..).for_each(|member| member.peer.gone.cancel());
        (self.view.namespaces, self.placement) = Default::default();
        self.publish();
    }

    fn beat(&mut self) -> Result<(), StoreError> {
        let sent = Instant::now();
        self.own.beat += 1;
        let echo = self.pulse.beat(&self.own, self.view.lease.as_deref());
        let outcome = echo.and_then(|echo| self.learn(echo, sent));
        self.view.asked_at = sent;
        outcome
    }

    fn learn(&mut self, echo: Echo, sent: Instant) -> Result<(), StoreError> {
        let went_back = echo.previous.is_some_and(|previous| previous < self.confirmed_beat)
            || echo.placement < self.confirmed_placement;
        self.confirmed_placement = echo.placement;
        if went_back {
            self.store.note_loss();
            tracing::error!("the database has lost commits: it no longer holds what this node's last heartbeat saw");
        }
        // A tenth is left for clocks that run at different rates.
        let until = sent + self.own.lease.mul_f64(0.9);
        match &self.view.lease {
            Some(_) if went_back => self.forget("the database has gone back in time"),
            // A standby may have lacked the last commits. Loading again shows whether it did.
            Some(_) if echo.database_started != self.database_started => self.forget("the database has restarted"),
            Some(_) if echo.previous.is_none() => self.forget("the database no longer lists this node"),
            Some(lease) if !lease.extend(until) => self.check_lease(),
            _ => {}
        }
        (self.confirmed_beat, self.database_started) = (self.own.beat, echo.database_started);
        self.meet(echo.nodes, sent);
        if self.placement != Some(echo.placement) {
            let rows = self.pulse.namespaces(self.view.lease.as_deref())?;
            self.store.forget_all_but(&rows);
            self.view.namespaces = Arc::new(rows.into_iter().map(|row| (row.name.clone(), row)).collect());
            self.placement = Some(echo.placement);
        }
        self.view.lease.get_or_insert_with(|| Arc::new(Lease::new(self.own.id, until)));
        Ok(())
    }

    fn meet(&mut self, rows: Vec<NodeRow>, sent: Instant) {
        let (now, mut before) = (Instant::now(), std::mem::take(&mut self.view.members));
        for row in rows {
            let known = before.iter().position(|member| member.row.id == row.id).map(|at| before.swap_remove(at));
            self.view.members.push(match known {
                // While the database was away the others could not beat either, so that time is not held against them.
                Some(known) if known.row.beat == row.beat && !self.view.is_failing => {
                    Member { row, silence: sent.saturating_duration_since(known.beat_seen), ..known }
                }
                Some(known) => Member { row, beat_seen: now, silence: Duration::ZERO, ..known },
                None => {
                    if row.address == self.own.address && row.id != self.own.id {
                        tracing::warn!("another node has advertised {}; each live one needs its own", row.address);
                    }
                    let peer = Arc::new(Peer::new(&row.address));
                    Member { row, peer, first_seen: now, beat_seen: now, silence: Duration::ZERO }
                }
            });
        }
        before.iter().for_each(|member| member.peer.gone.cancel());
        self.view.members.iter().for_each(|member| member.peer.close_idle());
    }
}
