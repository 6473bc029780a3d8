//! The snippets of `docs/rust-client.md`, which that page quotes from here.

use std::{error::Error, fs, process::Command};

use anteroom_client::{
    Client, Done, Task,
    api::{
        Json, Name,
        documents::{Upload, files::GetPdf},
        mailboxes::MailboxName,
        queues::GetQueue,
    },
};
use anteroom_testkit::files;

use crate::rig::{Rig, Running};

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

/// The snippets read the environment and the working folder, so they run in a process of their own.
#[test]
#[ignore = "needs LibreOffice"]
fn the_rust_snippets_work() -> Outcome {
    if std::env::var_os("ANTEROOM_TEST_SNIPPETS").is_some() {
        return tokio::runtime::Runtime::new()?.block_on(snippets());
    }
    let rig = Rig::new();
    fs::write(rig.path("report.docx"), files::docx(&["A report"]))?;
    let grants = "--grant queues/emails:manage --grant mailboxes/home-7:read --grant documents/default:manage";
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["the_rust_snippets_work", "--ignored"]).current_dir(rig.path("")).env_clear();
    command.env("ANTEROOM_TEST_SNIPPETS", "1").env("ANTEROOM_URL", rig.server.url());
    let snippets = Running::start(command.env("ANTEROOM_TOKEN", rig.run(&format!("token create {grants}")).ok()));
    assert_eq!(rig.run(r#"send home-7 "off" --wait 60s"#).json(), "the light is off");
    rig.run("send home-7 404").ok();
    assert!(snippets.wait().ok().contains("1 passed"));
    Ok(())
}

async fn snippets() -> Outcome {
    let client = Client::from_env()?;
    claim(&client).await?;
    tokio::spawn(work(client.clone()));
    call().await?;
    convert(&client).await?;
    // The second message is not a text, which is the one way out of that loop.
    assert!(read(&client).await.unwrap_err().to_string().contains("404"));
    Ok(())
}

async fn call() -> Outcome {
    let client = Client::from_env()?; // ANTEROOM_TOKEN, ANTEROOM_URL, ANTEROOM_NAMESPACE
    let queue: Name = "emails".parse()?;
    let job = client.put(&queue, Json::of("ada@example.com")?).await?;
    let result = client.job_ended(job.id).await?.result;
    let counts = client.call(GetQueue { queue }).await?.counts;
    assert_eq!((result, counts.done), (Some(Json::of("sent to ada@example.com")?), 2));
    Ok(())
}

async fn claim(client: &Client) -> Outcome {
    let queue: Name = "emails".parse()?;
    client.put(&queue, Json::of("grace@example.com")?).await?;
    while let Some(job) = client.claim(&queue).await? {
        send_email(&job.payload.read::<String>()?).await?;
        client.complete(&queue, job.lease).await?;
    }
    Ok(())
}

async fn convert(client: &Client) -> Outcome {
    let id = client.upload("report.docx".as_ref(), Upload::default()).await?.id;
    client.document_ended(id).await?;
    let pdf = client.download(GetPdf { id }).await?.bytes().await?;
    assert!(pdf.starts_with(b"%PDF"));
    Ok(())
}

async fn read(client: &Client) -> Outcome {
    let carry_out = |command: String| format!("the light is {command}");
    let mut reader = client.reader(MailboxName::Me);
    loop {
        let message = reader.next().await?;
        let state = carry_out(message.payload.read()?);
        reader.reply(&message, Json::of(&state)?).await?; // optional; or `fail`
    }
}

async fn work(client: Client) -> Outcome {
    let worker = client.worker("emails".parse()?).concurrency(32);
    let stopper = worker.stopper();
    tokio::spawn(async move {
        tokio::signal::ctrl_c().await.ok();
        stopper.drain();
    });
    let send = |task: Task<String>| async move {
        task.progress.set("sending")?;
        let receipt = send_email(&task.payload).await?;
        Done::with(&receipt)
    };
    worker.run(send).await?;
    Ok(())
}

async fn send_email(address: &str) -> Outcome<String> {
    Ok(format!("sent to {address}"))
}
