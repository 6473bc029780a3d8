//! Puts jobs of 256 bytes in a fresh queue, works them off, prints both rates and deletes the queue.
//!
//!     ANTEROOM_TOKEN=... cargo run --release -p anteroom-client --example throughput -- JOBS CONCURRENCY [results]

use std::{error::Error, time::Instant};

use anteroom_client::{
    Client, Done, Task,
    api::{Json, MAX_BATCH, Name, queues::DeleteQueue},
};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [jobs, concurrency, rest @ ..] = &arguments[..] else { return Err("usage: JOBS CONCURRENCY [results]".into()) };
    let (jobs, with_results): (usize, _) = (jobs.parse()?, rest == ["results"]);
    let client = Client::from_env()?;
    let queue: Name = format!("throughput-{:08x}", rand::random::<u32>()).parse()?;
    let payload = Json::of(&"x".repeat(254))?;

    let began = Instant::now();
    for put in (0..jobs).step_by(MAX_BATCH) {
        client.put_many(&queue, vec![payload.clone().into(); MAX_BATCH.min(jobs - put)]).await?;
    }
    println!("put {jobs} jobs at {:.0}/s", jobs as f64 / began.elapsed().as_secs_f64());

    let began = Instant::now();
    let measure = move |task: Task<String>| async move {
        if with_results { Done::with(&task.payload.len()) } else { Ok(Done::default()) }
    };
    let summary = client.worker(queue.clone()).concurrency(concurrency.parse()?).until_empty(true).run(measure).await?;
    println!("worked {} jobs at {:.0}/s", summary.done, summary.done as f64 / began.elapsed().as_secs_f64());

    client.call(DeleteQueue { queue }).await?;
    Ok(())
}
