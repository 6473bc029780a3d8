//! Runs the sides of a workload in alternating rounds, and judges Anteroom against each peer.

use anyhow::{Context, Result};
use futures_util::future::LocalBoxFuture;

use crate::options::{Options, Program};
use crate::report::{self, Unit};
use crate::sample::{Figure, Sample};

/// One way to do a workload.
pub struct Side<'a> {
    program: Program,
    name: &'static str,
    /// Asked only of a side that runs, since it may need the program installed.
    setup: Box<dyn Fn() -> Result<String> + 'a>,
    target: Option<Target>,
    round: Box<dyn Round + 'a>,
}

/// How many times better than a peer Anteroom must be, and how many we are after.
#[derive(Clone, Copy)]
struct Target {
    floor: f64,
    goal: f64,
}

trait Round {
    fn run(&self) -> LocalBoxFuture<'_, Result<Sample>>;
}

impl<F: AsyncFn() -> Result<Sample>> Round for F {
    fn run(&self) -> LocalBoxFuture<'_, Result<Sample>> {
        Box::pin(self())
    }
}

impl<'a> Side<'a> {
    pub fn new(program: Program, name: &'static str, round: impl AsyncFn() -> Result<Sample> + 'a) -> Self {
        Self { program, name, setup: Box::new(|| Ok(String::new())), target: None, round: Box::new(round) }
    }

    pub fn set_up(self, describe: impl Fn() -> Result<String> + 'a) -> Self {
        Self { setup: Box::new(describe), ..self }
    }

    pub fn must_lead_by(self, floor: f64, goal: f64) -> Self {
        Self { target: Some(Target { floor, goal }), ..self }
    }
}

/// Prints each side's set-up, and a table of `columns` that is judged by the first of them.
pub async fn compare(options: &Options, columns: &[Figure], mut sides: Vec<Side<'_>>) -> Result<()> {
    sides.retain(|side| options.includes(side.program));
    for side in &sides {
        println!("- **{}**: {}.", side.name, (side.setup)()?);
    }
    println!();
    let medians = alternate(options, &sides).await?;

    let judged = columns[0];
    let ours = sides.iter().position(|side| side.program == Program::Anteroom).and_then(|at| medians[at].get(judged));
    let row = |(side, median): (&Side, &Sample)| {
        let mut row = vec![side.name.to_owned()];
        row.extend(columns.iter().map(|column| median.get(*column).map_or_else(String::new, |v| column.unit.show(v))));
        let theirs = median.get(judged).filter(|_| side.program != Program::Anteroom);
        row.extend(ours.zip(theirs).map(|(us, them)| judge(judged, us, them, side.target)).unwrap_or_default());
        row
    };
    let mut header = vec![""];
    header.extend(columns.iter().map(|column| column.name));
    header.extend(["Anteroom's lead", "Floor", "Goal"]);
    report::table(&header, &sides.iter().zip(&medians).map(row).collect::<Vec<_>>());
    Ok(())
}

/// The median of each side. Taking turns spreads the machine's slow moments over all of them.
async fn alternate(options: &Options, sides: &[Side<'_>]) -> Result<Vec<Sample>> {
    let mut samples: Vec<Vec<Sample>> = sides.iter().map(|_| Vec::new()).collect();
    for round in 1..=options.rounds() {
        for (side, samples) in sides.iter().zip(&mut samples) {
            let sample = side.round.run().await.context(side.name)?;
            report::progress(side.name, round, &sample);
            samples.push(sample);
        }
    }
    Ok(samples.iter().map(|rounds| Sample::median(rounds)).collect())
}

/// Prints the medians of a workload that has limits instead of a peer.
pub async fn alone(
    options: &Options,
    subject: &'static str,
    limits: &[(Figure, f64)],
    round: impl AsyncFn() -> Result<Sample>,
) -> Result<()> {
    let medians = alternate(options, &[Side::new(Program::Anteroom, subject, round)]).await?;
    report::against_limits(subject, &medians[0], limits);
    Ok(())
}

fn judge(figure: Figure, ours: f64, theirs: f64, target: Option<Target>) -> [String; 3] {
    let lead = if figure.unit == Unit::PerSecond { ours / theirs } else { theirs / ours };
    let verdict = |wanted: f64| report::verdict(&format!("{wanted}x"), lead >= wanted);
    let [floor, goal] = target.map(|target| [target.floor, target.goal].map(verdict)).unwrap_or_default();
    [format!("{}x", report::rounded(lead)), floor, goal]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::{P99, RATE};

    #[test]
    fn a_lead_is_a_higher_rate_or_a_shorter_time() {
        let target = Some(Target { floor: 1.3, goal: 2.0 });
        assert_eq!(judge(RATE, 150.0, 100.0, target), ["1.50x", "1.3x: met", "2x: **missed**"]);
        assert_eq!(judge(P99, 0.2, 0.1, target), ["0.50x", "1.3x: **missed**", "2x: **missed**"]);
        assert_eq!(judge(P99, 0.1, 0.4, None), ["4.00x", "", ""]);
    }
}
