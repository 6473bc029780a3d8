use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Result;

use super::Peer;
use crate::options::{Options, in_target};

const PROGRAM: &str = "tools/nchan/usr/sbin/nginx";
const MODULE: &str = "tools/nchan/usr/lib/nginx/modules/ngx_nchan_module.so";

pub async fn start(options: &Options, workers: usize) -> Result<Peer> {
    let processes = match workers {
        1 => "master_process off;".to_owned(),
        _ => format!("worker_processes {workers};"),
    };
    let mut peer = Peer::start(options, |address, folder| {
        let config = format!(
            "load_module {module}; daemon off; {processes} pid nginx.pid; error_log stderr;
            events {{ worker_connections 16384; }}
            http {{
                access_log off; keepalive_requests 1000000000;
                client_body_temp_path body; proxy_temp_path proxy;
                fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
                server {{
                    listen {address} backlog=8192 reuseport;
                    location = /send {{ nchan_publisher; nchan_channel_id $arg_to; }}
                    location = /read {{ nchan_subscriber; nchan_channel_id $arg_from; }}
                }}
            }}",
            module = in_target(MODULE)?.display(),
        );
        std::fs::write(folder.join("nginx.conf"), config)?;
        let mut command = Command::new(in_target(PROGRAM)?);
        command.arg("-p").arg(std::path::absolute(folder)?).args(["-c", "nginx.conf", "-e", "stderr"]).process_group(0);
        Ok(command)
    })
    .await?;
    peer.process.has_workers = workers > 1;
    Ok(peer)
}

pub fn describe(workers: usize) -> Result<String> {
    let versions = std::fs::read_to_string(in_target("tools/nchan/versions")?)?;
    Ok(format!(
        "{}, with `worker_processes {workers}`; it stores nothing on disk, checks no token and takes no acknowledgement",
        versions.trim().replace('\n', " in ")
    ))
}
