//! Requests to an application under test, made and read as a browser would.

use std::{
    error::Error,
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
};

use bytes::Bytes;
use hyper::header::CONTENT_TYPE;
use reqwest::{Certificate, Client, Response, Url};
use rustls::CertificateError;

use crate::{
    client::{build, builder_for},
    network::Authorities,
};

/// Firewalls and some APIs refuse a request that has none.
const USER_AGENT: &str = concat!("readyproof/", env!("CARGO_PKG_VERSION"));

/// A client for the origin of `url`. It undoes a body's compression.
pub fn application_client(url: &str, authorities: &Authorities) -> Result<Client, String> {
    let roots: reqwest::Result<Vec<_>> =
        authorities.certificates().iter().map(|der| Certificate::from_der(der)).collect();
    let roots = roots.map_err(|_| "a certificate of `caFile` cannot be used")?;
    let mut builder = builder_for(url).tls_certs_merge(roots).user_agent(USER_AGENT);
    // Browsers take every name under `localhost` for this machine (RFC 6761). The system's resolver may not.
    if let Ok(url) = Url::parse(url)
        && let Some(host) = url.domain()
        && host.trim_end_matches('.').ends_with(".localhost")
    {
        let loopback = [SocketAddr::from((Ipv4Addr::LOCALHOST, 0)), SocketAddr::from((Ipv6Addr::LOCALHOST, 0))];
        builder = builder.resolve_to_addrs(host, &loopback);
    }
    build(builder)
}

/// Whether a status says only that the server could not answer, and nothing about what was asked.
pub fn is_outage(status: u16) -> bool {
    matches!(status, 408 | 429 | 500..)
}

pub struct BodyStart {
    pub bytes: Bytes,
    /// In the character set that the response declares.
    pub text: String,
    pub is_whole: bool,
}

/// The first `max_bytes` of the body.
pub async fn read_body_start(mut response: Response, max_bytes: usize) -> reqwest::Result<BodyStart> {
    let mut bytes = Vec::new();
    while bytes.len() <= max_bytes
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend(chunk);
    }
    let is_whole = bytes.len() <= max_bytes;
    bytes.truncate(max_bytes);
    let bytes = Bytes::from(bytes);
    // `text` has no limit of its own, so it is given a response that holds only what was kept.
    let mut kept = hyper::Response::new(bytes.clone());
    if let Some(content_type) = response.headers().get(CONTENT_TYPE) {
        kept.headers_mut().insert(CONTENT_TYPE, content_type.clone());
    }
    Ok(BodyStart { bytes, text: Response::from(kept).text().await?, is_whole })
}

/// Why a request got no answer. The error's own message is not used, since it quotes the URL.
pub fn why_unanswered(error: &reqwest::Error) -> &'static str {
    if error.is_dns() {
        return "the server's name is not known; check its spelling";
    }
    if let Some(tls) = cause_of::<rustls::Error>(error) {
        return match tls {
            rustls::Error::InvalidCertificate(problem) => why_distrusted(problem),
            _ => "the TLS handshake failed; check that the server speaks HTTPS on that port",
        };
    }
    match cause_of::<io::Error>(error).map(io::Error::kind) {
        Some(io::ErrorKind::ConnectionRefused) => "the connection was refused; check that the server runs on that port",
        _ if error.is_connect() => "it could not connect",
        _ if error.is_decode() || error.is_body() => "the body was cut short, or is not compressed as its header says",
        _ => "the server gave no HTTP answer",
    }
}

fn why_distrusted(problem: &CertificateError) -> &'static str {
    use CertificateError::*;
    match problem {
        Expired | ExpiredContext { .. } => "the server's certificate has expired",
        NotValidYet | NotValidYetContext { .. } => "the server's certificate is not valid yet",
        NotValidForName | NotValidForNameContext { .. } => "the server's certificate is for another name",
        _ => "the server's certificate is not trusted; name the authority that signed it in `caFile`",
    }
}

/// The first error of type `T` in the chain of causes.
fn cause_of<'e, T: Error + 'static>(error: &'e (dyn Error + 'static)) -> Option<&'e T> {
    if let Some(found) = error.downcast_ref() {
        return Some(found);
    }
    // The `source` of an I/O error skips the error that it wraps.
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => cause_of(wrapped),
        None => cause_of(error.source()?),
    }
}
