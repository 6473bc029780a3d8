//! Tokens: the one check of who is calling, and the calls that manage them.

mod calls;
mod credential;
pub mod fit;
mod token;

pub use credential::{Credential, TokenHash, authenticate};
pub use token::{Token, is_shown, tend};
