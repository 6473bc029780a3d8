//! Tokens: the one check of who is calling, and the calls that manage them.

mod calls;
mod credential;
pub mod fit;
mod survey;
mod token;

pub use credential::{Credential, TokenHash, authenticate};
pub use survey::find_by_text;
pub use token::{Token, tend};
