//! Certificates for one run. The authority's key is never written down.

use std::{fs, path::Path};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use readyproof_http::TlsFiles;

/// A server's files and a client's, from one new authority.
pub fn issue(folder: &Path) -> Result<[TlsFiles; 2], Box<dyn std::error::Error>> {
    fs::create_dir_all(folder)?;
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "readyproof conformance authority");
    (params.is_ca, params.key_usages) = (IsCa::Ca(BasicConstraints::Unconstrained), vec![KeyUsagePurpose::KeyCertSign]);
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;
    fs::write(folder.join("ca.pem"), authority.pem())?;

    let leaf = |name: &str, purpose| -> Result<_, Box<dyn std::error::Error>> {
        let mut params = CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?;
        params.distinguished_name.push(DnType::CommonName, name);
        (params.key_usages, params.extended_key_usages) = (vec![KeyUsagePurpose::DigitalSignature], vec![purpose]);
        // Python's strict verification needs it.
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let files = TlsFiles {
            authority: folder.join("ca.pem"),
            certificate: folder.join(format!("{name}.pem")),
            key: folder.join(format!("{name}.key")),
        };
        fs::write(&files.certificate, params.signed_by(&key, &authority)?.pem())?;
        fs::write(&files.key, key.serialize_pem())?;
        Ok(files)
    };
    Ok([leaf("server", ExtendedKeyUsagePurpose::ServerAuth)?, leaf("client", ExtendedKeyUsagePurpose::ClientAuth)?])
}
