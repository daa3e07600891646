//! HTTP clients that follow no redirect and use no proxy, and a bounded read of their answers.

use reqwest::{Client, ClientBuilder, Response, redirect};
use serde_json::Value;

use crate::tls::{TlsFiles, provider};

/// A client for URLs with the scheme of `url`. Bodies reach the caller as they were sent.
pub fn client_for(url: &str, tls: Option<&TlsFiles>) -> Result<Client, String> {
    let builder = match tls {
        Some(files) => Client::builder().tls_backend_preconfigured(files.client_config()?),
        None => builder_for(url),
    };
    build(uncompressed(builder))
}

/// A client that trusts the authority of `tls`, and shows no certificate of its own.
pub fn anonymous_client(tls: &TlsFiles) -> Result<Client, String> {
    let builder = Client::builder().tls_backend_preconfigured(tls.anonymous_client_config()?);
    build(uncompressed(builder))
}

pub(crate) fn builder_for(url: &str) -> ClientBuilder {
    // Loading the system's certificates is slow, and fails where there are none.
    if url.to_lowercase().starts_with("https:") { Client::builder() } else { Client::builder().tls_certs_only([]) }
}

fn uncompressed(builder: ClientBuilder) -> ClientBuilder {
    builder.no_gzip().no_deflate().no_brotli().no_zstd()
}

/// It follows no redirect, which could carry a credential elsewhere.
pub(crate) fn build(builder: ClientBuilder) -> Result<Client, String> {
    provider().install_default().ok();
    // A kept connection can be closed just as it is used again, and a POST must not be repeated.
    let builder = builder.redirect(redirect::Policy::none()).no_proxy().pool_max_idle_per_host(0);
    builder.build().map_err(|error| format!("no HTTP client could be made: {error}"))
}

/// An empty body is `null`.
pub async fn read_json(mut response: Response, max_bytes: usize) -> Result<Value, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|_| "the answer was cut short")? {
        body.extend(chunk);
        if body.len() > max_bytes {
            return Err(format!("the answer is over the limit of {max_bytes} bytes"));
        }
    }
    if body.is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(&body).map_err(|error| format!("the answer is not JSON: {error}"))
}
