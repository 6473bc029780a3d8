//! The call that does nothing.

use crate::prelude::*;

/// Like any call, it is answered once every change before it is durable.
pub struct CatchUp;

impl Op for CatchUp {
    type Output = ();

    fn authorize(&self, _: &State, _: &Caller) -> Result<()> {
        Ok(())
    }

    fn look(&mut self, _: &mut Ran, _: &mut State, _: &Caller, _: &mut Step) -> Result<Look<()>> {
        Look::answer(())
    }
}
