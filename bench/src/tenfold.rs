//! The time of each call on two servers that differ tenfold in one respect.

use std::time::Instant;

use anyhow::{Context, Result};

use crate::findings;
use crate::options::Options;
use crate::report;
use crate::sample::{Figure, Sample, percentile};
use crate::units::{Unit, count};

const LIMIT: f64 = 1.5;
const WARM_UP_TURNS: usize = 20;
pub const TURNS: usize = 300;
/// Short enough that a page is as long at either size.
pub const PAGE: usize = 20;

/// A server filled to one size.
pub trait Subject {
    /// Makes each call once, and leaves the size as it was.
    async fn turn(&mut self, times: &mut Times) -> Result<()>;
}

pub async fn compare_sizes<S: Subject>(
    options: &Options,
    name: &str,
    size: usize,
    prepare: impl AsyncFn(usize) -> Result<S>,
) -> Result<()> {
    let compare = async {
        let mut subjects = [prepare(size / 10).await?, prepare(size).await?];
        round(&mut subjects, WARM_UP_TURNS).await?;
        let mut rounds = [Vec::new(), Vec::new()];
        for number in 1..=options.rounds() {
            let samples = round(&mut subjects, TURNS).await?;
            for ((sample, rounds), size) in samples.into_iter().zip(&mut rounds).zip([size / 10, size]) {
                report::progress(&format!("{name}: {}", count(size)), number, &sample);
                rounds.push(sample);
            }
        }
        judge(name, size, &rounds);
        anyhow::Ok(())
    };
    compare.await.with_context(|| name.to_owned())
}

/// The sizes alternate at every turn: a call this short swings twofold with the machine's state over a whole round.
async fn round(subjects: &mut [impl Subject; 2], turns: usize) -> Result<[Sample; 2]> {
    let mut times = [Times::default(), Times::default()];
    for _ in 0..turns {
        for (subject, times) in subjects.iter_mut().zip(&mut times) {
            subject.turn(times).await?;
        }
    }
    Ok(times.map(Times::medians))
}

/// Prints each call's time at a tenth of `size` and at `size`, from the rounds of each.
fn judge(name: &str, size: usize, rounds: &[Vec<Sample>; 2]) {
    let medians = rounds.each_ref().map(|rounds| Sample::median(rounds));
    let calls =
        || medians[0].figures().zip(medians[1].figures()).map(|((call, small), (_, large))| (call, small, large));
    let row = |(call, small, large): (Figure, f64, f64)| {
        let judged = report::verdict(&format!("{LIMIT}x"), large / small <= LIMIT);
        vec![
            call.name.to_owned(),
            call.unit.show(small),
            call.unit.show(large),
            format!("{:.2}x", large / small),
            judged,
        ]
    };
    report::table(&[name, &count(size / 10), &count(size), "Ratio", "Limit"], &calls().map(row).collect::<Vec<_>>());
    let ratios = calls().map(|(call, small, large)| (call.name.to_lowercase(), large / small));
    if let Some((call, ratio)) = ratios.max_by(|a, b| a.1.total_cmp(&b.1)) {
        let work = format!("Ten times the {}: the call that slows most", name.to_lowercase());
        findings::limit(work, format!("{ratio:.2}x ({call})"), format!("{LIMIT}x"), ratio <= LIMIT);
    }
}

/// Seconds taken, by call.
#[derive(Default)]
pub struct Times(Vec<(&'static str, Vec<f64>)>);

impl Times {
    pub fn medians(self) -> Sample {
        self.0.into_iter().fold(Sample::default(), |sample, (call, mut times)| {
            sample.with(Figure::new(call, Unit::Seconds), percentile(&mut times, 50))
        })
    }

    pub async fn of<T>(&mut self, call: &'static str, work: impl Future<Output = Result<T>>) -> Result<T> {
        let start = Instant::now();
        let outcome = work.await?;
        let seconds = start.elapsed().as_secs_f64();
        match self.0.iter_mut().find(|(known, _)| *known == call) {
            Some((_, times)) => times.push(seconds),
            None => self.0.push((call, vec![seconds])),
        }
        Ok(outcome)
    }
}
