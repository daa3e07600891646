//! The HTTP form of an upload: its route, its headers and its answer.

use hyper::{HeaderMap, Method, Request, StatusCode, body::Incoming, header};
use readyproof_http::{Listener, Rejection, Reply, json_reply};
use readyproof_json::Digest;
use serde_json::json;

use crate::{Result, limits::Limits};

const PATH: &str = "/content";
/// Large reads make an upload fast, so there must be few connections for their buffers to stay small in all.
const BUFFER_BYTES: usize = 400 << 10;
const MAX_CONNECTIONS: usize = 512;
/// A declared hash goes into a receipt, even if it is no hash at all.
const MAX_DECLARED_HASH_CHARACTERS: usize = 128;

/// Gives a listener, and the URL to upload to.
pub fn listen(limits: &Limits) -> Result<(Listener, String)> {
    let mut listener = Listener::bind(0, None, limits.read_timeout())?;
    // A sender whose body is shorter than it declared closes its side, and must still get its 400.
    listener.allows_half_close = true;
    listener.max_connections = MAX_CONNECTIONS;
    listener.buffer_bytes = BUFFER_BYTES;
    let endpoint = format!("{}{PATH}", listener.url);
    Ok((listener, endpoint))
}

pub fn check_route(request: &Request<Incoming>) -> Result<(), Rejection> {
    match (request.uri().path(), request.method()) {
        (PATH, &Method::POST) => Ok(()),
        (PATH, _) => Err(Rejection::new(405, "upload with POST")),
        _ => Err(Rejection::new(404, "there is no such route")),
    }
}

/// What a request said of its bytes, whether or not that was true.
pub struct Declared {
    pub size: Option<u64>,
    pub sha256: Option<String>,
}

impl Declared {
    pub fn of(headers: &HeaderMap) -> Self {
        let text = |name: &str| headers.get(name)?.to_str().ok();
        Self {
            size: text("content-length").and_then(|size| size.parse().ok()),
            sha256: text("ahp-content-sha256").map(|hash| hash.chars().take(MAX_DECLARED_HASH_CHARACTERS).collect()),
        }
    }

    /// Gives the size and the digest that the body must have.
    pub fn check_framing(&self, headers: &HeaderMap) -> Result<(u64, Digest), Rejection> {
        let size = match self.size {
            Some(size) if !headers.contains_key(header::TRANSFER_ENCODING) => size,
            _ => return Err(Rejection::new(400, "an upload needs a Content-Length, and may not be chunked")),
        };
        let is_octet_stream = headers
            .get(header::CONTENT_TYPE)
            .is_some_and(|given| given.as_bytes().eq_ignore_ascii_case(b"application/octet-stream"));
        if !is_octet_stream || headers.contains_key(header::CONTENT_ENCODING) {
            return Err(Rejection::new(400, "an upload is raw bytes, of type application/octet-stream"));
        }
        match self.sha256.as_deref().unwrap_or_default().parse() {
            Ok(digest) => Ok((size, digest)),
            Err(problem) => Err(Rejection::new(400, format!("AHP-Content-SHA256: {problem}"))),
        }
    }

    /// The answer once the bytes have been stored.
    pub fn confirm(&self, reference: &str) -> Reply {
        json_reply(StatusCode::CREATED, &json!({ "ref": reference, "size": self.size, "sha256": self.sha256 }))
    }
}
