//! Tokens: who may do what in one namespace.

mod grant;

pub use grant::{Action, Grant, Noun};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Batch, Duration, Id, Name, Page, Paging, Tag, Timestamp, call::calls};

calls! {
    /// Make one token or a batch. Each secret is shown in this answer alone.
    IssueToken: POST "/v1/tokens" () body(Batch<NewToken>) => Issues Batch<Token>;
    /// List the tokens that the caller may revoke, oldest first.
    ListTokens: GET "/v1/tokens" () query(Paging) => Answers Page<Token>;
    /// Read a token, without its secret.
    GetToken: GET "/v1/tokens/{id}" (id: Id) => Answers Token;
    /// Replace a token's grants. Open requests that it may no longer make are ended.
    SetToken: PUT "/v1/tokens/{id}" (id: Id) body(TokenChanges) => Answers Token;
    /// Revoke a token with those it issued, and end their open requests.
    RevokeToken: DELETE "/v1/tokens/{id}" (id: Id) query(Revocation) => Answers Token;
    /// Read who the caller is, and what it may do. Any token may ask.
    GetCaller: GET "/v1/me" () => Answers Identity;
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// Owns what the token puts, sends and joins. By default the token's own id.
    pub user: Option<Tag>,
    #[schemars(length(max = 100))]
    pub grants: Option<Vec<Grant>>,
    /// By default it lives as long as the token that issues it.
    pub expires_in: Option<Duration>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenChanges {
    #[schemars(length(max = 100))]
    pub grants: Vec<Grant>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Revocation {
    /// Let the tokens that it issued live on.
    pub keep_issued: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
// Python's generator confuses a type with a field of the same name.
#[schemars(rename = "IssuedToken")]
pub struct Token {
    pub id: Id,
    /// What to send as `Authorization: Bearer`. Shown once, when the token is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    pub user: Tag,
    pub grants: Vec<Grant>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// The token that made it, or null for the admin token.
    pub issued_by: Option<Id>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    pub namespace: Name,
    /// The token's id, or null for the admin token.
    pub token: Option<Id>,
    pub user: Option<Tag>,
    pub grants: Vec<Grant>,
    pub expires_at: Option<Timestamp>,
    /// The server's time.
    pub as_of: Timestamp,
}
