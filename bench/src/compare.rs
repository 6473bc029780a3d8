//! Runs the sides of a workload in alternating rounds, and judges Anteroom against each peer.

use anyhow::{Context, Result};
use futures_util::future::LocalBoxFuture;

use crate::findings::{self, Race, Target};
use crate::options::{Options, Program};
use crate::report;
use crate::sample::{Figure, P50, P99, PEAK_MEMORY, SERVER_CPU, Sample};
use crate::summary::times;
use crate::units::Unit;

/// One way to do a workload.
pub struct Side<'a> {
    program: Program,
    name: &'static str,
    /// Asked only of a side that runs, since it may need the program installed.
    setup: Box<dyn Fn() -> Result<String> + 'a>,
    target: Option<Target>,
    is_spare: bool,
    round: Box<dyn Round + 'a>,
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
        Self {
            program,
            name,
            setup: Box::new(|| Ok(String::new())),
            target: None,
            is_spare: false,
            round: Box::new(round),
        }
    }

    pub fn set_up(self, describe: impl Fn() -> Result<String> + 'a) -> Self {
        Self { setup: Box::new(describe), ..self }
    }

    /// A spare set-up of a peer has been slower than another, and so runs only with `--every-setup`.
    pub fn spare_if(self, is_spare: bool) -> Self {
        Self { is_spare, ..self }
    }

    pub fn must_lead_by(self, floor: f64, goal: f64) -> Self {
        Self { target: Some(Target { floor, goal }), ..self }
    }
}

/// Prints each side's set-up, and a table of `columns` that is judged by the first of them.
pub async fn compare(options: &Options, columns: &[Figure], sides: Vec<Side<'_>>) -> Result<()> {
    run(options, columns, sides).await.map(drop)
}

/// The same, with a line for each peer in the summary, where it is called `work`.
pub async fn race(options: &Options, work: &str, columns: &[Figure], sides: Vec<Side<'_>>) -> Result<()> {
    for race in run(options, columns, sides).await? {
        findings::race(Race { work: work.to_owned(), ..race });
    }
    Ok(())
}

async fn run(options: &Options, columns: &[Figure], mut sides: Vec<Side<'_>>) -> Result<Vec<Race>> {
    sides.retain(|side| options.includes(side.program) && (options.every_setup || !side.is_spare));
    for side in &sides {
        println!("- **{}**: {}.", side.name, (side.setup)()?);
    }
    println!();
    let medians = alternate(options, &sides).await?;
    let (rows, races) = judge(columns, &sides, &medians);
    let mut header = vec![""];
    header.extend(columns.iter().map(|column| column.name));
    header.extend(["Anteroom's lead", "Floor", "Goal"]);
    report::table(&header, &rows);
    Ok(races)
}

/// A line for each side. Of several set-ups of one peer, the verdict is against the best.
fn judge(columns: &[Figure], sides: &[Side<'_>], medians: &[Sample]) -> (Vec<Vec<String>>, Vec<Race>) {
    let (judged, all) = (columns[0], || sides.iter().zip(medians));
    let ours = all().find(|(side, _)| side.program == Program::Anteroom).map(|(_, median)| median);
    let lead_over = |median: &Sample| {
        let ratio = ours?.get(judged)? / median.get(judged)?;
        Some(if judged.unit == Unit::PerSecond { ratio } else { 1.0 / ratio })
    };
    let (mut rows, mut races) = (Vec::new(), Vec::new());
    for (side, median) in all() {
        let mut row = vec![side.name.to_owned()];
        row.extend(columns.iter().map(|column| median.shown(*column)));
        if let Some((ours, lead)) = ours.zip(lead_over(median)).filter(|_| side.program != Program::Anteroom) {
            row.push(times(lead));
            if all().all(|(other, median)| other.program != side.program || lead_over(median) >= Some(lead)) {
                let wanted = side.target.into_iter().flat_map(|target| [target.floor, target.goal]);
                row.extend(wanted.map(|wanted| report::verdict(&format!("{wanted}x"), lead >= wanted)));
                races.push(Race {
                    work: String::new(),
                    peer: side.name.to_owned(),
                    ours: ours.shown(judged),
                    theirs: median.shown(judged),
                    lead,
                    target: side.target,
                    costs: [P50, P99, SERVER_CPU, PEAK_MEMORY].map(|figure| ours.shown(figure)),
                });
            }
        }
        row.resize(columns.len() + 4, String::new());
        rows.push(row);
    }
    (rows, races)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::RATE;

    fn judged(figure: Figure, values: [f64; 3]) -> (Vec<String>, Vec<Race>) {
        let side = |program, name| Side::new(program, name, async || Ok(Sample::default())).must_lead_by(1.3, 2.0);
        let sides = [side(Program::Anteroom, "us"), side(Program::Redis, "plain"), side(Program::Redis, "tuned")];
        let (rows, races) = judge(&[figure], &sides, &values.map(|value| Sample::default().with(figure, value)));
        (rows.iter().map(|row| row[2..].join("|")).collect(), races)
    }

    #[test]
    fn the_verdict_is_against_a_peers_best_set_up() {
        let (rows, races) = judged(RATE, [150.0, 50.0, 100.0]);
        assert_eq!(rows, ["||", "3.00x||", "1.50x|1.3x: met|2x: **missed**"]);
        assert_eq!((races.len(), &*races[0].peer, races[0].lead), (1, "tuned", 1.5));
    }

    #[test]
    fn a_lead_in_time_is_a_shorter_one() {
        assert_eq!(judged(P99, [0.2, 0.1, 0.8]).0, ["||", "0.50x|1.3x: **missed**|2x: **missed**", "4.00x||"]);
    }
}
