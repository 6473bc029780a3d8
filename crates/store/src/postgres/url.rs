//! Reads a database URL. No error repeats any of its text, since that may be the password.

use std::{
    sync::{Arc, atomic::AtomicUsize},
    time::Duration,
};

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
    /// One for each host, since the driver would wait for ever on one that accepts and then says nothing.
    pub hosts: Vec<Config>,
    /// The place of the host that last took a connection.
    pub last_good: Arc<AtomicUsize>,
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
            "ssl" if value.as_deref() == Some("true") => mode = Some("require".into()),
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
    let count = config.get_hosts().len();
    if ![0, 1, count].contains(&config.get_ports().len()) || ![0, count].contains(&config.get_hostaddrs().len()) {
        return Err("its ports or `hostaddr`s are not as many as its hosts".into());
    }
    let hosts = (0..count).map(|index| for_one_host(&config, index)).collect();
    Ok(Target { hosts, last_good: Arc::default(), tls: tls.connector(check)?, place: place(&config) })
}

/// The driver cannot take a host out of its settings, so everything else is copied.
fn for_one_host(all: &Config, index: usize) -> Config {
    let mut one = Config::new();
    match &all.get_hosts()[index] {
        Host::Tcp(name) => one.host(name).ssl_mode(all.get_ssl_mode()),
        // PostgreSQL offers no TLS there, and libpq asks for none.
        Host::Unix(folder) => one.host_path(folder).ssl_mode(SslMode::Disable),
    };
    one.port(port(all, index))
        .ssl_negotiation(all.get_ssl_negotiation())
        .channel_binding(all.get_channel_binding())
        .target_session_attrs(all.get_target_session_attrs())
        .load_balance_hosts(all.get_load_balance_hosts())
        .keepalives(all.get_keepalives())
        .keepalives_idle(all.get_keepalives_idle());
    all.get_hostaddrs().get(index).map(|address| one.hostaddr(*address));
    all.get_user().map(|user| one.user(user));
    all.get_password().map(|password| one.password(password));
    all.get_dbname().map(|name| one.dbname(name));
    all.get_options().map(|options| one.options(options));
    all.get_application_name().map(|name| one.application_name(name));
    all.get_connect_timeout().map(|timeout| one.connect_timeout(*timeout));
    all.get_tcp_user_timeout().map(|timeout| one.tcp_user_timeout(*timeout));
    all.get_keepalives_interval().map(|interval| one.keepalives_interval(interval));
    all.get_keepalives_retries().map(|retries| one.keepalives_retries(retries));
    one
}

fn port(config: &Config, index: usize) -> u16 {
    let ports = config.get_ports();
    *ports.get(index).or(ports.first()).unwrap_or(&5432)
}

fn place(config: &Config) -> String {
    let show = |(index, host): (usize, &Host)| match host {
        Host::Tcp(name) => format!("{name}:{}", port(config, index)),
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

#[test]
fn tls_is_asked_for_as_libpq_would() {
    let mode = |url| parse(url).unwrap().hosts[0].get_ssl_mode();
    assert_eq!(mode("postgres://ann@db/app?ssl=true"), SslMode::Require);
    assert_eq!(mode("postgres:///app?host=/run/postgresql&sslmode=require"), SslMode::Disable);
}
