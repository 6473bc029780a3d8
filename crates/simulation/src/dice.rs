//! The one source of chance in a run.

use std::{cell::RefCell, ops::RangeInclusive};

use rand::{RngExt, SeedableRng, rngs::StdRng};

thread_local! {
    static DICE: RefCell<StdRng> = RefCell::new(StdRng::seed_from_u64(0));
}

pub fn reseed(seed: u64) {
    DICE.set(StdRng::seed_from_u64(seed));
}

pub fn bytes() -> [u8; 32] {
    DICE.with_borrow_mut(|dice| dice.random())
}

pub fn between(range: RangeInclusive<u64>) -> u64 {
    DICE.with_borrow_mut(|dice| dice.random_range(range))
}

/// True in so many of a hundred throws.
pub fn percent(share: u64) -> bool {
    between(0..=99) < share
}

/// Up to `most`, with each of the ten halvings below it about as likely, so that both races and long gaps occur.
pub fn spread(most: u64) -> u64 {
    between(0..=most >> between(0..=10))
}

pub fn any<T: Clone>(choices: &[T]) -> Option<T> {
    choices.len().checked_sub(1).map(|last| choices[between(0..=last as u64) as usize].clone())
}

pub fn pick<T: Clone>(choices: &[T]) -> T {
    any(choices).expect("there is a choice")
}

/// The value in so many of a hundred throws. In a request `None` is `null`, which means absent.
pub fn maybe<T>(share: u64, value: T) -> Option<T> {
    percent(share).then_some(value)
}
