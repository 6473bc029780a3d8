//! What the database said at this node's last beat.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use anteroom_store::postgres::{Lease, NamespaceRow, NodeRow};

use super::Peer;

#[derive(Clone)]
pub struct View {
    /// When the beat was sent.
    pub asked_at: Instant,
    /// That beat got no answer, so the rest is from an earlier one.
    pub is_failing: bool,
    pub lease: Option<Arc<Lease>>,
    /// Oldest first, this node included.
    pub members: Vec<Member>,
    pub namespaces: Arc<BTreeMap<String, NamespaceRow>>,
}

/// Times are by this node's own steady clock, so no two clocks need agree, nor need the database's be right.
#[derive(Clone)]
pub struct Member {
    pub row: NodeRow,
    pub peer: Arc<Peer>,
    pub first_seen: Instant,
    /// When its present beat was first seen. It sent that beat before then, and counts its lease from the sending.
    pub beat_seen: Instant,
    /// For how long that beat is known to have been its last.
    pub silence: Duration,
}

impl Member {
    pub fn is_silent(&self) -> bool {
        self.silence > self.row.lease / 3
    }

    pub fn has_lost_its_lease(&self) -> bool {
        self.silence > self.row.lease
    }

    /// Namespaces that are being served are not moved to a node that may be crashing again and again.
    pub fn is_steady(&self) -> bool {
        self.beat_seen.saturating_duration_since(self.first_seen) > self.row.lease
    }
}

impl View {
    pub fn held_lease(&self) -> Option<&Arc<Lease>> {
        self.lease.as_ref().filter(|lease| lease.is_held())
    }

    pub fn member(&self, id: i64) -> Option<&Member> {
        self.members.iter().find(|member| member.row.id == id)
    }

    /// The nodes that can be given a namespace.
    pub fn takers(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| !member.row.stopping && !member.is_silent())
    }

    pub fn owned_by(&self, owner: Option<i64>) -> impl Iterator<Item = &NamespaceRow> {
        self.namespaces.values().filter(move |row| row.owner == owner)
    }
}
