use anteroom_testkit::routes::Objects;
use anteroom_testkit::{BrowserScript, text};
use anyhow::Result;
use serde_json::{Value, json};

use crate::options::Options;
use crate::sample::{Figure, Sample, percentile};
use crate::stage::previews::Previews;
use crate::stage::{self, GROUPED, SIZES, Stage};
use crate::units::Unit;

pub async fn run(options: &Options) -> Result<()> {
    println!(
        "Each page in headless Chromium, until its content is painted: the median of {} visits. A path is loaded with \
         an empty cache; an address that starts with `#` is visited within the open console. {}\n",
        options.rounds(),
        stage::describe_large(options),
    );
    stage::tabulate(options, "Page", &SIZES, async |stage, _| measure(options, &stage)).await
}

fn measure(options: &Options, stage: &Stage) -> Result<Sample> {
    let Objects { name, job, message, ticket, document, token, .. } = Objects::fill(&stage.admin, "default", GROUPED);
    stage.grow(options);
    let previews = Previews::make(&stage.admin)?;
    let input = json!({
        "url": stage.server.endpoint.url(),
        "rounds": options.rounds(),
        "admin": stage.server.admin_token,
        "names": {
            "queues": name, "mailboxes": name, "pools": name, "schedules": name,
            "jobs": job, "messages": message, "tickets": ticket, "documents": document, "tokens": token,
        },
        "waiter": stage.admin.issue("waiter", &["pools/*:join"])["token"],
        "viewer": previews.admin.issue("viewer", &["documents/*:view"])["token"],
        "preview": previews.ready,
    });
    let mut sample = Sample::default();
    BrowserScript::new(concat!(env!("CARGO_MANIFEST_DIR"), "/pages.js"), "timeAll").run_with(input, |timed| {
        let mut seconds: Vec<f64> = serde_json::from_value(timed["seconds"].clone()).expect("the script sends numbers");
        let figure = Figure::new(text(&timed["page"]).to_owned().leak(), Unit::Seconds);
        sample = std::mem::take(&mut sample).with(figure, percentile(&mut seconds, 50));
        Value::Null
    });
    Ok(sample)
}
