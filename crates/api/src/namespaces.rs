//! Namespaces: tenants that share nothing. Only the admin token may make these calls.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Name, Page, Paging, Problem, call::calls};

calls! {
    /// Make a namespace, unless it exists.
    SetNamespace: PUT "/v1/namespaces/{name}" (name: Name) => Sets Namespace;
    /// Read a namespace.
    GetNamespace: GET "/v1/namespaces/{name}" (name: Name) => Answers Namespace;
    /// List namespaces by name.
    ListNamespaces: GET "/v1/namespaces" () query(Paging) => Answers Page<Namespace>;
    /// Delete a namespace with everything in it, its tokens too. `default` cannot be deleted.
    DeleteNamespace: DELETE "/v1/namespaces/{name}" (name: Name) => Answers Namespace;
}

/// The namespace that always exists, and that the admin token uses unless it names another.
pub const DEFAULT: &str = "default";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Namespace {
    pub name: Name,
    /// How many records it holds in memory, ended ones included. Another node's count is a few seconds old.
    pub records: u64,
    /// The address of the node that serves it. Null on SQLite, and between two owners.
    pub owner: Option<String>,
}

/// Refuses an import into a namespace that has any records.
pub fn require_empty(name: &Name, records: u64) -> Result<(), Problem> {
    if records == 0 {
        return Ok(());
    }
    let detail =
        format!("namespace `{name}` holds records ({records}), and an import never overwrites: use an empty one");
    Err(Problem::new(Code::WrongState, detail))
}
