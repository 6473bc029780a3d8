//! Which calls may be sent twice, and how long to pause in between.

use std::{any::Any, time::Duration};

use anteroom_api::{
    Call, Success,
    mailboxes::{AckMessage, AckMessages, AckMode, CancelMessage, ReadMessages},
    pools::{ConfirmTicket, EndTicket, RenewTicket},
    queues::{CancelJob, ClaimJobs, CompleteJob, FailJob, ReleaseJob, RenewLease, SetQueue},
    setup::ApplySetup,
};
use reqwest::Method;

use crate::Error;

/// What a request does if it arrives, which decides what to do when its answer does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Changes nothing.
    Reads,
    /// A second copy changes nothing more, and gets an answer as good as the first.
    Repeatable,
    /// A second copy would act again, or would hide that the first one's answer was lost.
    Once,
}

impl Effect {
    pub(crate) fn of<C: Call>(call: &C) -> Self {
        let call: &dyn Any = call;
        let repeatable = if let Some(read) = call.downcast_ref::<ReadMessages>() {
            read.query.ack != Some(AckMode::Auto)
        } else if let Some(claim) = call.downcast_ref::<ClaimJobs>() {
            claim.body.max == Some(0)
        } else if let Some(set) = call.downcast_ref::<SetQueue>() {
            // A secret that the server makes is shown in the first answer alone.
            set.body.webhook.value().is_none_or(|webhook| webhook.secret.is_some())
        } else if let Some(setup) = call.downcast_ref::<ApplySetup>() {
            // So is what a setup changed.
            return if setup.query.dry_run == Some(true) { Self::Reads } else { Self::Once };
        } else if C::METHOD == Method::GET {
            return Self::Reads;
        } else {
            // A POST or DELETE that is not named here is sent once, so a new call starts out safe.
            C::SUCCESS == Success::Creates
                || C::METHOD == Method::PUT
                || call.is::<RenewLease>()
                || call.is::<CompleteJob>()
                || call.is::<FailJob>()
                || call.is::<ReleaseJob>()
                || call.is::<CancelJob>()
                || call.is::<AckMessages>()
                || call.is::<AckMessage>()
                || call.is::<CancelMessage>()
                || call.is::<RenewTicket>()
                || call.is::<ConfirmTicket>()
                || call.is::<EndTicket>()
        };
        if repeatable { Self::Repeatable } else { Self::Once }
    }
}

/// Pauses that double, with jitter so that clients which failed together do not return together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Backoff {
    failures: u32,
}

impl Backoff {
    const FIRST: Duration = Duration::from_millis(50);
    /// Short, because a restarted server gives workers just one lease period to show up.
    const LONGEST: Duration = Duration::from_secs(1);
    /// Bounds what a `Retry-After` can ask for.
    const LONGEST_ASKED: Duration = Duration::from_secs(3600);

    pub(crate) fn pause_after(&mut self, error: &Error) -> Duration {
        let ceiling = (Self::FIRST * (1 << self.failures.min(8))).min(Self::LONGEST);
        self.failures = self.failures.saturating_add(1);
        match error {
            Error::Busy { retry_after: Some(asked), .. } if *asked >= ceiling => {
                (*asked).min(Self::LONGEST_ASKED).mul_f64(rand::random_range(1.0..1.25))
            }
            Error::Busy { retry_after: Some(_), .. } => ceiling.mul_f64(rand::random_range(1.0..1.25)),
            _ => ceiling.mul_f64(rand::random_range(0.5..1.0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use anteroom_api::{
        Code, Id, Name, Problem,
        mailboxes::Reading,
        queues::{DeleteQueue, GetQueue, RetryJob},
        tokens::IssueToken,
    };

    use super::*;

    #[test]
    fn calls_that_would_act_twice_or_hide_a_loss_are_sent_once() {
        let name: Name = "q".parse().unwrap();
        let read = |ack| ReadMessages { mailbox: name.clone().into(), query: Reading { ack, ..Reading::default() } };
        let claim = ClaimJobs { queue: name.clone(), query: Default::default(), body: Default::default() };
        assert_eq!(Effect::of(&claim), Effect::Once);
        assert_eq!(Effect::of(&read(Some(AckMode::Auto))), Effect::Once);
        assert_eq!(Effect::of(&IssueToken { body: anteroom_api::Batch::one(Default::default()) }), Effect::Once);
        assert_eq!(Effect::of(&RetryJob { id: Id(1) }), Effect::Once);
        assert_eq!(Effect::of(&DeleteQueue { queue: name.clone() }), Effect::Once);
        assert_eq!(Effect::of(&read(Some(AckMode::First))), Effect::Repeatable);
        assert_eq!(Effect::of(&CancelJob { id: Id(1) }), Effect::Repeatable);
        assert_eq!(Effect::of(&GetQueue { queue: name }), Effect::Reads);
    }

    #[test]
    fn pauses_stay_short_unless_the_server_asks_for_more() {
        let mut backoff = Backoff::default();
        let asked = Duration::from_secs(7);
        let busy = Error::Busy { problem: Problem::new(Code::Overloaded, ""), retry_after: Some(asked) };
        for _ in 0..100 {
            assert!(backoff.pause_after(&busy) >= asked);
            assert!(backoff.pause_after(&Error::Unreachable(String::new())) <= Backoff::LONGEST);
        }
    }
}
