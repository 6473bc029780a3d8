//! Figures as people read them.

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
