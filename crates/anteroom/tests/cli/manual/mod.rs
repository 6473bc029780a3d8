//! Every Markdown file of the project: its links lead somewhere, and its blocks of code run. `CONTRIBUTING.md` explains
//! the comments that steer this.

mod links;
mod page;
mod running;
mod rust_client;

use std::{fs, sync::Mutex, thread};

use page::{Mark, Page, Part, ROOT};

#[test]
fn every_link_leads_to_a_file_and_heading() {
    let pages = Page::all();
    conclude(pages.iter().flat_map(|page| links::broken(page, &pages)).collect());
}

#[test]
fn every_block_is_run_or_says_why_not() {
    conclude(Page::all().iter().flat_map(unchecked_blocks).collect());
}

/// `ANTEROOM_TEST_PAGE=pools` runs only the pages with that in their names.
#[test]
#[ignore = "needs bash, curl, jq, openssl, LibreOffice, Chromium, cJSON and the client generators"]
fn the_commands_and_snippets_work() {
    let wanted = std::env::var("ANTEROOM_TEST_PAGE").unwrap_or_default();
    let pages = Page::all();
    let conventions = pages.iter().find(|page| page.name == "docs/api.md").unwrap();
    let Part::Block { code: assumed, .. } = &conventions.parts[0] else { panic!("docs/api.md begins with a block") };
    let left = Mutex::new(pages.iter().filter(|page| page.name.contains(&wanted)));
    let faults = thread::scope(|scope| {
        let work = || {
            let taken = std::iter::from_fn(|| left.lock().unwrap().next());
            taken.filter_map(|page| running::run(page, assumed).err()).collect::<Vec<_>>()
        };
        [(); 3].map(|()| scope.spawn(work)).map(|worker| worker.join().unwrap())
    });
    conclude(faults.concat());
}

fn unchecked_blocks(page: &Page) -> Vec<String> {
    let read = |file: &str| fs::read_to_string(format!("{ROOT}/{file}")).unwrap_or_default();
    let fault = |place: usize| {
        let Part::Block { line, language, code, mark } = &page.parts[place] else { return None };
        let is_used = matches!(page.parts.get(place + 1), Some(Part::Test { code, .. }) if code.contains("$BLOCK"));
        let fault = match mark {
            _ if language.is_empty() => "fence the block, and name its language".to_owned(),
            Mark::From(file) if !squeezed(&read(file)).contains(&squeezed(code)) => format!("this is not in {file}"),
            Mark::RunBy(file) if read(file).is_empty() => format!("there is no {file}"),
            Mark::None if !is_used && !["sh", "console", "text"].contains(&language.as_str()) => {
                "follow the block with a test that uses $BLOCK, or mark it `not run:` with the reason".to_owned()
            }
            _ => return None,
        };
        Some(format!("{}:{line}: {fault}", page.name))
    };
    (0..page.parts.len()).filter_map(fault).collect()
}

/// A quotation may be indented and wrapped in its own way.
fn squeezed(code: &str) -> String {
    code.split_whitespace().collect()
}

#[track_caller]
fn conclude(faults: Vec<String>) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
