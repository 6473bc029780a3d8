//! A server under conditions that the other workloads leave out.

pub mod previews;

use std::process::Command;

use anteroom_client::api::MAX_BATCH;
use anteroom_testkit::{Calls, Client, Launch, Server};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::options::{Options, Program};
use crate::sample::{Figure, Sample};
use crate::servers::anteroom::Anteroom;
use crate::servers::postgres::Database;
use crate::{report, units};

/// How many queues, groups and mailboxes make a crowd.
pub const CROWD: usize = 100_000;
pub const NAMESPACES: usize = 1000;
/// The queue that has the crowd's groups.
pub const GROUPED: &str = "grouped";

#[derive(Clone, Copy)]
pub struct Conditions {
    pub postgres: bool,
    pub crowd: bool,
    pub namespaces: bool,
    pub tls: bool,
    pub keys: bool,
    pub slow_disk: bool,
}

pub const PLAIN: Conditions =
    Conditions { postgres: false, crowd: false, namespaces: false, tls: false, keys: false, slow_disk: false };
const LARGE: Conditions = Conditions { crowd: true, namespaces: true, ..PLAIN };

pub type Column = (&'static str, Conditions);

pub const SIZES: [Column; 4] = [
    ("SQLite", PLAIN),
    ("SQLite, large", LARGE),
    ("PostgreSQL", Conditions { postgres: true, ..PLAIN }),
    ("PostgreSQL, large", Conditions { postgres: true, ..LARGE }),
];

pub fn describe_large(options: &Options) -> String {
    let [crowd, namespaces] = [CROWD, NAMESPACES].map(|full| units::count(options.sized(full)));
    format!(
        "A large server has {crowd} queues, as many groups and as many mailboxes, each with an item waiting, and \
         {namespaces} more namespaces."
    )
}

/// It starts plain, so that it is filled quickly, and then has its conditions [imposed](Self::impose).
pub struct Stage {
    pub server: Anteroom,
    /// For filling and checking. It speaks no TLS.
    pub admin: Client,
    pub conditions: Conditions,
    pub folder: TempDir,
    database: Option<Database>,
}

impl Stage {
    pub async fn start(options: &Options, conditions: Conditions) -> Result<Self> {
        let database = conditions.postgres.then(|| Database::start(options)).transpose()?;
        let server = match &database {
            Some(database) => database.node(options).await?,
            None => Anteroom::start(options).await?,
        };
        Ok(Self { admin: admin_of(&server), server, conditions, folder: options.scratch()?, database })
    }

    /// Makes the crowd and the namespaces, if the conditions have them.
    pub fn grow(&self, options: &Options) {
        let crowd = if self.conditions.crowd { options.sized(CROWD) } else { 0 };
        for first in (0..crowd).step_by(MAX_BATCH) {
            let batch = |field: &str| -> Value {
                (first..crowd.min(first + MAX_BATCH))
                    .map(|n| json!({field: format!("crowd-{n}"), "payload": n}))
                    .collect()
            };
            self.admin.post("/v1/messages", batch("mailbox")).expect(201);
            self.admin.post(&format!("/v1/queues/{GROUPED}/jobs"), batch("group")).expect(201);
            // Only a completion puts jobs into many queues at once.
            self.admin.put_job("seed", Value::Null);
            let complete = format!("/v1/leases/{}/complete", self.admin.lease("seed"));
            self.admin.post(&complete, json!({"then": batch("queue")})).expect(200);
        }
        for number in 0..if self.conditions.namespaces { options.sized(NAMESPACES) } else { 0 } {
            self.admin.namespace(&tenant(number));
        }
    }

    /// Restarts the server, with TLS or a slow disk if the conditions have them.
    pub async fn impose(&mut self) -> Result<()> {
        let at = |name: &str| self.folder.path().join(name);
        let mut variables = vec![("ANTEROOM_WEBHOOK_ALLOW", "127.0.0.1".into())];
        if self.conditions.tls {
            self.shell(
                "openssl req -x509 -nodes -days 1 -subj /CN=bench -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
                 -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout key.pem -out cert.pem",
            )?;
            variables.extend([("ANTEROOM_TLS_CERT", at("cert.pem")), ("ANTEROOM_TLS_KEY", at("key.pem"))]);
        }
        if self.conditions.slow_disk {
            std::fs::write(at("slow_disk.c"), include_str!("slow_disk.c"))?;
            self.shell("${CC:-cc} -shared -fPIC -o slow_disk.so slow_disk.c -ldl")?;
            variables.push(("LD_PRELOAD", std::path::absolute(at("slow_disk.so"))?));
            if let Some(database) = &self.database {
                // Has it pause before each sync of its log.
                for setting in ["commit_delay = 5000", "commit_siblings = 0"] {
                    database.server.sql(&format!("ALTER SYSTEM SET {setting}"));
                }
                database.server.sql("SELECT pg_reload_conf()");
            }
        }
        self.server.restart_with(&variables).await?;
        self.admin = admin_of(&self.server);
        Ok(())
    }

    /// Another server, whose admin token is in its folder and so can be replaced.
    pub fn server_with_own_token(&self) -> Server {
        Launch::new(self.server.binary()).without_admin_token().start()
    }

    fn shell(&self, script: &str) -> Result<()> {
        let output = Command::new("sh").args(["-c", script]).current_dir(&self.folder).output()?;
        ensure!(output.status.success(), "`{script}` failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }
}

pub fn tenant(number: usize) -> String {
    format!("tenant-{number}")
}

fn admin_of(server: &Anteroom) -> Client {
    Client::new(&server.endpoint.url()).with_token(&server.admin_token).patient()
}

/// Measures each column on a stage of its own, and prints a row for each figure of the first.
pub async fn tabulate(
    options: &Options,
    subject: &str,
    columns: &[Column],
    measure: impl AsyncFn(Stage, bool) -> Result<Sample>,
) -> Result<()> {
    let (mut header, mut samples) = (vec![subject], Vec::new());
    for (name, conditions) in
        columns.iter().filter(|(_, wanted)| !wanted.postgres || options.includes(Program::Postgres))
    {
        eprintln!("{subject}: {name}");
        samples.push(measure(Stage::start(options, *conditions).await?, samples.is_empty()).await?);
        header.push(name);
    }
    let row = |(figure, _): (Figure, f64)| {
        let cells = samples.iter().map(|sample| sample.get(figure).map(|value| figure.unit.show(value)));
        [format!("`{}`", figure.name)].into_iter().chain(cells.map(Option::unwrap_or_default)).collect()
    };
    report::table(&header, &samples[0].figures().map(row).collect::<Vec<_>>());
    Ok(())
}
