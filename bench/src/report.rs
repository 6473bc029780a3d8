//! Markdown output.

use anyhow::Result;
use procfs::Current;

use crate::findings;
use crate::options::Options;
use crate::sample::{Figure, Sample};

pub const MIB: f64 = 1024.0 * 1024.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    PerSecond,
    Seconds,
    Bytes,
}

impl Unit {
    pub fn show(self, value: f64) -> String {
        match self {
            Unit::PerSecond => format!("{}/s", count(value.round() as usize)),
            Unit::Seconds if value < 1e-3 => format!("{} µs", rounded(value * 1e6)),
            Unit::Seconds if value < 1.0 => format!("{} ms", rounded(value * 1e3)),
            Unit::Seconds => format!("{} s", rounded(value)),
            Unit::Bytes if value < MIB => format!("{} B", count(value.round() as usize)),
            Unit::Bytes => format!("{} MiB", rounded(value / MIB)),
        }
    }
}

/// A whole number with commas between its thousands.
pub fn count(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// About three significant digits.
pub fn rounded(value: f64) -> String {
    match value {
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => count(value.round() as usize),
    }
}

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

pub fn machine() -> Result<String> {
    Ok(format!(
        "{} cores ({}) with {:.0} GiB of memory",
        std::thread::available_parallelism()?,
        procfs::CpuInfo::current()?.model_name(0).unwrap_or("unknown model"),
        procfs::Meminfo::current()?.mem_total as f64 / MIB / 1024.0,
    ))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_shown_in_a_readable_unit() {
        assert_eq!(Unit::PerSecond.show(1_002_030.4), "1,002,030/s");
        assert_eq!(Unit::Seconds.show(0.000_012_34), "12.3 µs");
        assert_eq!(Unit::Seconds.show(0.94), "940 ms");
        assert_eq!(Unit::Bytes.show(150.0), "150 B");
        assert_eq!(Unit::Bytes.show(30.0 * MIB), "30.0 MiB");
    }
}
