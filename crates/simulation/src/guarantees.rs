//! The page of guarantees names only tests that exist.

use std::{fs, path::Path};

fn read_sources(folder: &Path, sources: &mut String) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            read_sources(&path, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.push_str(&fs::read_to_string(path).unwrap());
        }
    }
}

#[test]
fn every_test_that_the_guarantees_name_exists() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (page, mut sources) = (fs::read_to_string(root.join("docs/guarantees.md")).unwrap(), String::new());
    read_sources(&root.join("crates"), &mut sources);

    let (mut has_tests, mut named, mut missing) = (false, 0, Vec::new());
    for row in page.lines().filter(|line| !line.starts_with("|-")) {
        let Some((_, cell)) = row.strip_suffix('|').and_then(|row| row.rsplit_once('|')) else { continue };
        if ["Held by", "Caught by"].contains(&cell.trim()) {
            has_tests = true;
        } else if has_tests {
            // Tests stand in backticks, and the simulation's checks in quotes.
            let tests = cell.split('`').skip(1).step_by(2).map(|name| format!("fn {name}("));
            let checks = cell.split('"').skip(1).step_by(2).map(|promise| format!("\"{promise}\""));
            let wanted: Vec<_> = tests.chain(checks).collect();
            assert!(!wanted.is_empty(), "this names no test: {row}");
            named += wanted.len();
            missing.extend(wanted.into_iter().filter(|text| !sources.contains(text)));
        }
    }
    assert!(named > 0 && missing.is_empty(), "not found: {missing:#?}");
}
