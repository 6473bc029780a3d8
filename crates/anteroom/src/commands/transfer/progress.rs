//! How far a long command has come: a bar on a terminal, and elsewhere a line now and then.

use std::time::{Duration, Instant};

use anteroom_server::transfer::Summary;
use bytesize::ByteSize;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output;

const LINE_EVERY: Duration = Duration::from_secs(10);

/// The bar is gone once this is dropped.
pub struct Progress {
    verb: &'static str,
    bar: ProgressBar,
    said_at: Instant,
}

impl Progress {
    pub fn new(verb: &'static str) -> Self {
        let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar}").expect("the template is right");
        let bar = ProgressBar::no_length().with_style(style).with_message(verb).with_finish(ProgressFinish::AndClear);
        // It also turns while a log is replayed, of which there is nothing to count.
        bar.enable_steady_tick(Duration::from_millis(200));
        Self { verb, bar, said_at: Instant::now() }
    }

    pub fn show(&mut self, Summary { namespace, records, expected, bytes, .. }: &Summary) {
        let text = format!("{} {namespace}: {records} of {expected} records, {}", self.verb, ByteSize::b(*bytes));
        if self.bar.is_hidden() && self.said_at.elapsed() >= LINE_EVERY {
            self.said_at = Instant::now();
            output::say(&text);
        }
        self.bar.set_length(*expected);
        self.bar.set_position(*records);
        self.bar.set_message(output::inert(&text));
    }
}
