//! What it takes to reach an application on a private network. The browser and `http` probes share it.

use std::{fmt, path::Path};

use readyproof_files::read_at_most;
use reqwest::Url;
use rustls::{
    RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use ts_rs::TS;

const MAX_PEM_MEBIBYTES: u64 = 4;

#[derive(Clone, Default)]
pub struct Network {
    /// Trusted beside the system's own.
    pub authorities: Authorities,
    pub credentials: Credentials,
}

/// Certificates in DER. They are read once, so that those which are trusted are those which were reviewed.
#[derive(Clone, Default)]
pub struct Authorities(Vec<Vec<u8>>);

impl Authorities {
    /// The parser's own messages are not used: they quote the file, which may hold a key as well.
    pub fn read(path: &Path) -> Result<Self, String> {
        let in_file = |problem: &dyn fmt::Display| format!("{}: {problem}", path.display());
        let (pem, _) = read_at_most(path, MAX_PEM_MEBIBYTES).map_err(|error| in_file(&error))?;
        let mut certificates = Vec::new();
        for certificate in CertificateDer::pem_slice_iter(&pem) {
            let certificate = certificate.map_err(|_| in_file(&"one of its PEM sections is damaged"))?;
            certificates.push(certificate.to_vec());
            RootCertStore::empty().add(certificate).map_err(|_| in_file(&"one of its certificates is damaged"))?;
        }
        if certificates.is_empty() {
            return Err(in_file(&"it holds no certificate in PEM, which starts with `-----BEGIN CERTIFICATE-----`"));
        }
        Ok(Self(certificates))
    }

    pub fn certificates(&self) -> &[Vec<u8>] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// HTTP Basic credentials for one origin.
#[derive(Clone, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
pub struct BasicAuth {
    /// Such as `https://staging.example.com`. Scheme, host and port must all match.
    pub origin: String,
    pub username: String,
    pub password: String,
}

impl BasicAuth {
    /// For `deserialize_with`. Serde's own message would quote a password that is in the wrong place.
    pub fn deserialize_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Self>, D::Error> {
        Vec::deserialize(deserializer).map_err(|_| {
            de::Error::custom("`basicAuth` is a list, with an `origin`, `username` and `password` in each")
        })
    }
}

/// At most one entry for each origin, which is in its serialised form.
#[derive(Clone, Default)]
pub struct Credentials(Vec<BasicAuth>);

impl Credentials {
    pub fn new(entries: Vec<BasicAuth>) -> Result<Self, String> {
        let mut credentials = Self::default();
        for entry in entries {
            let origin = plain_origin(&entry.origin)
                .ok_or("write each `origin` with no path, wildcard or credentials, such as `https://example.com`")?;
            if credentials.origins().any(|listed| listed == origin) {
                return Err(format!("{origin} is listed twice"));
            }
            if entry.username.contains(':') {
                return Err(format!("the user name for {origin} has a colon, which HTTP Basic cannot carry"));
            }
            credentials.0.push(BasicAuth { origin, ..entry });
        }
        Ok(credentials)
    }

    pub fn origins(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|entry| entry.origin.as_str())
    }

    pub fn for_url(&self, url: &str) -> Option<&BasicAuth> {
        let origin = Url::parse(url).ok()?.origin().ascii_serialization();
        self.0.iter().find(|entry| entry.origin == origin)
    }
}

fn plain_origin(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    let origin = url.origin().ascii_serialization();
    let is_plain = url.as_str() == format!("{origin}/") && !origin.contains('*');
    (is_plain && matches!(url.scheme(), "http" | "https")).then_some(origin)
}
