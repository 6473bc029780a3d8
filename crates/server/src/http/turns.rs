//! Tokens take turns, so that a flood from one waits behind itself and not in front of everybody else.
//!
//! A *round* lasts until the requests that had arrived are served, and what they changed is stored. A token may use a
//! slice of each round. Its further requests wait, in order, for later rounds. Each [`Lane`] has its own slice and line.

use std::{
    hash::BuildHasher,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Instant,
};

use anteroom_api::{Lane, Problem};
use anteroom_core::{CatchUp, Credential};
use foldhash::quality::RandomState;
use tokio::{sync::Mutex, task::yield_now};

use super::lanes::Door;
use crate::engine::Engine;

const SLICE_NANOS: u64 = 2_000_000;
/// About what storing a byte takes.
const NANOS_PER_BYTE: u64 = 1;
/// Tokens are hashed to a fixed number of accounts, so that no number of them, real or made up, takes memory.
const ACCOUNTS: usize = 1024;

pub struct Turns {
    accounts: Arc<[Account]>,
    hasher: RandomState,
}

#[derive(Default)]
struct Account {
    spent_nanos: AtomicU64,
    line: Mutex<()>,
    door: Door,
}

impl Turns {
    pub fn new() -> Self {
        Self {
            accounts: (0..Lane::COUNT * ACCOUNTS).map(|_| Account::default()).collect(),
            hasher: RandomState::default(),
        }
    }

    /// The admin token has an account for each namespace, so that one whose store hangs holds up no other.
    fn place(&self, engine: &Arc<Engine>, credential: &Credential) -> usize {
        self.hasher.hash_one((Arc::as_ptr(engine).addr(), credential)) as usize % ACCOUNTS
    }

    /// Does `work` once it is this token's turn, and charges it the time, and that of storing `bytes`.
    ///
    /// New work is refused if its turn is far off.
    pub async fn take<T>(
        &self,
        engine: &Arc<Engine>,
        credential: &Credential,
        lane: Lane,
        bytes: usize,
        work: impl FnOnce() -> T,
    ) -> Result<T, Problem> {
        let place = lane as usize * ACCOUNTS + self.place(engine, credential);
        let account = &self.accounts[place];
        if account.is_spent() || account.line.try_lock().is_err() {
            match lane {
                Lane::NewWork => Box::pin(account.door.pass(account.await_turn(engine))).await?,
                _ => Box::pin(account.await_turn(engine)).await,
            }
        }
        let began = Instant::now();
        let outcome = work();
        let cost = began.elapsed().as_nanos() as u64 + bytes as u64 * NANOS_PER_BYTE;
        let before = account.spent_nanos.fetch_add(cost, Relaxed);
        // Forgiving what was spent halfway lets a token that is merely busy go on without ever standing in line.
        if before < SLICE_NANOS / 2 && before + cost >= SLICE_NANOS / 2 {
            let (accounts, engine) = (Arc::clone(&self.accounts), Arc::clone(engine));
            tokio::spawn(async move { accounts[place].await_round(&engine).await });
        }
        Ok(outcome)
    }
}

impl Account {
    fn is_spent(&self) -> bool {
        self.spent_nanos.load(Relaxed) >= SLICE_NANOS
    }

    async fn await_turn(&self, engine: &Arc<Engine>) {
        let _first = self.line.lock().await;
        if self.is_spent() {
            self.await_round(engine).await;
        }
    }

    async fn await_round(&self, engine: &Arc<Engine>) {
        yield_now().await;
        // A namespace that is down has nothing to wait for.
        let _ = engine.call(CatchUp).await;
        self.spent_nanos.store(0, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use anteroom_api::Id;
    use anteroom_core::TokenHash;
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn the_admin_s_line_in_one_namespace_holds_up_no_other_namespace_or_lane() {
        let [(stuck, _, _one), (well, _, _other)] = [(); 2].map(|()| crate::engine::tests::start());
        let admin = &Credential::Admin;
        // Any two may share an account by chance.
        let turns = (0..9).map(|_| Turns::new()).find(|turns| turns.place(&stuck, admin) != turns.place(&well, admin));
        let turns = turns.unwrap();
        let _first_in_line = turns.accounts[turns.place(&stuck, admin)].line.try_lock().unwrap();
        assert!(turns.take(&stuck, admin, Lane::NewWork, 0, || ()).now_or_never().is_none());
        assert!(turns.take(&stuck, admin, Lane::Heartbeats, 0, || ()).now_or_never().is_some());
        assert!(turns.take(&well, admin, Lane::NewWork, 0, || ()).now_or_never().is_some());
    }

    #[tokio::test]
    async fn a_late_request_passes_a_flood_that_came_first_and_the_flood_keeps_its_order() {
        let (engine, _, _folder) = crate::engine::tests::start();
        let (turns, served) = (Arc::new(Turns::new()), Arc::new(parking_lot::Mutex::new(Vec::new())));
        let account_of = |credential: &Credential| turns.place(&engine, credential);
        let token = |id| Credential::Token { id: Id(id), hash: TokenHash::of("other"), in_url: false };
        let flooded = account_of(&Credential::Admin);
        let other = (0..).map(token).find(|other| account_of(other) != flooded).unwrap();
        let requests = (0..=40).map(|number| {
            let (turns, engine, served) = (Arc::clone(&turns), Arc::clone(&engine), Arc::clone(&served));
            tokio::spawn(async move {
                let credential = if number < 40 { Credential::Admin } else { other };
                let work = || served.lock().push(number);
                turns.take(&engine, &credential, Lane::NewWork, SLICE_NANOS as usize, work).await.unwrap();
            })
        });
        futures_util::future::try_join_all(requests).await.unwrap();
        assert_eq!(*served.lock(), [0, 40].into_iter().chain(1..40).collect::<Vec<_>>());
    }
}
