use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use crate::compare::{Side, race};
use crate::documents::{File, PAGE_WIDTH, REPORT_PAGES, SLIDES, Samples, Uploader, has_a_page, is_ready};
use crate::options::{Options, Program};
use crate::process::Process;
use crate::sample::{Figure, P50, P99, PEAK_MEMORY, SERVER_CPU, Sample};
use crate::servers::anteroom::{self, Anteroom};
use crate::servers::unoserver::{self, Unoserver};
use crate::units::Unit;

const TOTAL: Figure = Figure::new("All files", Unit::Seconds);

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    WholePdf,
    FirstPage,
}

pub async fn run(options: &Options, until: Until) -> Result<()> {
    let mut samples = Samples::gather(options)?;
    let origin = if options.samples.is_some() { "sample" } else { "generated" };
    print!("{} {origin} files", samples.files.len());
    let (floor, goal) = if until == Until::FirstPage {
        samples.add_large(options)?;
        print!(
            ", a deck of {SLIDES} slides with photographs and a report of {REPORT_PAGES} pages, each timed until its \
             first page is there as a JPEG {PAGE_WIDTH} pixels wide, which for unoserver `pdftoppm` draws."
        );
        (1.3, 2.0)
    } else {
        print!(", each timed until its whole PDF has been read.");
        (1.0, 1.5)
    };
    println!(
        " One file at a time goes to one converter, which has seen a file of each kind before. CPU and memory include \
         the server's child processes.\n"
    );
    let ours = Side::new(Program::Anteroom, "Anteroom", async || {
        let server = Anteroom::start_with(options, anteroom::new_secret(), &[("ANTEROOM_CONVERTERS", "1")]).await?;
        let mut uploader = Uploader::connect(&server).await?;
        measure(&samples, &server.process, async |file| through_anteroom(&mut uploader, file, until).await).await
    });
    let theirs = Side::new(Program::Unoserver, "unoserver", async || {
        let server = Unoserver::start(options).await?;
        measure(&samples, &server.0.process, async |file| through_unoserver(&server, &file.path, until).await).await
    });
    let ours = ours.set_up(|| Ok(format!("{}, with one converter in its sandbox", anteroom::DESCRIPTION)));
    let sides = vec![ours, theirs.set_up(unoserver::describe).must_lead_by(floor, goal)];
    let work = format!(
        "Upload to {}, {} files",
        if until == Until::FirstPage { "first page" } else { "whole PDF" },
        samples.files.len()
    );
    race(options, &work, &[TOTAL, P50, P99, SERVER_CPU, PEAK_MEMORY], sides).await
}

async fn measure(
    samples: &Samples,
    server: &Process,
    mut convert: impl AsyncFnMut(&File) -> Result<Duration>,
) -> Result<Sample> {
    for file in samples.for_warming() {
        convert(file).await.with_context(|| file.path.display().to_string())?;
    }
    let (before, mut times) = (server.usage_with_children()?, Vec::new());
    for file in &samples.files {
        times.push(convert(file).await.with_context(|| file.path.display().to_string())?.as_secs_f64());
    }
    let after = server.usage_with_children()?;
    let cpu = (after.cpu - before.cpu) / times.len() as f64;
    let sample = Sample::default().with(TOTAL, times.iter().sum()).with_latencies(times);
    Ok(sample.with(SERVER_CPU, cpu).with(PEAK_MEMORY, after.peak_resident))
}

async fn through_anteroom(uploader: &mut Uploader, file: &File, until: Until) -> Result<Duration> {
    let start = Instant::now();
    let document = uploader.upload(file).await?;
    let (document, part) = match until {
        Until::WholePdf => (uploader.follow(document, is_ready).await?, "/pdf".to_owned()),
        Until::FirstPage => (uploader.follow(document, has_a_page).await?, format!("/pages/1?width={PAGE_WIDTH}")),
    };
    check(uploader.get(&document, &part).await?, until)?;
    let time = start.elapsed();
    // The next file finds the converter free.
    uploader.follow(document, is_ready).await?;
    Ok(time)
}

async fn through_unoserver(server: &Unoserver, file: &Path, until: Until) -> Result<Duration> {
    let (start, pdf) = (Instant::now(), file.with_file_name("converted"));
    server.convert(file, &pdf).await?;
    let result = match until {
        Until::WholePdf => std::fs::read(&pdf)?,
        Until::FirstPage => {
            let mut draw = Command::new("pdftoppm");
            draw.args(["-jpeg", "-singlefile", "-scale-to-x", PAGE_WIDTH, "-scale-to-y", "-1"]).arg(&pdf);
            draw.output().await.context("cannot run pdftoppm")?.stdout
        }
    };
    check(&result, until)?;
    let time = start.elapsed();
    std::fs::remove_file(pdf)?;
    Ok(time)
}

fn check(result: &[u8], until: Until) -> Result<()> {
    let (start, end): (&[u8], &[u8]) =
        if until == Until::WholePdf { (b"%PDF-", b"%%EOF") } else { (b"\xFF\xD8", b"\xFF\xD9") };
    ensure!(result.starts_with(start) && result.trim_ascii_end().ends_with(end), "the result is not a whole file");
    Ok(())
}
