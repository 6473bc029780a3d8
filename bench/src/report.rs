//! Markdown output.

use anyhow::Result;

use crate::findings;
use crate::options::Options;
use crate::process::machine;
use crate::sample::{Figure, Sample};

pub fn verdict(limit: &str, met: bool) -> String {
    format!("{limit}: {}", if met { "met" } else { "**missed**" })
}

pub fn table(header: &[&str], rows: &[Vec<String>]) {
    print!("{}", markdown(header, rows));
}

/// A table and the empty line after it, or nothing if there are no rows.
pub fn markdown(header: &[&str], rows: &[Vec<String>]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let rows: String = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {} |\n|{}\n{rows}\n", header.join(" | "), "---|".repeat(header.len()))
}

/// One line for each figure of `sample`, judged where `limits` gives its greatest allowed value.
pub fn against_limits(subject: &str, sample: &Sample, limits: &[(Figure, f64)]) {
    let row = |(figure, value): (Figure, f64)| {
        let limit = limits.iter().find(|(limited, _)| *limited == figure);
        let judged = limit.map(|(_, limit)| {
            let (work, shown) = (format!("{subject}: {}", figure.name.to_lowercase()), figure.unit.show(*limit));
            findings::limit(work, figure.unit.show(value), shown.clone(), value <= *limit);
            verdict(&shown, value <= *limit)
        });
        vec![figure.name.to_owned(), figure.unit.show(value), judged.unwrap_or_default()]
    };
    table(&[subject, "Measured", "Limit"], &sample.figures().map(row).collect::<Vec<_>>());
}

/// Shows a round as it ends, so that the spread behind each median can be seen.
pub fn progress(subject: &str, round: u32, sample: &Sample) {
    let figures: Vec<_> =
        sample.figures().map(|(figure, value)| format!("{} {}", figure.name, figure.unit.show(value))).collect();
    eprintln!("  {subject}, round {round}: {}", figures.join(", "));
}

pub fn preamble(options: &Options) -> Result<()> {
    let rounds = match options.rounds() {
        1 => "Each figure is from a single round".to_owned(),
        rounds => format!("Each figure is the median of {rounds} rounds, in which the sides take turns"),
    };
    println!(
        "Measured on {}; servers and drivers share them and talk over loopback. {rounds}. Payloads are {} bytes.\n",
        machine()?,
        crate::ledger::PAYLOAD_BYTES,
    );
    if options.shrink() > 1 {
        println!("**A trial run:** sizes are divided by {}, but limits are for the full sizes.\n", options.shrink());
    }
    Ok(())
}
