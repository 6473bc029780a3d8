//! Which commits still hold the last change of a live record.
//!
//! Commits are counted in spans of several. Only the oldest span can go, because a tombstone must outlive the changes
//! before it.

use std::collections::VecDeque;

use super::Usage;

/// Where a record's last change lies.
#[derive(Clone, Copy, Debug)]
pub struct Stored {
    /// Counted afresh at each load, and may wrap.
    pub(super) span: u32,
    size: u32,
}

#[derive(Default)]
struct Span {
    last_seq: u64,
    usage: Usage,
}

pub struct Spans {
    /// The last is open: changes go there.
    spans: VecDeque<Span>,
    first: u32,
    span_bytes: u64,
    usage: Usage,
}

impl Spans {
    pub fn new(span_bytes: u64) -> Self {
        Self { spans: [Span::default()].into(), first: 0, span_bytes, usage: Usage::default() }
    }

    /// Leaves out the oldest spans if they are about to be cut.
    pub fn usage(&self) -> Usage {
        let dead = self.spans.iter().take_while(|span| span.usage.live == 0).map(|span| span.usage.bytes);
        Usage { bytes: self.usage.bytes - dead.sum::<u64>(), ..self.usage }
    }

    fn open(&mut self) -> &mut Span {
        self.spans.back_mut().expect("one span is always open")
    }

    /// Counts a change in the commit that is being gathered or replayed.
    pub fn hold(&mut self, size: usize) -> Stored {
        self.open().usage.live += size as u64;
        self.usage.live += size as u64;
        Stored { span: self.first.wrapping_add(self.spans.len() as u32 - 1), size: size as u32 }
    }

    /// Stops counting a change that a later one supersedes.
    pub fn release(&mut self, stored: Stored) {
        self.spans[stored.span.wrapping_sub(self.first) as usize].usage.live -= u64::from(stored.size);
        self.usage.live -= u64::from(stored.size);
    }

    pub fn end_commit(&mut self, seq: u64, bytes: usize) {
        self.usage.bytes += bytes as u64;
        let open = self.open();
        open.last_seq = seq;
        open.usage.bytes += bytes as u64;
        if open.usage.bytes >= self.span_bytes {
            self.spans.push_back(Span::default());
        }
    }

    pub fn can_cut(&self) -> bool {
        self.spans.len() > 1 && self.spans[0].usage.live == 0
    }

    /// Forgets the oldest spans that hold nothing live, up to about `limit` bytes. Returns their last commit.
    pub fn cut(&mut self, limit: u64) -> Option<u64> {
        let (mut through, goal) = (None, self.usage.bytes.saturating_sub(limit));
        while self.can_cut() && self.usage.bytes > goal {
            let span = self.spans.pop_front()?;
            self.first = self.first.wrapping_add(1);
            self.usage.bytes -= span.usage.bytes;
            through = Some(span.last_seq);
        }
        through
    }

    /// The first and the number of the closed spans that make up the oldest third of the bytes.
    pub fn oldest_third(&self) -> (u32, u32) {
        let mut bytes = 0;
        let closed = self.spans.range(..self.spans.len() - 1);
        let count = closed.take_while(|span| {
            let wanted = bytes < self.usage.bytes / 3;
            bytes += span.usage.bytes;
            wanted
        });
        (self.first, count.count() as u32)
    }
}
