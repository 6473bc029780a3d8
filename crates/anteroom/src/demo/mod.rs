//! `anteroom demo`: a throwaway server, and made-up users who keep it busy. Each scene has a file.

mod games;
mod homes;
mod lab;
mod office;
mod pdf;
mod stage;

use std::path::Path;

use anteroom_client::Client;
use anteroom_server::{Config, Server};
use anyhow::{Context, Result};
use stage::Stage;
use tokio::signal::unix::{SignalKind, signal};

use crate::{output::Output, signals::StopSignals};

/// Run a throwaway server with a busy lab, homes, games and documents
///
/// It prints links to the console, the waiting page and the viewer. Ctrl-C stops it and deletes all its data.
#[derive(clap::Args)]
pub struct Demo {
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// LibreOffice's folder. Without LibreOffice, the documents are all PDFs [default: the usual places]
    #[arg(long, env = "ANTEROOM_LIBREOFFICE", value_name = "DIR")]
    libreoffice: Option<std::path::PathBuf>,
}

impl Demo {
    pub fn run(self, out: Output) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        // From here on no request to stop, nor the closing of the terminal, can leave the folder behind.
        let (mut stop, mut hangup) =
            runtime.block_on(async { anyhow::Ok((StopSignals::listen()?, signal(SignalKind::hangup())?)) })?;
        let folder = tempfile::Builder::new().prefix("anteroom-demo-").tempdir()?;
        let outcome = runtime.block_on(self.serve(folder.path(), out, async {
            tokio::select! {
                () = stop.next() => {}
                _ = hangup.recv() => {}
            }
        }));
        // This ends the converters, which write into the folder.
        drop(runtime);
        outcome.and(folder.close().context("cannot remove the demo's data"))
    }

    async fn serve(self, folder: &Path, out: Output, stop: impl Future<Output = ()>) -> Result<()> {
        let data = folder.join("data");
        let mut config = Config::for_this_machine(format!("127.0.0.1:{}", self.port.unwrap_or(0)), data.clone());
        config.previews.office = self.libreoffice;
        let has_office = config.previews.find_office().is_some() && config.previews.missing_office_parts().is_empty();
        let server = Server::start(config).await?;
        let admin_token = std::fs::read_to_string(data.join("admin-token"))?;
        let (mut stage, console) =
            (Stage::new(Client::new(server.url(), &admin_token)?), server.console_link().to_owned());

        let play = async move {
            let waiting_page = lab::open(&mut stage).await?;
            homes::open(&mut stage);
            games::open(&mut stage).await?;
            let viewer = office::open(&mut stage, folder, has_office).await?;
            out.line("Anteroom is running with made-up users. Ctrl-C stops it and deletes their data.")?;
            out.line("")?;
            out.line(format!("  The console:       {console}"))?;
            out.line(format!("  The waiting page:  {waiting_page}"))?;
            out.line(format!("  The viewer:        {viewer}"))?;
            out.line(format!("  The command line:  anteroom --data {} queue list", data.display()))?;
            if !has_office {
                out.line("")?;
                out.line(
                    "LibreOffice is missing, so there are no office files. `anteroom doctor` says what to install.",
                )?;
            }
            std::future::pending().await
        };
        let mut outcome = Ok(());
        let until = async {
            tokio::select! {
                failure = play => outcome = failure,
                () = stop => {}
            }
        };
        server.run(until).await?;
        outcome
    }
}
