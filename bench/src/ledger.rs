//! Makes payloads, and checks that each arrives unchanged, once, and not before its time.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use rand::distr::Alphanumeric;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

/// A payload is a JSON string of this many bytes, quotes included: its number, then filler that depends on the number.
pub const PAYLOAD_BYTES: usize = 256;
const DIGITS: usize = 10;
const FILLER_BYTES: usize = PAYLOAD_BYTES - DIGITS - 2;
const FILLERS: usize = 65_521;
const ARRIVED: i64 = i64::MIN;

/// Random, so that no side gains by compressing.
static NOISE: LazyLock<Vec<u8>> =
    LazyLock::new(|| SmallRng::seed_from_u64(1).sample_iter(Alphanumeric).take(FILLERS + FILLER_BYTES).collect());

/// Shared by all connections of a driver.
#[derive(Default)]
pub struct Ledger {
    /// By payload number: the microsecond from which its delay counts, or `ARRIVED`.
    due: RefCell<Vec<i64>>,
    delays: RefCell<Vec<f64>>,
    last_arrived: Cell<usize>,
    arrived_in_order: Cell<usize>,
}

impl Ledger {
    /// Appends a new payload to `out`.
    pub fn issue(&self, due: Timestamp, out: &mut Vec<u8>) {
        let mut all = self.due.borrow_mut();
        out.extend_from_slice(&payload(all.len()));
        all.push(due.as_microsecond());
    }

    /// Checks a payload without counting it as arrived, and gives its number.
    pub fn recognise(&self, bytes: &[u8]) -> Result<usize> {
        let number = bytes.get(1..=DIGITS).and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
        number
            .filter(|number| *number < self.issued() && bytes == payload(*number))
            .with_context(|| format!("a payload arrived that was never sent: {}", bytes.escape_ascii()))
    }

    pub fn receive(&self, bytes: &[u8], now: Timestamp) -> Result<()> {
        let number = self.recognise(bytes)?;
        let due = std::mem::replace(&mut self.due.borrow_mut()[number], ARRIVED);
        ensure!(due != ARRIVED, "payload {number} arrived twice");
        let delay = now.as_microsecond() - due;
        ensure!(delay >= 0, "payload {number} arrived {} µs before its time", -delay);
        self.delays.borrow_mut().push(delay as f64 / 1e6);
        if self.last_arrived.replace(number) < number {
            self.arrived_in_order.update(|count| count + 1);
        }
        Ok(())
    }

    pub fn issued(&self) -> usize {
        self.due.borrow().len()
    }

    pub fn outstanding(&self) -> usize {
        self.issued() - self.delays.borrow().len()
    }

    /// The share of payloads that were issued later than the one that arrived before them: a half if shuffled.
    pub fn share_in_order(&self) -> f64 {
        self.arrived_in_order.get() as f64 / self.issued() as f64
    }

    /// Checks that everything arrived, and gives each payload's delay in seconds.
    pub fn close(self) -> Result<Vec<f64>> {
        ensure!(self.outstanding() == 0, "{} of {} payloads never arrived", self.outstanding(), self.issued());
        Ok(self.delays.into_inner())
    }
}

fn payload(number: usize) -> [u8; PAYLOAD_BYTES] {
    let mut bytes = [b'"'; PAYLOAD_BYTES];
    let mut rest = number;
    for digit in bytes[1..=DIGITS].iter_mut().rev() {
        *digit = b'0' + (rest % 10) as u8;
        rest /= 10;
    }
    bytes[1 + DIGITS..][..FILLER_BYTES].copy_from_slice(&NOISE[number * FILLER_BYTES % FILLERS..][..FILLER_BYTES]);
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn issue(ledger: &Ledger) -> Vec<u8> {
        let mut bytes = Vec::new();
        ledger.issue(second(10), &mut bytes);
        bytes
    }

    #[test]
    fn delays_count_from_the_due_time() {
        let ledger = Ledger::default();
        let (first, next) = (issue(&ledger), issue(&ledger));
        assert_eq!(serde_json::from_slice::<String>(&first).unwrap().len(), 254);
        ledger.receive(&next, second(11)).unwrap();
        ledger.receive(&first, second(13)).unwrap();
        assert_eq!(ledger.close().unwrap(), [1.0, 3.0]);
    }

    #[test]
    fn any_changed_or_missing_byte_is_noticed() {
        let ledger = Ledger::default();
        let (bytes, _) = (issue(&ledger), issue(&ledger));
        for at in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[at] ^= 1;
            assert!(ledger.receive(&changed, second(10)).is_err(), "byte {at}");
            assert!(ledger.receive(&bytes[..at], second(10)).is_err(), "{at} bytes");
        }
    }

    #[test]
    fn repeated_early_and_lost_payloads_are_noticed() {
        let ledger = Ledger::default();
        let (repeated, early) = (issue(&ledger), issue(&ledger));
        ledger.receive(&repeated, second(10)).unwrap();
        assert!(ledger.receive(&repeated, second(10)).unwrap_err().to_string().contains("twice"));
        assert!(ledger.receive(&early, second(9)).unwrap_err().to_string().contains("before its time"));
        assert!(ledger.close().unwrap_err().to_string().contains("1 of 2"));
    }
}
