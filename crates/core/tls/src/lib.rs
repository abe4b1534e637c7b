//! Whom Orga trusts over TLS: the system's roots, and an account's `ca_file`.
//!
//! It never offers a way to skip a check.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use orga_api::{Code, Error, Result};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{CertificateError, ClientConfig, RootCertStore};

static SYSTEM_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
});

/// The TLS settings for one account. It reads files, so a daemon calls it while it starts.
pub fn client_config(ca_file: Option<&Path>) -> Result<ClientConfig> {
    let mut roots = SYSTEM_ROOTS.clone();
    roots.add_parsable_certificates(extra_roots(ca_file)?);
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds with cc alone"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| Code::Internal.because(format!("TLS: {error}")))?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

/// The trust roots in a `ca_file`, for a library that builds its own TLS settings.
pub fn extra_roots(ca_file: Option<&Path>) -> Result<Vec<CertificateDer<'static>>> {
    let Some(path) = ca_file else {
        return Ok(Vec::new());
    };
    read_roots(path).map_err(|cause| {
        Code::InvalidRequest
            .because(format!("ca_file {}: {cause}", path.display()))
            .hint("It must be a PEM file of certificates that the daemon's user can read.")
    })
}

fn read_roots(path: &Path) -> Result<Vec<CertificateDer<'static>>, Box<dyn std::error::Error>> {
    let roots = CertificateDer::pem_file_iter(path)?.collect::<Result<Vec<_>, _>>()?;
    if roots.is_empty() {
        return Err("it has no certificate".into());
    }
    for root in &roots {
        RootCertStore::empty().add(root.clone())?;
    }
    Ok(roots)
}

/// What to tell a caller if TLS is somewhere among the causes of `error`.
pub fn explain(error: &(dyn std::error::Error + 'static)) -> Option<Error> {
    let (cause, hint) = match tls_cause(error)? {
        rustls::Error::InvalidCertificate(fault) => match fault {
            CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
                (
                    "the server's certificate is for another name",
                    "Configure the host name that the certificate has.",
                )
            }
            CertificateError::Expired
            | CertificateError::ExpiredContext { .. }
            | CertificateError::NotValidYet
            | CertificateError::NotValidYetContext { .. } => (
                "the server's certificate has expired or is not valid yet",
                "Check this machine's clock, or have the certificate renewed.",
            ),
            _ => (
                "the server's certificate is not trusted",
                "If it comes from a private CA, name that CA's certificate in `ca_file`.",
            ),
        },
        _ => (
            "the TLS handshake failed",
            "Check that the port speaks TLS the way it is configured.",
        ),
    };
    Some(Code::Unavailable.because(cause).hint(hint))
}

fn tls_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a rustls::Error> {
    // `source` of an I/O error skips the error that it wraps.
    let inner = match error.downcast_ref::<std::io::Error>() {
        Some(io) => io.get_ref().map(|inner| inner as _),
        None => error.source(),
    };
    error.downcast_ref().or_else(|| tls_cause(inner?))
}
