//! Everything that commands print. Users' text passes through [`inert`] on its way to a terminal.

use std::{
    fmt::{Display, Write as _},
    io::{self, IsTerminal, Write},
};

use anteroom_api::{Target, WaitingFor};
use anyhow::{Context, Result};
use comfy_table::{Table, presets::NOTHING};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, value::RawValue};

/// Fields that hold callers' own JSON, which is shown as it was written.
const VERBATIM: [&str; 5] = ["payload", "result", "progress", "reply", "data"];

#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
pub struct PipeClosed;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
    pub is_terminal: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, is_terminal: io::stdout().is_terminal() }
    }

    /// One line of plain text.
    pub fn line(self, text: impl Display) -> Result<()> {
        write(inert(&text.to_string()) + "\n")
    }

    /// JSON text: byte for byte into a pipe, and as the same value without control characters on a terminal.
    pub fn json_text(self, text: &str) -> Result<()> {
        if !self.is_terminal {
            return write(format!("{text}\n"));
        }
        let lines = text.lines().map(|line| inert(&line.replace(['\r', '\t'], " ")) + "\n");
        write(lines.collect::<String>())
    }

    pub fn json_value(self, value: &impl Serialize) -> Result<()> {
        let text = if self.is_terminal { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) };
        self.json_text(&text?)
    }

    /// The body of any answer. Into a pipe it goes unchanged, apart from a line break after JSON.
    pub fn answer(self, body: &[u8]) -> Result<()> {
        if let Ok(json) = serde_json::from_slice::<&RawValue>(body) {
            return self.json_text(json.get());
        }
        if self.is_terminal {
            String::from_utf8_lossy(body).lines().try_for_each(|line| self.line(line))
        } else {
            write(body)
        }
    }

    /// An object that was asked for: a field to a line.
    pub fn object(self, object: &impl Serialize) -> Result<()> {
        if self.json {
            return self.json_value(object);
        }
        let text = serde_json::to_string(object)?;
        let mut rows = Vec::new();
        for (name, value) in fields(&text).filter(|(name, _)| name != "version") {
            let items = serde_json::from_str(value.get()).ok().filter(|_| !VERBATIM.contains(&&*name));
            let mut label = name.clone();
            for item in items.unwrap_or_else(|| vec![value]) {
                rows.push(vec![std::mem::take(&mut label), describe(&name, item)]);
            }
        }
        self.rows(rows)
    }

    /// An object that was made or changed: `brief` in its place, unless JSON is wanted.
    pub fn outcome(self, object: &impl Serialize, brief: impl Display) -> Result<()> {
        if self.json { self.json_value(object) } else { self.line(brief) }
    }

    /// A remark for a person, which scripts do not see.
    pub fn hint(self, text: impl Display) {
        if self.is_terminal && !self.json {
            say(&text.to_string());
        }
    }

    /// Aligned on a terminal, and separated by tabs elsewhere.
    fn rows(self, rows: Vec<Vec<String>>) -> Result<()> {
        let rows = rows.into_iter().map(|row| row.iter().map(|cell| inert(cell)).collect::<Vec<_>>());
        if !self.is_terminal {
            return write(rows.map(|row| row.join("\t") + "\n").collect::<String>());
        }
        let mut table = Table::new();
        table.load_style(NOTHING).add_rows(rows);
        for column in table.column_iter_mut() {
            column.set_padding((0, 2));
        }
        write(table.trim_fmt() + "\n")
    }
}

/// A list that is printed as its pages arrive, except on a terminal, where columns need all rows to line up.
pub struct Listing {
    out: Output,
    /// Paths into an item's JSON, such as `counts/ready`.
    columns: &'static [&'static str],
    held: Vec<Vec<String>>,
    count: usize,
}

impl Listing {
    pub fn new(out: Output, columns: &'static [&'static str]) -> Self {
        Self { out, columns, held: Vec::new(), count: 0 }
    }

    pub fn add(&mut self, items: &[impl Serialize]) -> Result<()> {
        let mut json = String::new();
        for item in items {
            if self.out.json {
                write!(json, "{}{}", if self.count == 0 { "[" } else { "\n," }, serde_json::to_string(item)?)?;
            } else {
                let item = serde_json::to_value(item)?;
                self.held.push(self.columns.iter().map(|path| cell(item.pointer(&format!("/{path}")))).collect());
            }
            self.count += 1;
        }
        match self.out {
            Output { json: true, .. } if !json.is_empty() => self.out.json_text(json.trim_start()),
            Output { json: false, is_terminal: false } => self.out.rows(std::mem::take(&mut self.held)),
            _ => Ok(()),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        if self.out.json {
            return self.out.json_text(if self.count == 0 { "[]" } else { "]" });
        }
        if self.held.is_empty() {
            self.out.hint("Nothing to list.");
            return Ok(());
        }
        let heading = |path: &&str| path.rsplit('/').next().unwrap_or(path).to_uppercase();
        self.held.insert(0, self.columns.iter().map(heading).collect());
        self.out.rows(self.held)
    }
}

fn cell(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(items)) => {
            items.iter().map(|item| cell(item.get("name").or(Some(item)))).collect::<Vec<_>>().join(", ")
        }
        Some(Value::Object(fields)) if fields.contains_key("sentence") => cell(fields.get("code")),
        Some(other) => other.to_string(),
    }
}

/// The fields of a JSON object that are not null. They stay raw, since a payload may hold numbers that no type does.
fn fields(object: &str) -> impl Iterator<Item = (String, &RawValue)> {
    let fields: IndexMap<String, &RawValue> = serde_json::from_str(object).unwrap_or_default();
    fields.into_iter().filter(|(_, value)| value.get() != "null")
}

fn describe(name: &str, value: &RawValue) -> String {
    let text = value.get();
    if VERBATIM.contains(&name) {
        one_line(text)
    } else if let Ok(WaitingFor { code, sentence, .. }) = serde_json::from_str(text) {
        format!("{code}: {sentence}")
    } else if let ("notify" | "target", Ok(target)) = (name, serde_json::from_str(text)) {
        // As flags take it.
        match target {
            Target::Queue(name) => format!("queue:{name}"),
            Target::Mailbox { name, ttl: None } => format!("mailbox:{name}"),
            Target::Mailbox { name, ttl: Some(ttl) } => format!("mailbox:{name}  ttl={ttl}"),
        }
    } else if text.starts_with('{') {
        fields(text).map(|(name, value)| format!("{name}={}", describe(&name, value))).collect::<Vec<_>>().join("  ")
    } else {
        serde_json::from_str(text).unwrap_or_else(|_| text.to_owned())
    }
}

/// The same JSON value on one line. Inside its strings, line breaks and tabs are escaped already.
pub fn one_line(json: &str) -> String {
    json.split(['\n', '\r', '\t']).map(str::trim_ascii).collect()
}

/// Spells out, as JSON would, the characters that a terminal obeys: controls, and overrides of the text's direction.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' => safe.push_str("\\n"),
            '\t' => safe.push_str("\\t"),
            '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                safe.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => safe.push(character),
        }
    }
    safe
}

/// One line on standard error. If that is closed, there is nobody left to tell.
pub fn say(line: &str) {
    let _ = io::stderr().write_all((inert(line) + "\n").as_bytes());
}

/// Bytes for standard output, as they are.
pub fn write(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(PipeClosed.into()),
        written => written.context("cannot write to standard output"),
    }
}
