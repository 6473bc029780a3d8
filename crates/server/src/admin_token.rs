//! The admin token: given at the start, or made and kept in the data folder, where it can be replaced.

use std::path::PathBuf;

use anteroom_api::{Code, Problem};
use anteroom_core::TokenHash;
use parking_lot::{RwLock, RwLockUpgradableReadGuard};

use crate::{Config, data_folder};

pub struct AdminToken {
    hash: RwLock<TokenHash>,
    /// The data folder, if the token is kept there.
    kept_in: Option<PathBuf>,
}

impl AdminToken {
    pub fn new(token: &str, config: &Config) -> Self {
        let kept_in = config.admin_token.is_none().then(|| config.data.clone());
        Self { hash: RwLock::new(TokenHash::of(token)), kept_in }
    }

    pub fn is(&self, hash: TokenHash) -> bool {
        *self.hash.read() == hash
    }

    /// Returns the file with the new token. No answer shows it: whoever stole the old one could ask too. Blocks.
    pub fn replace(&self) -> Result<PathBuf, Problem> {
        let folder = self.kept_in.as_ref().ok_or_else(|| {
            let detail = "the admin token comes from ANTEROOM_ADMIN_TOKEN: change that variable and restart the server";
            Problem::new(Code::WrongState, detail)
        })?;
        // One replacement at a time, while requests go on.
        let hash = self.hash.upgradable_read();
        let (token, file) = data_folder::make_admin_token(folder)
            .map_err(|error| Problem::new(Code::OutcomeUnknown, error.to_string()))?;
        *RwLockUpgradableReadGuard::upgrade(hash) = TokenHash::of(&token);
        Ok(std::path::absolute(&file).unwrap_or(file))
    }
}
