//! A throwaway certificate authority.

use std::io;
use std::sync::Arc;

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

/// A new authority, and a server certificate from it. The authority's key is not kept.
pub struct Certificates {
    authority_pem: String,
    certificate: Certificate,
    key: KeyPair,
}

impl Certificates {
    /// For `localhost` and 127.0.0.1.
    pub fn for_loopback() -> io::Result<Self> {
        Self::for_hosts(&["localhost", "127.0.0.1"])
    }

    /// For these names or addresses.
    pub fn for_hosts(hosts: &[&str]) -> io::Result<Self> {
        Self::generate(hosts).map_err(io::Error::other)
    }

    fn generate(hosts: &[&str]) -> Result<Self, rcgen::Error> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority
            .distinguished_name
            .push(DnType::CommonName, "Orga testbed authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let hosts: Vec<String> = hosts.iter().map(ToString::to_string).collect();
        let key = KeyPair::generate()?;
        let certificate = CertificateParams::new(hosts)?.signed_by(&key, &authority)?;
        Ok(Self {
            authority_pem: authority.pem(),
            certificate,
            key,
        })
    }

    /// What a client's `ca_file` has to hold.
    pub fn authority_pem(&self) -> &str {
        &self.authority_pem
    }

    pub(crate) fn certificate_pem(&self) -> String {
        self.certificate.pem()
    }

    pub(crate) fn key_pem(&self) -> String {
        self.key.serialize_pem()
    }

    pub(crate) fn server_config(&self) -> Result<ServerConfig, rustls::Error> {
        let key = PrivatePkcs8KeyDer::from(self.key.serialize_der());
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum algorithms, which loopback does not need"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![self.certificate.der().clone()], key.into())
    }
}
