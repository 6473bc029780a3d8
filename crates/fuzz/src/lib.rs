//! What must hold for any input to a parser. `tests/seeded.rs` tries seeded mutations, and `scripts/fuzz` libFuzzer's.

mod edits;
mod namespace;
mod records;
mod requests;
mod routine;
mod values;

pub struct Target {
    pub name: &'static str,
    /// Good inputs, from which the others are made.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Panics if a property does not hold.
    run: fn(&[u8]),
    /// How many inputs the seeded test tries.
    pub cases: usize,
    /// The most bytes that it may hold at once, besides [`MEMORY_PER_BYTE`] for each of the input.
    memory: u64,
}

const MEMORY_PER_BYTE: u64 = 1024;

pub const TARGETS: [Target; 7] = [
    Target { name: "values", seeds: values::seeds, run: values::run, cases: 5000, memory: 64 << 10 },
    Target { name: "times", seeds: values::time_seeds, run: values::run_times, cases: 5000, memory: 256 << 10 },
    Target { name: "cron", seeds: values::cron_seeds, run: values::run_cron, cases: 1000, memory: 256 << 10 },
    Target { name: "commits", seeds: records::commit_seeds, run: records::run_commit, cases: 2000, memory: 1 << 20 },
    Target { name: "lines", seeds: records::line_seeds, run: records::run_line, cases: 2000, memory: 1 << 20 },
    Target { name: "exports", seeds: edits::seeds, run: edits::run, cases: 300, memory: 16 << 20 },
    Target { name: "requests", seeds: requests::seeds, run: requests::run, cases: 300, memory: 16 << 20 },
];

impl Target {
    pub fn check(&self, input: &[u8]) {
        let peak = allocation_counter::measure(|| (self.run)(input)).bytes_max;
        assert!(peak <= self.memory + MEMORY_PER_BYTE * input.len() as u64, "{} bytes took {peak}", input.len());
    }
}

fn lines_of(text: &str) -> Vec<Vec<u8>> {
    text.lines().map(|line| line.trim().into()).collect()
}
