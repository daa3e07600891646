//! Mutual TLS from PEM files.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    ClientConfig, ConfigBuilder, RootCertStore, ServerConfig,
    client::WantsClientCert,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::WebPkiClientVerifier,
};

#[derive(Clone)]
pub struct TlsFiles {
    /// The only authority that the other side may have a certificate from.
    pub authority: PathBuf,
    pub certificate: PathBuf,
    pub key: PathBuf,
}

pub(crate) fn provider() -> CryptoProvider {
    #[allow(deprecated, reason = "the alternative needs a long C build")]
    rustls::crypto::ring::default_provider()
}

impl TlsFiles {
    pub(crate) fn server_config(&self) -> Result<ServerConfig, String> {
        let verifier = WebPkiClientVerifier::builder_with_provider(Arc::new(self.roots()?), provider().into())
            .build()
            .map_err(at(&self.authority))?;
        let builder = ServerConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()
            .map_err(at(&self.key))?
            .with_client_cert_verifier(verifier);
        builder.with_single_cert(certificates(&self.certificate)?, self.private_key()?).map_err(at(&self.key))
    }

    pub(crate) fn client_config(&self) -> Result<ClientConfig, String> {
        self.trusting()?
            .with_client_auth_cert(certificates(&self.certificate)?, self.private_key()?)
            .map_err(at(&self.key))
    }

    pub(crate) fn trusting(&self) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, String> {
        let builder = ClientConfig::builder_with_provider(provider().into()).with_safe_default_protocol_versions();
        Ok(builder.map_err(at(&self.key))?.with_root_certificates(self.roots()?))
    }

    fn roots(&self) -> Result<RootCertStore, String> {
        let mut roots = RootCertStore::empty();
        certificates(&self.authority)?.into_iter().try_for_each(|each| roots.add(each)).map_err(at(&self.authority))?;
        Ok(roots)
    }

    fn private_key(&self) -> Result<PrivateKeyDer<'static>, String> {
        // The parser's own message can quote a line of the key.
        PrivateKeyDer::from_pem_file(&self.key).map_err(|_| at(&self.key)("no PEM private key could be read from it"))
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(at(path))
}

fn at<E: std::fmt::Display>(path: &Path) -> impl FnOnce(E) -> String {
    move |error| format!("{}: {error}", path.display())
}
