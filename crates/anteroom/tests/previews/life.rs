//! When children start, stay, and go.

use std::{collections::HashSet, time::Duration};

use anteroom_preview::ErrorKind;
use anteroom_testkit::{PreviewProcess, count, eventually, files, until};
use tokio::time::{Instant, sleep, timeout};

use crate::rig::{PLAIN, Rig, Upload};

const BRIEF: Upload = Upload { limit: Duration::from_millis(500), ..PLAIN };

fn has_office(child: PreviewProcess) -> bool {
    std::fs::read_to_string(format!("/proc/{}/maps", child.pid)).is_ok_and(|maps| maps.contains("libuno_sal"))
}

#[test]
fn children_start_on_first_use_and_leave_when_idle() {
    let rig = Rig::with(|options| options.idle = Duration::from_millis(300));
    assert_eq!(rig.children(), []);
    for _ in 0..2 {
        rig.text(&rig.convert("a.pdf", &files::pdf(&["Hello"])));
        until("all have left", || rig.children().is_empty() && rig.scratch().is_empty());
    }
}

#[test]
#[ignore = "needs LibreOffice"]
fn a_file_that_hangs_the_converter_is_killed_and_a_successor_is_warmed() {
    let rig = Rig::new();
    rig.convert("first.docx", &files::docx(&["First"]));
    let hung = rig.converters()[0];
    assert_eq!(rig.try_convert(&files::endless(), BRIEF).unwrap_err().kind, ErrorKind::Timeout);
    until("it is reaped", || hung.is_gone());
    let successor =
        eventually("a successor warms up", || rig.converters().into_iter().find(|&child| has_office(child)));
    assert_eq!(rig.text(&rig.convert("next.docx", &files::docx(&["Next"]))).trim(), "Next");
    assert_eq!(rig.converters(), [successor]);
}

#[test]
fn a_file_that_waited_longer_than_its_limit_still_gets_all_of_it() {
    let (rig, pdf) = (Rig::without_office(), files::pdf(&["Hello"]));
    rig.convert("a.pdf", &pdf);
    let frozen = rig.converters()[0];
    frozen.freeze();
    rig.runtime.block_on(async {
        let turn = rig.previews.turn().await;
        let ahead = async {
            sleep(2 * BRIEF.limit).await;
            drop(turn);
            Instant::now()
        };
        let (began, outcome) = tokio::join!(ahead, rig.converting(&pdf, BRIEF, drop));
        assert!(outcome.unwrap_err().kind == ErrorKind::Timeout && began.elapsed() >= BRIEF.limit);
    });
    until("it is reaped", || frozen.is_gone());
}

#[test]
fn giving_up_on_a_conversion_kills_its_converter() {
    let (rig, pdf) = (Rig::without_office(), files::pdf(&["Hello"]));
    rig.convert("a.pdf", &pdf);
    let frozen = rig.converters()[0];
    frozen.freeze();
    rig.runtime.block_on(async { timeout(BRIEF.limit, rig.converting(&pdf, PLAIN, drop)).await.unwrap_err() });
    until("it and its files are gone", || frozen.is_gone() && rig.scratch().is_empty());
}

#[test]
fn a_converter_serves_one_namespace_and_a_hundred_files() {
    let (rig, pdf) = (Rig::without_office(), files::pdf(&["Hello"]));
    rig.convert("a.pdf", &pdf);
    let first = rig.converters()[0];
    first.freeze();
    rig.try_convert(&pdf, Upload { namespace: "other", ..PLAIN }).unwrap();
    for number in 0..10 {
        rig.try_convert(&pdf, Upload { namespace: &format!("n{number}"), ..PLAIN }).unwrap();
    }
    until("few are kept", || first.is_gone() && rig.converters().len() <= 3);

    let rig = Rig::without_office();
    rig.convert("a.pdf", &pdf);
    let first = rig.converters()[0];
    for _ in 2..100 {
        rig.convert("a.pdf", &pdf);
    }
    assert_eq!(rig.converters(), [first]);
    rig.convert("the hundredth.pdf", &pdf);
    until("it is replaced", || first.is_gone());
}

#[test]
#[ignore = "needs LibreOffice"]
fn a_successor_is_warm_before_the_hundredth_file() {
    let (rig, pdf) = (Rig::new(), files::pdf(&["Hello"]));
    rig.convert("first.docx", &files::docx(&["First"]));
    for _ in 2..100 {
        rig.convert("a.pdf", &pdf);
    }
    until("two are warm", || rig.converters().into_iter().filter(|&child| has_office(child)).count() == 2);
}

/// Converts `files` in a row, and kills the converter in the midst of every `period`th.
fn crash_now_and_then(rig: &Rig, file: &[u8], files: usize, period: usize) {
    let mut seen = HashSet::new();
    for number in 1..=files {
        if number % period == 0 {
            let doomed = rig.converters();
            doomed.iter().for_each(|child| child.freeze());
            let kill = async {
                sleep(Duration::from_millis(20)).await;
                doomed.iter().for_each(|child| child.kill());
            };
            // The conversion is polled first, and so has its converter before the kill.
            let both = async { tokio::join!(biased; rig.converting(file, PLAIN, drop), kill).0 };
            assert_eq!(rig.runtime.block_on(both).unwrap_err().kind, ErrorKind::Crashed);
            seen.extend(doomed);
        }
        rig.convert("file", file);
    }
    // One that dies between files costs nothing.
    for idle in rig.converters() {
        idle.kill();
        until("it is reaped", || idle.is_gone());
    }
    rig.text(&rig.convert("file", file));
    seen.extend(rig.children());
    rig.runtime.block_on(rig.previews.shutdown());
    assert!(seen.iter().all(|child| child.is_gone()));
    assert_eq!((rig.children(), rig.scratch()), (vec![], vec![]));
}

#[test]
fn a_crash_costs_one_attempt_of_one_file_and_leaves_nothing_behind() {
    crash_now_and_then(&Rig::without_office(), &files::pdf(&["Hello"]), count(200, 1000), 20);
}

#[test]
#[ignore = "needs LibreOffice"]
fn the_same_holds_with_libreoffice_loaded() {
    crash_now_and_then(&Rig::new(), &files::odt(&["Hello"]), count(6, 1000), count(6, 130));
}
