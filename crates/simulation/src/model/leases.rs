//! One worker at a time has a job, and keeps it for as long as it keeps its own promise.

use super::{Call, Model, Moment, Noun, Object, Verdict, list, number, queues::may_be_taken_away, text};
use crate::scheduler::SECOND;

struct Lease<'a> {
    claim: &'a Call,
    /// The calls made with it.
    reports: Vec<&'a Call>,
    /// Seconds between heartbeats, if it promised any.
    period: Option<u64>,
    timeout: u64,
}

impl Lease<'_> {
    fn heartbeats(&self) -> impl DoubleEndedIterator<Item = &&Call> {
        self.reports.iter().filter(|call| call.request.name == "RenewLease")
    }

    /// Whether its worker or the clock may have ended it.
    fn may_be_over(&self, model: &Model<'_>, at: Moment) -> bool {
        let renewed = self.heartbeats().rfind(|call| call.is_answered()).map_or(self.claim.sent, |call| call.sent);
        let is_given_up = |call: &&Call| call.request.name != "RenewLease" && call.sent < at && call.may_have_run();
        renewed < at
            && (self.reports.iter().any(is_given_up)
                || model.clock.may_have_passed(self.timeout, self.claim.sent, at)
                || self.period.is_some_and(|period| model.clock.may_have_passed(period, renewed, at)))
    }

    fn must_be_over(&self, model: &Model<'_>, at: Moment) -> bool {
        let claimed = self.claim.latest().or_since(self.claim.sent);
        // A restart counts as a heartbeat, and so does the end of the commit that a stall held up.
        let stalls =
            model.history.stalls.iter().map(|(at, micros)| Moment { micros: at.micros + micros + SECOND / 2, ..*at });
        let signs = self.heartbeats().map(|call| call.sent).chain(model.history.loads.iter().copied()).chain(stalls);
        let renewed =
            signs.filter(|sign| *sign < at).chain([claimed]).max_by_key(|sign| sign.micros).unwrap_or(claimed);
        model.clock.must_have_passed(self.timeout, claimed, at)
            || self.period.is_some_and(|period| model.clock.must_have_passed(period, renewed, at))
    }
}

fn leases<'a>(model: &Model<'a>, job: &Object<'a>) -> Vec<Lease<'a>> {
    let claims = job.sights.iter().filter(|sight| sight.call.request.name == "ClaimJobs");
    let leases = claims.map(|sight| {
        let (claim, lease) = (sight.call, &sight.item["lease"]);
        let verbs = ["RenewLease", "CompleteJob", "FailJob", "ReleaseJob"].into_iter();
        let reports = verbs.flat_map(|verb| model.about(verb, job.id)).filter(|call| call.request.lease == text(lease));
        let in_claims = model.named("ClaimJobs").filter(|call| list(&call.request.body["complete"]).contains(lease));
        // A deleted queue comes back with the default.
        let timeout = match text(&sight.item["timeout"]) {
            "15m" => 900,
            _ => model.plan.queue.timeout,
        };
        let period = Some(number(&claim.request.body["lease"])).filter(|seconds| *seconds > 0);
        Lease { claim, reports: reports.chain(in_claims).collect(), period, timeout }
    });
    leases.collect()
}

pub fn check(model: &Model<'_>) -> Verdict {
    for job in model.all(Noun::Job) {
        let leases = leases(model, job);
        for (place, lease) in leases.iter().enumerate() {
            let claim = lease.claim;
            for other in &leases[place + 1..] {
                require!(
                    lease.may_be_over(model, other.claim.latest()) || other.may_be_over(model, claim.latest()),
                    "one worker at a time has a job",
                    "{job} is in {claim} and in {}",
                    other.claim
                );
            }
            for sight in job.seen_after(claim).filter(|sight| ["scheduled", "ready", "dead"].contains(&sight.state)) {
                let at = sight.call.latest().max(Moment { order: sight.call.sent.order + 1, ..sight.call.sent });
                require!(lease.may_be_over(model, at), "a live worker keeps its job", "{job} of {claim} is {sight}");
            }
            for report in lease.reports.iter().filter(|call| call.request.name != "ClaimJobs") {
                if report.refusal().is_some_and(|code| ["lease_lost", "timed_out", "cancelled"].contains(&code)) {
                    let is_over = lease.may_be_over(model, report.sent) || may_be_taken_away(model, job, report);
                    require!(is_over, "a live worker keeps its job", "{job} of {claim} is refused in {report}");
                }
                let is_repeat =
                    lease.reports.iter().any(|call| call.sent < report.sent && call.request.name != "RenewLease");
                if report.is_answered() && (!is_repeat || report.request.name == "RenewLease") {
                    let is_overtaken =
                        leases.iter().any(|other| claim.precedes(other.claim) && other.claim.precedes(report));
                    require!(
                        !is_overtaken && !lease.must_be_over(model, report.sent),
                        "a lease that is over is refused",
                        "{job} of {claim} is accepted in {report}"
                    );
                }
            }
        }
    }
    Ok(())
}
