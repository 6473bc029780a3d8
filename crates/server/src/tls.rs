//! The server's certificate, which is read again when its files change.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anteroom_store::tls_provider;
use parking_lot::Mutex;
use rustls::{
    ServerConfig,
    pki_types::{
        CertificateDer, PrivateKeyDer,
        pem::{self, PemObject},
    },
};
use tokio_rustls::TlsAcceptor;

/// The files are looked at when a client connects, but no more often than this.
const CHECK_EVERY: Duration = Duration::from_secs(1);

/// PEM files: a certificate followed by its chain, and its private key.
#[derive(Clone)]
pub struct TlsFiles {
    /// `--tls-cert`
    pub certificate: PathBuf,
    /// `--tls-key`
    pub key: PathBuf,
}

pub struct Tls {
    files: TlsFiles,
    /// Where local commands find the certificate in use, by which they know this server under any address.
    record: PathBuf,
    present: Mutex<Present>,
}

struct Present {
    acceptor: TlsAcceptor,
    /// What the files last held, usable or not, so that each change is tried and logged once.
    seen: Result<Pair, String>,
    checked_at: Instant,
}

#[derive(PartialEq)]
struct Pair {
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
}

impl Tls {
    pub fn load(files: TlsFiles, record: PathBuf) -> Result<Self, String> {
        let pair = files.read()?;
        let acceptor = files.adopt(&pair, &record)?;
        Ok(Self {
            files,
            record,
            present: Mutex::new(Present { acceptor, seen: Ok(pair), checked_at: Instant::now() }),
        })
    }

    /// A renewal writes two files in turn, so a pair that cannot be used leaves the last good one in service.
    pub fn acceptor(&self) -> TlsAcceptor {
        let mut present = self.present.lock();
        if present.checked_at.elapsed() >= CHECK_EVERY {
            present.checked_at = Instant::now();
            let found = self.files.read();
            if found != present.seen {
                match found.as_ref().map_err(String::clone).and_then(|pair| self.files.adopt(pair, &self.record)) {
                    Ok(acceptor) => {
                        present.acceptor = acceptor;
                        tracing::info!("serving the new certificate");
                    }
                    Err(why) => tracing::warn!("keeping the old certificate: {why}"),
                }
                present.seen = found;
            }
        }
        present.acceptor.clone()
    }
}

impl TlsFiles {
    fn read(&self) -> Result<Pair, String> {
        let chain = CertificateDer::pem_file_iter(&self.certificate)
            .and_then(Iterator::collect::<Result<Vec<_>, _>>)
            .and_then(|chain| if chain.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(chain) })
            .map_err(|error| unreadable("--tls-cert", &self.certificate, "certificate", &error))?;
        let key = PrivateKeyDer::from_pem_file(&self.key)
            .map_err(|error| unreadable("--tls-key", &self.key, "private key without a passphrase", &error))?;
        Ok(Pair { chain, key })
    }

    fn adopt(&self, pair: &Pair, record: &Path) -> Result<TlsAcceptor, String> {
        let (certificate, key) = (self.certificate.display(), self.key.display());
        let builder = ServerConfig::builder_with_provider(tls_provider()).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| error.to_string())?.with_no_client_auth();
        let mut config =
            builder.with_single_cert(pair.chain.clone(), pair.key.clone_key()).map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => {
                    format!("{key} is not the key of the first certificate in {certificate}")
                }
                error => format!("{certificate} and {key} cannot be used: {error}"),
            })?;
        config.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
        let draft = record.with_extension("new");
        // Clients elsewhere need the new certificate even if the disk is full.
        if let Err(error) = fs::write(&draft, &pair.chain[0]).and_then(|()| fs::rename(&draft, record)) {
            tracing::warn!(%error, "cannot write {}, without which local commands will not connect", record.display());
        }
        Ok(Arc::new(config).into())
    }
}

fn unreadable(flag: &str, path: &Path, wanted: &str, error: &pem::Error) -> String {
    match error {
        pem::Error::Io(cause) => format!("cannot read {flag} {}: {cause}", path.display()),
        // The parser's own message may quote the file.
        _ => format!("{flag} {} holds no {wanted} in PEM form", path.display()),
    }
}
