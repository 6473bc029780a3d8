//! Decides who owns what. Every node makes the same plan from the same view, and carries out its own part.
//!
//! Views may differ for a moment. That can cost a needless move but nothing worse, since each statement checks the
//! owner that it replaces.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use anteroom_api::{Problem, namespaces::DEFAULT};
use futures_util::future::join_all;

use super::{Cluster, node_name, view::View};
use crate::engines::Engines;

const MOVES_AT_ONCE: usize = 32;
const REPORT_EVERY: Duration = Duration::from_secs(2);
const SWEEP_EVERY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
struct Share {
    node: i64,
    namespaces: usize,
    is_steady: bool,
}

#[derive(Debug, Default, PartialEq)]
struct Plan {
    /// Who takes each namespace that has no owner.
    takers: Vec<i64>,
    /// From whom, and to whom, one namespace each is to go.
    moves: Vec<(i64, i64)>,
}

/// Evens out the shares to within one namespace, with as few moves as that takes.
fn plan(mut shares: Vec<Share>, unowned: usize) -> Plan {
    let mut plan = Plan::default();
    while plan.takers.len() < unowned
        && let Some(least) = shares.iter_mut().min_by_key(|share| share.namespaces)
    {
        least.namespaces += 1;
        plan.takers.push(least.node);
    }
    let places = 0..shares.len();
    while unowned == 0
        && let Some(from) = places.clone().max_by_key(|at| shares[*at].namespaces)
        && let Some(to) = places.clone().filter(|at| shares[*at].is_steady).min_by_key(|at| shares[*at].namespaces)
        && shares[from].namespaces > shares[to].namespaces + 1
    {
        shares[from].namespaces -= 1;
        shares[to].namespaces += 1;
        plan.moves.push((shares[from].node, shares[to].node));
    }
    plan
}

impl Cluster {
    pub(super) async fn keep_placing(self: Arc<Self>, engines: Arc<Engines>) {
        tokio::spawn(Arc::clone(&self).keep_house(Arc::clone(&engines)));
        let mut views = self.view.clone();
        while !self.is_stopping() {
            let view = Arc::clone(&views.borrow_and_update());
            if !view.is_failing && self.place(&view, &engines).await == Ok(true) {
                self.refresh().await;
            } else if views.changed().await.is_err() {
                return;
            }
        }
    }

    /// Returns whether it changed anything.
    async fn place(&self, view: &View, engines: &Engines) -> Result<bool, Problem> {
        if let Some(lost) = view.members.iter().find(|member| member.has_lost_its_lease()) {
            let (id, beat) = (lost.row.id, lost.row.beat);
            if self.ask(move |store, lease| store.remove_node(Some(lease), id, beat)).await? {
                tracing::warn!(node = node_name(id), address = lost.row.address, "removed a silent node");
            }
            return Ok(true);
        }
        if !view.namespaces.contains_key(DEFAULT) {
            return self.ask(|store, lease| store.create(Some(lease), DEFAULT, &[])).await.map(|_| true);
        }

        let shares = view.takers().map(|member| Share {
            node: member.row.id,
            namespaces: view.owned_by(Some(member.row.id)).count(),
            is_steady: member.is_steady(),
        });
        let Plan { takers, moves } = plan(shares.collect(), view.owned_by(None).count());
        let own = view.owned_by(None).zip(takers).filter(|(_, taker)| *taker == self.own.id);
        let claims: Vec<_> = own.map(|(row, _)| row.id).collect();
        if !claims.is_empty() {
            tracing::info!("taking over {} namespaces", claims.len());
            return self.ask(move |store, lease| store.claim(lease, &claims)).await.map(|()| true);
        }
        let targets: Vec<_> = moves.into_iter().filter(|(from, _)| *from == self.own.id).map(|(_, to)| to).collect();
        if targets.is_empty() {
            return Ok(false);
        }

        // The smallest are the quickest to load.
        let sized = view.owned_by(Some(self.own.id)).filter_map(|row| Some((engines.records(&row.name)?, row)));
        let mut sized: Vec<_> = sized.collect();
        sized.sort_by_key(|(records, _)| *records);
        let moving = sized.into_iter().zip(targets).take(MOVES_AT_ONCE).map(|((_, row), to)| {
            tracing::info!(namespace = row.name, to = node_name(to), "passing a namespace on");
            let id = row.id;
            self.part_with(&row.name, self.ask(move |store, lease| store.give(lease, id, to)))
        });
        let moving: Vec<_> = moving.collect();
        Ok(join_all(moving).await.iter().any(Result::is_ok))
    }

    /// Tells the others how large this node's namespaces are, and finishes deletions that a crash cut short.
    async fn keep_house(self: Arc<Self>, engines: Arc<Engines>) {
        let (mut reported, mut swept_at) = (HashMap::new(), Instant::now());
        while self.resigning.run_until_cancelled(tokio::time::sleep(REPORT_EVERY)).await.is_some() {
            let counts = self.count_records(&engines);
            let changed = counts.iter().filter(|(id, records)| reported.get(*id) != Some(*records));
            let changed: Vec<_> = changed.map(|(id, records)| (*id, *records)).collect();
            let is_due = swept_at.elapsed() > SWEEP_EVERY;
            if changed.is_empty() || self.ask(move |store, lease| store.report(lease, &changed)).await.is_ok() {
                reported = counts;
            }
            if is_due {
                self.remove_old_files(&engines.documents.files).await;
                self.sweep().await;
                // A row that was locked is passed over, so now and then all are reported again.
                (reported, swept_at) = (HashMap::new(), Instant::now());
            }
        }
    }

    fn count_records(&self, engines: &Engines) -> HashMap<i64, u64> {
        let view = self.view();
        view.owned_by(Some(self.own.id)).filter_map(|row| Some((row.id, engines.records(&row.name)?))).collect()
    }

    pub(super) async fn sweep(&self) {
        while self.ask(|store, lease| store.sweep(Some(lease))).await == Ok(true) {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shares(counts: &[usize]) -> Vec<Share> {
        (1..).zip(counts).map(|(node, &namespaces)| Share { node, namespaces, is_steady: true }).collect()
    }

    #[test]
    fn orphans_go_to_the_least_busy_and_nothing_moves_meanwhile() {
        assert_eq!(plan(shares(&[9, 1, 0]), 3), Plan { takers: vec![3, 2, 3], moves: vec![] });
        assert_eq!(plan(shares(&[]), 3), Plan::default());
    }

    #[test]
    fn a_new_node_gets_its_share_once_it_is_steady_and_an_even_spread_stays() {
        let mut joined = shares(&[3, 3, 0]);
        assert_eq!(plan(joined.clone(), 0).moves, [(2, 3), (1, 3)]);
        joined[2].is_steady = false;
        assert_eq!(plan(joined, 0), Plan::default());
        assert_eq!(plan(shares(&[1, 0, 0]), 0), Plan::default());
    }
}
