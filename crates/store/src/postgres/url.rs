//! Reads a database URL. No error repeats any of its text, since that may be the password.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::{
    Config,
    config::{Host, SslMode, TargetSessionAttrs},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{Check, Tls};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

/// Everything that it takes to connect.
#[derive(Clone)]
pub struct Target {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    /// Names the database in messages.
    pub place: String,
}

pub fn parse(url: &str) -> Result<Target, String> {
    let url = url.trim();
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err("write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE".into());
    }
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    // Otherwise a part of the password would be taken for the host, and shown.
    if query.contains('@') || base.matches('@').count() > 1 {
        return Err("in a user or password, write `@` as %40 and `?` as %3F".into());
    }

    // The driver knows nothing of certificates, so those parameters are ours.
    let (mut tls, mut mode, mut others) = (Tls::default(), None, Vec::new());
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').ok_or("a parameter lacks its `=`")?;
        let value = Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
        match key {
            "sslmode" => mode = value,
            "sslrootcert" => tls.roots = value,
            "sslcert" => tls.certificate = value,
            "sslkey" => tls.key = value,
            _ => others.push(pair),
        }
    }
    let mut config: Config = format!("{base}?{}", others.join("&")).parse().map_err(|error| super::causes(&error))?;

    // As in libpq, naming the roots makes `require` check against them.
    let implied = match tls.roots.as_deref() {
        None => Check::Nothing,
        Some("system") => Check::IssuerAndName,
        Some(_) => Check::Issuer,
    };
    let (mode, check) = match mode.as_deref() {
        Some("disable") => (SslMode::Disable, Check::Nothing),
        None if tls.roots.is_some() => (SslMode::Require, Check::IssuerAndName),
        None | Some("allow" | "prefer") => (SslMode::Prefer, implied),
        Some("require") => (SslMode::Require, implied),
        Some("verify-ca") => (SslMode::Require, Check::Issuer),
        Some("verify-full") => (SslMode::Require, Check::IssuerAndName),
        Some(_) => return Err("`sslmode` is one of disable, prefer, require, verify-ca and verify-full".into()),
    };
    config.ssl_mode(mode);
    if config.get_hosts().is_empty() {
        return Err("it names no host; for a Unix socket, add ?host=/var/run/postgresql".into());
    }
    if config.get_hosts().len() > 1 {
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if config.get_application_name().is_none() {
        config.application_name("anteroom");
    }
    Ok(Target { tls: tls.connector(check)?, place: place(&config), config })
}

fn place(config: &Config) -> String {
    let ports = config.get_ports();
    let show = |(index, host): (usize, &Host)| match host {
        Host::Tcp(name) => format!("{name}:{}", ports.get(index).or(ports.first()).unwrap_or(&5432)),
        Host::Unix(folder) => folder.display().to_string(),
    };
    let hosts: Vec<_> = config.get_hosts().iter().enumerate().map(show).collect();
    format!("PostgreSQL at {}/{}", hosts.join(","), config.get_dbname().or(config.get_user()).unwrap_or_default())
}

#[test]
fn a_mistaken_url_is_explained_without_any_of_the_password() {
    for (url, cause) in [
        ("mysql://ann:hunter2@db/app", "postgres://"),
        ("postgres://ann:x@hunter2@db/app", "%40"),
        ("postgres://ann:x?hunter2@db/app", "%3F"),
        ("postgres://ann:hunter2/app", "port"),
        ("postgres://ann:hunter2@db/app?sslmode=strict", "verify-full"),
        ("postgres://ann:hunter2@db/app?colour=red", "colour"),
        ("postgres://ann:hunter2@db/app?sslrootcert=/no/such.pem", "/no/such.pem"),
    ] {
        let error = parse(url).err().expect(url);
        assert!(error.contains(cause) && !error.contains("hunter2"), "{url}: {error}");
    }
    assert_eq!(parse("postgres://ann:a%40b@one,two:6432/app").unwrap().place, "PostgreSQL at one:5432,two:6432/app");
}
