//! Certificates for one run. The authority's key is never written down.

use std::{error::Error, fs, path::Path};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use readyproof_http::TlsFiles;

const AUTHORITY_FILE: &str = "ca.pem";

pub struct Certificates {
    pub server: TlsFiles,
    pub client: TlsFiles,
}

/// Makes a new authority, and writes what it issues to `folder`.
pub fn issue(folder: &Path) -> Result<Certificates, Box<dyn Error>> {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "readyproof conformance authority");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;
    fs::create_dir_all(folder)?;
    fs::write(folder.join(AUTHORITY_FILE), authority.pem())?;
    Ok(Certificates {
        server: issue_leaf(&authority, folder, "server", ExtendedKeyUsagePurpose::ServerAuth)?,
        client: issue_leaf(&authority, folder, "client", ExtendedKeyUsagePurpose::ClientAuth)?,
    })
}

fn issue_leaf(
    authority: &CertifiedIssuer<KeyPair>,
    folder: &Path,
    name: &str,
    purpose: ExtendedKeyUsagePurpose,
) -> Result<TlsFiles, Box<dyn Error>> {
    let mut params = CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?;
    params.distinguished_name.push(DnType::CommonName, name);
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![purpose];
    // Python's strict verification needs it.
    params.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate()?;
    let files = TlsFiles {
        authority: folder.join(AUTHORITY_FILE),
        certificate: folder.join(format!("{name}.pem")),
        key: folder.join(format!("{name}.key")),
    };
    fs::write(&files.certificate, params.signed_by(&key, authority)?.pem())?;
    fs::write(&files.key, key.serialize_pem())?;
    Ok(files)
}
