//! Writes results into the docs and the README, between markers. All else there stays as it is.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

use crate::findings::Findings;
use crate::options::name_of;
use crate::workloads::Workload;
use crate::{chart, summary};

const PAGE: &str = "docs/performance.md";
/// The latest findings of each workload, from which the summaries are written again after any one of them.
const RECORD: &str = "docs/performance.json";
const END: &str = "<!-- /bench -->";

/// Replaces one workload's section, its charts, and its lines in the summaries.
pub fn publish(project: &Path, name: &str, text: &str, findings: &Findings) -> Result<()> {
    // Another run may be publishing too.
    let turn = File::open(project.join("docs")).with_context(|| format!("{} has no docs", project.display()))?;
    turn.lock()?;
    let read = |file: &str| fs::read_to_string(project.join(file)).with_context(|| format!("cannot read {file}"));
    let write = |file: &str, text| fs::write(project.join(file), text).with_context(|| format!("cannot write {file}"));

    let mut record: BTreeMap<String, Findings> = serde_json::from_str(&read(RECORD)?).context(RECORD)?;
    let mut findings = findings.clone();
    let mut charts = std::mem::take(&mut findings.charts);
    record.insert(name.to_owned(), findings);
    let known = |workload| Some((workload, record.get(&name_of(&workload))?.clone()));
    let all: Vec<_> = Workload::in_order().into_iter().filter_map(known).collect();

    let mut races = summary::races(&all);
    if !races.is_empty() {
        charts.insert("leads.svg".into(), chart::leads(all.iter().flat_map(|(_, findings)| &findings.races)));
        races.insert_str(0, "![Anteroom's lead over each peer, with floors and goals](images/leads.svg)\n\n");
    }
    let home = home_of(project, name)?;
    if let Some(home) = &home {
        write(home, replace(&read(home)?, name, text).context(home.clone())?)?;
    }
    let mut page = read(PAGE)?;
    if home.is_none() {
        page += &replace(&format!("\n## `{name}`\n\n{}\n{END}\n", start_of(name)), name, text)?;
    }
    for (part, text) in [("machine", summary::machines(&all)), ("races", races), ("limits", summary::limits(&all))] {
        page = replace(&page, part, &text).context(PAGE)?;
    }
    for (file, svg) in charts {
        write(&format!("docs/images/{file}"), svg)?;
    }
    write(PAGE, page)?;
    write(RECORD, serde_json::to_string_pretty(&record)? + "\n")?;
    match summary::headlines(&all) {
        headlines if headlines.is_empty() => Ok(()),
        headlines => write("README.md", replace(&read("README.md")?, "headlines", &headlines).context("README.md")?),
    }
}

/// The page that has a place for a workload.
fn home_of(project: &Path, name: &str) -> Result<Option<String>> {
    for entry in fs::read_dir(project.join("docs"))? {
        let file = format!("docs/{}", entry?.file_name().display());
        if file.ends_with(".md") && fs::read_to_string(project.join(&file))?.contains(&start_of(name)) {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

fn start_of(part: &str) -> String {
    format!("<!-- bench: {part} -->")
}

fn replace(page: &str, part: &str, text: &str) -> Result<String> {
    let start = start_of(part);
    let (before, rest) = page.split_once(&start).with_context(|| format!("the line {start} is missing"))?;
    // Going on to a later part's end would delete the prose between them.
    let ended = rest.split_once(END).filter(|(old, _)| !old.contains("<!-- bench:"));
    let (_, after) = ended.with_context(|| format!("{start} has no {END}"))?;
    Ok(format!("{before}{start}\n\n{}\n\n{END}{after}", text.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::Race;

    /// A copy of the project's own page, with nothing measured yet.
    fn project() -> tempfile::TempDir {
        let (folder, real) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
        fs::create_dir_all(folder.path().join("docs/images")).unwrap();
        fs::copy(real.join(PAGE), folder.path().join(PAGE)).unwrap();
        fs::write(folder.path().join("README.md"), format!("Before\n{}\n{END}\nAfter", start_of("headlines"))).unwrap();
        fs::write(folder.path().join(RECORD), "{}").unwrap();
        folder
    }

    fn found(work: &str) -> Findings {
        Findings { races: vec![Race { work: work.into(), lead: 2.0, ..Race::default() }], ..Findings::default() }
    }

    #[test]
    fn runs_at_once_each_replace_their_own_part_and_no_other() {
        let project = project();
        publish(project.path(), "batches", "stale text", &found("stale figure")).unwrap();
        let names = ["batches", "one-by-one", "polls", "hand-overs"];
        std::thread::scope(|scope| {
            for name in names {
                let (project, findings) = (project.path(), found(&format!("figure of {name}")));
                scope.spawn(move || publish(project, name, &format!("text of {name}"), &findings).unwrap());
            }
        });
        let [page, readme] = [PAGE, "README.md"].map(|file| fs::read_to_string(project.path().join(file)).unwrap());
        for name in names {
            assert!(page.contains(&format!("{}\n\ntext of {name}\n\n{END}", start_of(name))), "{name}");
            assert!([&page, &readme].iter().all(|text| text.contains(&format!("figure of {name}"))), "{name}");
        }
        assert!(!page.contains("stale text") && !page.contains("stale figure") && !readme.contains("stale figure"));
        assert!(page.starts_with("# Performance") && readme.starts_with("Before") && readme.ends_with("After"));
    }

    #[test]
    fn a_new_workload_gets_a_section_at_the_end() {
        let project = project();
        publish(project.path(), "novel", "its text", &Findings::default()).unwrap();
        assert!(fs::read_to_string(project.path().join(PAGE)).unwrap().ends_with(&format!("its text\n\n{END}\n")));
    }

    #[test]
    fn a_part_without_its_end_is_refused() {
        let page = format!("{}\nprose\n{}\n{END}", start_of("a"), start_of("b"));
        assert!(replace(&page, "a", "new").unwrap_err().to_string().contains("has no"));
    }
}
