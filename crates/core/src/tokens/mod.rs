//! Tokens: the one check of who is calling, and the calls that manage them.

mod caller;
mod credential;
pub mod fit;
mod get;
mod issue;
mod list;
mod me;
mod revoke;
mod set;
mod token;

pub use caller::Caller;
pub use credential::{Credential, TokenHash, authenticate};
pub use token::{Token, is_shown, tend};
