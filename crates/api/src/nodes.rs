//! The servers that share a database. Only the admin token may list them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Page, Paging, Timestamp, call::calls};

calls! {
    /// List the nodes, oldest first. A server on SQLite lists itself.
    ListNodes: GET "/v1/nodes" () query(Paging) => Answers Page<Node>;
}

/// On the answers of a node that is about to stop. A client that knows other nodes should turn to them.
pub const STOPPING_HEADER: &str = "anteroom-stopping";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Node {
    /// New at every start.
    pub id: String,
    /// Where the other nodes reach it.
    pub address: String,
    pub state: NodeState,
    /// How many namespaces it owns.
    pub namespaces: u64,
    /// Its release of Anteroom.
    pub version: String,
    pub started_at: Timestamp,
    /// Whether it is the node that gave this answer.
    pub answered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NodeState {
    Serving,
    /// It has handed over its namespaces.
    Stopping,
    /// It is late in renewing its lease, and loses its namespaces if that runs out.
    Silent,
}
