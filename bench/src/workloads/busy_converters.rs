use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::compare::alone;
use crate::documents::{Samples, Uploader, has_a_page, is_ready};
use crate::net::http::Request;
use crate::options::Options;
use crate::sample::{P99, Sample};
use crate::servers::anteroom::Anteroom;

const PAUSE: Duration = Duration::from_millis(2);

pub async fn run(options: &Options) -> Result<()> {
    let mut samples = Samples::gather(options)?;
    samples.add_large(options)?;
    println!(
        "Large decks and reports keep a converter busy on every core, and a reader has pages drawn without pause. \
         Meanwhile another token puts a job every {PAUSE:?} for {:?}; p50 and p99 are those of its calls.\n",
        options.round_length()
    );
    alone(options, "Other calls, with busy converters", &[(P99, 0.05)], async || round(options, &samples).await).await
}

async fn round(options: &Options, samples: &Samples) -> Result<Sample> {
    let server = Anteroom::start(options).await?;
    let mut uploader = Uploader::connect(&server).await?;
    let first = uploader.upload(&samples.files[0]).await?;
    let first = uploader.follow(first, is_ready).await?;
    // No converter gets through more than a few of these in a second.
    let count = std::thread::available_parallelism()?.get() * (options.round_length().as_secs() as usize + 2) * 4;
    let mut queued = Vec::new();
    for file in samples.files.iter().rev().take(2).cycle().take(count) {
        queued.push(uploader.upload(file).await?);
    }
    let last = queued.pop().context("nothing was uploaded")?;

    let put = Request::new("POST /v1/queues/other/jobs", Some(&server.issue_token(&["queues/other:put"]).await?));
    let (mut connection, end) = (server.connect().await?, Instant::now() + options.round_length());
    let calling = async {
        let mut times = Vec::new();
        while Instant::now() < end {
            let start = Instant::now();
            connection.send(&put, br#"{"payload": "hello"}"#, 201).await?;
            times.push(start.elapsed().as_secs_f64());
            tokio::time::sleep(PAUSE).await;
        }
        anyhow::Ok(times)
    };
    let reading = async {
        // Each width is new, so none comes from the cache.
        for width in (1000..2000).cycle().take_while(|_| Instant::now() < end) {
            uploader.get(&first, &format!("/pages/1?width={width}")).await?;
        }
        Ok(())
    };
    let (times, ()) = tokio::try_join!(calling, reading)?;
    let last = serde_json::from_slice(uploader.get(&last, "").await?)?;
    ensure!(options.shrink() > 1 || !has_a_page(&last), "the converters ran out of work");
    Ok(Sample::default().with_latencies(times))
}
