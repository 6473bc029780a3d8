//! What one round measured, and the statistics over rounds.

use crate::units::Unit;

/// Something measured, in seconds, bytes or items a second.
#[derive(Clone, Copy, PartialEq)]
pub struct Figure {
    pub name: &'static str,
    pub unit: Unit,
}

impl Figure {
    pub const fn new(name: &'static str, unit: Unit) -> Self {
        Self { name, unit }
    }
}

pub const RATE: Figure = Figure::new("Rate", Unit::PerSecond);
pub const P50: Figure = Figure::new("p50", Unit::Seconds);
pub const P99: Figure = Figure::new("p99", Unit::Seconds);
pub const SERVER_CPU: Figure = Figure::new("Server CPU each", Unit::Seconds);
pub const DRIVER_CPU: Figure = Figure::new("Driver CPU each", Unit::Seconds);
pub const PEAK_MEMORY: Figure = Figure::new("Peak memory", Unit::Bytes);

#[derive(Default)]
pub struct Sample(Vec<(Figure, f64)>);

impl Sample {
    pub fn with(mut self, figure: Figure, value: f64) -> Self {
        match self.0.iter_mut().find(|(known, _)| *known == figure) {
            Some(entry) => entry.1 = value,
            None => self.0.push((figure, value)),
        }
        self
    }

    pub fn with_latencies(self, mut seconds: Vec<f64>) -> Self {
        self.with(P50, percentile(&mut seconds, 50)).with(P99, percentile(&mut seconds, 99))
    }

    pub fn get(&self, figure: Figure) -> Option<f64> {
        self.0.iter().find(|(known, _)| *known == figure).map(|(_, value)| *value)
    }

    /// Empty if it was not measured.
    pub fn shown(&self, figure: Figure) -> String {
        self.get(figure).map(|value| figure.unit.show(value)).unwrap_or_default()
    }

    pub fn figures(&self) -> impl Iterator<Item = (Figure, f64)> {
        self.0.iter().copied()
    }

    /// The median of each figure on its own.
    pub fn median(rounds: &[Sample]) -> Sample {
        let median_of = |(figure, _)| {
            let mut values: Vec<f64> = rounds.iter().filter_map(|round| round.get(figure)).collect();
            (figure, percentile(&mut values, 50))
        };
        Sample(rounds[0].figures().map(median_of).collect())
    }
}

/// By nearest rank, so the answer is always a value that was measured.
pub fn percentile(values: &mut [f64], percent: usize) -> f64 {
    let rank = (values.len() * percent).div_ceil(100);
    *values.select_nth_unstable_by(rank - 1, f64::total_cmp).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let mut values: Vec<f64> = (1..=200).rev().map(f64::from).collect();
        assert_eq!(percentile(&mut values, 50), 100.0);
        assert_eq!(percentile(&mut values, 99), 198.0);
        assert_eq!(percentile(&mut [7.0], 99), 7.0);
    }

    #[test]
    fn each_figure_has_its_own_median() {
        let round = |rate, p99| Sample::default().with(RATE, rate).with(P99, p99);
        let median = Sample::median(&[round(1.0, 20.0), round(2.0, 30.0), round(9.0, 10.0)]);
        assert_eq!((median.get(RATE), median.get(P99)), (Some(2.0), Some(20.0)));
    }
}
