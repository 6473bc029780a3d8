//! Reads JSON Lines into jobs, on a thread of its own and only a little ahead of the sender.

use std::io::{BufRead, BufReader, Read};

use anteroom_api::{Json, MAX_BATCH, parse, queues::NewJob};
use tokio::sync::mpsc;

/// No server takes a longer request by default, and a file without line breaks must not fill memory.
const MAX_LINE_BYTES: u64 = 16 << 20;
const BUFFER_BYTES: usize = 1 << 20;
const CHUNKS_AHEAD: usize = 16;

/// What a line means.
pub struct Format {
    /// What the flags say.
    pub defaults: NewJob,
    /// Whether a line is a job, and not just its payload.
    pub whole_jobs: bool,
}

pub struct Line {
    pub place: Place,
    pub job: NewJob,
}

#[derive(Clone, Copy)]
pub struct Place {
    /// Counted from 1, blank lines included, as editors do.
    pub number: u64,
    pub bytes: usize,
    /// How far into the input the line ends.
    pub end: u64,
}

pub struct BadLine {
    pub number: u64,
    pub why: String,
}

/// Starts reading. The good lines before a bad one all arrive before it, and nothing arrives after it.
pub fn start(
    input: impl Read + Send + 'static,
    format: Format,
    from_line: u64,
) -> mpsc::Receiver<Result<Vec<Line>, BadLine>> {
    let (sender, receiver) = mpsc::channel(CHUNKS_AHEAD);
    std::thread::spawn(move || {
        let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
        let (mut chunk, mut text, mut end) = (Vec::new(), Vec::new(), 0);
        let bad = (1..).find_map(|number| {
            // The next read may block for long, as behind `tail -f`, and what has been read should not wait for it.
            let is_due = chunk.len() == MAX_BATCH || (!chunk.is_empty() && !input.buffer().contains(&b'\n'));
            if is_due && sender.blocking_send(Ok(std::mem::take(&mut chunk))).is_err() {
                return Some(None);
            }
            text.clear();
            let read = match number < from_line {
                true => input.skip_until(b'\n'),
                false => input.by_ref().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut text),
            };
            let bytes = match read {
                Ok(0) => return Some(None),
                Ok(bytes) => bytes,
                Err(error) => return Some(Some(BadLine { number, why: format!("cannot be read: {error}") })),
            };
            end += bytes as u64;
            match format.read(&text) {
                Ok(job) => chunk.extend(job.map(|job| Line { place: Place { number, bytes, end }, job })),
                Err(why) => return Some(Some(BadLine { number, why })),
            }
            None
        });
        // Sending fails only when the sender has stopped for a reason of its own.
        let _ = [Ok(chunk)].into_iter().chain(bad.flatten().map(Err)).try_for_each(|last| sender.blocking_send(last));
    });
    receiver
}

impl Format {
    /// The job on a line, or none if it is blank.
    fn read(&self, line: &[u8]) -> Result<Option<NewJob>, String> {
        if line.len() as u64 > MAX_LINE_BYTES {
            return Err(format!("is longer than {} MiB", MAX_LINE_BYTES >> 20));
        }
        let line = std::str::from_utf8(line)
            .map_err(|error| format!("is not UTF-8 at byte {}: save the file as UTF-8", error.valid_up_to() + 1))?;
        // Files that were joined with `cat` have a byte order mark in the middle.
        let line = line.trim_start_matches('\u{feff}').trim_ascii_end();
        if line.is_empty() {
            return Ok(None);
        }
        let json: Json = serde_json::from_str(line).map_err(|error| not_json(line, &error))?;
        let defaults = self.defaults.clone();
        if !self.whole_jobs {
            return Ok(Some(NewJob { payload: json, ..defaults }));
        }
        let job: NewJob = parse::body(line.as_bytes()).map_err(|problem| format!("is not a job: {problem}"))?;
        let has_time = job.at.is_some() || job.delay.is_some();
        let (at, delay) = if has_time { (job.at, job.delay) } else { (defaults.at, defaults.delay) };
        Ok(Some(NewJob {
            at,
            delay,
            time_zone: job.time_zone.or(defaults.time_zone.filter(|_| at.is_some())),
            priority: job.priority.or(defaults.priority),
            group: job.group.or(defaults.group),
            on_conflict: job.on_conflict.or(defaults.on_conflict.filter(|_| job.key.is_some())),
            order_key: job.order_key.or(defaults.order_key),
            timeout: job.timeout.or(defaults.timeout),
            max_attempts: job.max_attempts.or(defaults.max_attempts),
            ..job
        }))
    }
}

fn not_json(line: &str, error: &serde_json::Error) -> String {
    let advice = if line.contains('\r') {
        ". Lines end with LF or CRLF, not with CR alone"
    } else if line.contains('\0') {
        ". It has NUL bytes: save the file as UTF-8"
    } else if error.is_eof() || line.ends_with(',') {
        ". Each line holds one whole JSON value, as `jq -c` prints them"
    } else {
        ""
    };
    format!("is not JSON: {}{advice}", error.to_string().replace(" at line 1 column ", " at column "))
}
