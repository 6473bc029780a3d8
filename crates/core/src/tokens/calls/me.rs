//! Reading one's own rights.

use anteroom_api::tokens::{GetCaller, Identity};

use crate::prelude::*;

impl Op for GetCaller {
    type Output = Identity;

    fn authorize(&self, _: &State, _: &Caller) -> Result<()> {
        Ok(())
    }

    fn look(&mut self, _: &mut Ran, _: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Identity>> {
        Look::answer(Identity {
            namespace: step.namespace.clone(),
            token: caller.token,
            user: caller.user().cloned(),
            grants: caller.rights.grants.clone(),
            expires_at: caller.rights.expires_at.map(|at| step.clock.shown(at)),
            as_of: step.clock.wall(),
        })
    }
}
