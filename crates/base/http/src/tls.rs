//! Mutual TLS from PEM files.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::Arc,
};

use readyproof_files::read_file_or_pipe;
use rustls::{
    ClientConfig, ConfigBuilder, RootCertStore, ServerConfig,
    client::WantsClientCert,
    crypto::CryptoProvider,
    pki_types::{
        CertificateDer, PrivateKeyDer,
        pem::{self, PemObject},
    },
    server::WebPkiClientVerifier,
};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

const MAX_PEM_MEBIBYTES: u64 = 4;

/// The PEM files of one side of a connection.
#[derive(Clone, Deserialize, Serialize, TS)]
pub struct TlsFiles {
    /// The only authority that the other side may have a certificate from.
    #[serde(rename = "caFile")]
    pub authority: PathBuf,
    #[serde(rename = "certFile")]
    pub certificate: PathBuf,
    #[serde(rename = "keyFile")]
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
            .map_err(|error| in_file(&self.authority, error))?;
        ServerConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()
            .map_err(|error| in_file(&self.key, error))?
            .with_client_cert_verifier(verifier)
            .with_single_cert(read_certificates(&self.certificate)?, self.private_key()?)
            .map_err(|error| in_file(&self.key, error))
    }

    pub(crate) fn client_config(&self) -> Result<ClientConfig, String> {
        self.client_builder()?
            .with_client_auth_cert(read_certificates(&self.certificate)?, self.private_key()?)
            .map_err(|error| in_file(&self.key, error))
    }

    /// For a client that trusts the authority, and shows no certificate of its own.
    pub(crate) fn anonymous_client_config(&self) -> Result<ClientConfig, String> {
        Ok(self.client_builder()?.with_no_client_auth())
    }

    fn client_builder(&self) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, String> {
        let builder = ClientConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()
            .map_err(|error| in_file(&self.key, error))?;
        Ok(builder.with_root_certificates(self.roots()?))
    }

    fn roots(&self) -> Result<RootCertStore, String> {
        let mut roots = RootCertStore::empty();
        for certificate in read_certificates(&self.authority)? {
            roots.add(certificate).map_err(|error| in_file(&self.authority, error))?;
        }
        Ok(roots)
    }

    fn private_key(&self) -> Result<PrivateKeyDer<'static>, String> {
        // The parser's own message can quote a line of the key.
        PrivateKeyDer::from_pem_slice(&read_pem(&self.key)?)
            .map_err(|_| in_file(&self.key, "no PEM private key could be read from it"))
    }
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    CertificateDer::pem_slice_iter(&read_pem(path)?).collect::<Result<_, _>>().map_err(|error| match error {
        // These two quote the file, which may hold the key as well.
        pem::Error::IllegalSectionStart { .. } | pem::Error::MissingSectionEnd { .. } => {
            in_file(path, "a PEM section does not start or end as it should")
        }
        error => in_file(path, error),
    })
}

fn read_pem(path: &Path) -> Result<Vec<u8>, String> {
    read_file_or_pipe(path, MAX_PEM_MEBIBYTES).map_err(|error| in_file(path, error))
}

fn in_file(path: &Path, problem: impl Display) -> String {
    format!("{}: {problem}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_has_lost_its_line_breaks_is_not_quoted() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for end in ["", "-----END PRIVATE KEY-----"] {
            std::fs::write(&file, format!("-----BEGIN PRIVATE KEY-----c2VjcmV0{end}\n")).unwrap();
            let expected = format!("{}: a PEM section does not start or end as it should", file.path().display());
            assert_eq!(read_certificates(file.path()).unwrap_err(), expected);
        }
    }
}
