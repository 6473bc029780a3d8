//! What a workload found, for the summaries and charts. A process runs one workload, so it has one such record.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::process;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Findings {
    pub machine: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub races: Vec<Race>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub limits: Vec<Limit>,
    /// SVG, by file name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub charts: BTreeMap<String, String>,
}

/// Anteroom against the best set-up of one peer.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Race {
    pub work: String,
    pub peer: String,
    pub ours: String,
    pub theirs: String,
    /// How many times better Anteroom is.
    pub lead: f64,
    pub target: Option<Target>,
    /// Anteroom's p50, p99, CPU time for each item and peak memory.
    pub costs: [String; 4],
}

/// How many times better than a peer Anteroom must be, and how many we are after.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Target {
    pub floor: f64,
    pub goal: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Limit {
    pub work: String,
    pub measured: String,
    pub limit: String,
    pub is_met: bool,
}

fn found() -> MutexGuard<'static, Findings> {
    static FOUND: LazyLock<Mutex<Findings>> = LazyLock::new(Mutex::default);
    FOUND.lock().expect("nothing panics while it is held")
}

pub fn race(race: Race) {
    found().races.push(race);
}

pub fn limit(work: String, measured: String, limit: String, is_met: bool) {
    found().limits.push(Limit { work, measured, limit, is_met });
}

/// Shows a chart at this place of the workload's section.
pub fn chart(name: &str, description: &str, svg: String) {
    let file = format!("{name}.svg");
    println!("![{description}](images/{file})\n");
    found().charts.insert(file, svg);
}

pub fn save(file: &Path) -> Result<()> {
    let findings = Findings { machine: process::machine()?, ..found().clone() };
    Ok(std::fs::write(file, serde_json::to_vec(&findings)?)?)
}
