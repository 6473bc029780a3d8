//! The one choice of cryptography for TLS.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

/// The cryptography of the whole server, which HTTP clients find by themselves once this has been called.
pub fn tls_provider() -> Arc<CryptoProvider> {
    // This fails only if a provider has been chosen already, which then serves.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but is the one provider of this project")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Arc::clone(CryptoProvider::get_default().expect("one has just been installed"))
}
