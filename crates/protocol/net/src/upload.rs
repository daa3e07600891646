//! The upload receiver: raw bytes in, and an unguessable reference out that only the same scope can use.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use http_body_util::BodyExt;
use hyper::{HeaderMap, Method, Request, StatusCode, body::Incoming, header};
use parking_lot::Mutex;
use readyproof_exec::Reaped;
use readyproof_files::{ContentStore, Durability};
use readyproof_http::{Listener, Rejection, Reply, bearer_token, json_reply};
use readyproof_json::Digest;
use readyproof_protocol_core::is_same_secret;
use serde::Deserialize;
use serde_json::json;
use tokio::{task::JoinHandle, time};
use tokio_util::sync::CancellationToken;

use crate::{files::parse_quietly, limits::Limits};

const PATH: &str = "/content";
/// What the smallest file takes on disk. Counting it bounds the number of objects too.
const BLOCK_BYTES: u64 = 4096;

#[derive(Clone, Deserialize)]
pub struct Credential {
    token: String,
    #[serde(default)]
    scope: String,
}

/// What a request said of its bytes, whether or not that was true.
pub struct Declared {
    pub size: Option<u64>,
    pub sha256: Option<String>,
}

pub struct Uploads {
    credentials: Vec<Credential>,
    limits: Limits,
    store: ContentStore,
    folder: Mutex<Option<Reaped>>,
    used_bytes: AtomicU64,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    by_reference: HashMap<String, (String, Digest)>,
    by_content: HashMap<(String, Digest), String>,
}

/// Room that is given back unless the upload is kept.
struct Reservation<'u>(&'u AtomicU64, u64);

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Ordering::Relaxed);
    }
}

impl Declared {
    pub fn of(headers: &HeaderMap) -> Self {
        let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        Self {
            size: text("content-length").and_then(|size| size.parse().ok()),
            sha256: text("ahp-content-sha256").map(|hash| hash.chars().take(128).collect()),
        }
    }
}

impl Uploads {
    pub fn open(credentials: Vec<Credential>, limits: Limits) -> crate::Result<(Self, Listener, String)> {
        let no_folder = |error| format!("cannot make a folder for uploads: {error}");
        let folder = Reaped::new().map_err(no_folder)?;
        let store = ContentStore::open(&folder.path, Durability::Scratch).map_err(no_folder)?;
        let mut listener = Listener::bind(0, None, limits.read_timeout())?;
        listener.allows_half_close = true;
        let endpoint = format!("{}{PATH}", listener.url);
        let uploads = Self {
            credentials,
            limits,
            store,
            folder: Mutex::new(Some(folder)),
            used_bytes: AtomicU64::new(0),
            index: Mutex::default(),
        };
        Ok((uploads, listener, endpoint))
    }

    pub fn route(request: &Request<Incoming>) -> Result<(), Rejection> {
        match (request.uri().path(), request.method()) {
            (PATH, &Method::POST) => Ok(()),
            (PATH, _) => Err(Rejection::new(405, "upload with POST")),
            _ => Err(Rejection::new(404, "there is no such route")),
        }
    }

    /// Gives the reference. `is_known` tells a credential that has other rights from a wrong one.
    pub async fn receive(
        &self,
        request: Request<Incoming>,
        declared: &Declared,
        is_known: impl Fn(&str) -> bool,
    ) -> Result<String, Rejection> {
        let (head, mut body) = request.into_parts();
        // First, so that a stranger learns nothing and sends no body.
        let token = bearer_token(&head.headers)?;
        let granted = self
            .credentials
            .iter()
            .fold(None, |found, each| is_same_secret(token, &each.token).then_some(each).or(found));
        let scope = match granted {
            Some(credential) => &credential.scope,
            None if is_known(token) => return Err(Rejection::new(403, "this credential may not upload")),
            None => return Err(Rejection::new(401, "the upload token is wrong")),
        };
        let (size, digest) = self.check_framing(&head.headers, declared)?;
        let room = self.reserve(size)?;

        let failed = |error: std::io::Error| Rejection::new(507, format!("the bytes could not be stored: {error}"));
        let mut incoming = self.store.begin().map_err(failed)?;
        let stalled = |_| Rejection::new(408, "the body stopped arriving");
        while let Some(frame) = time::timeout(self.limits.read_timeout(), body.frame()).await.map_err(stalled)? {
            let frame =
                frame.map_err(|_| Rejection::new(400, format!("the body ended before its declared {size} bytes")))?;
            // Unsynced, so this only copies into the page cache.
            frame.data_ref().map_or(Ok(()), |bytes| incoming.write(bytes)).map_err(failed)?;
        }
        if incoming.digest() != digest {
            return Err(Rejection::new(400, "the bytes do not have the declared SHA-256"));
        }
        incoming.commit().map_err(failed)?;

        let Index { by_reference, by_content } = &mut *self.index.lock();
        let reference = by_content.entry((scope.clone(), digest)).or_insert_with_key(|content| {
            std::mem::forget(room);
            let reference = uuid::Uuid::new_v4().simple().to_string();
            by_reference.insert(reference.clone(), content.clone());
            reference
        });
        Ok(reference.clone())
    }

    pub fn created(reference: &str, declared: &Declared) -> Reply {
        json_reply(StatusCode::CREATED, &json!({ "ref": reference, "size": declared.size, "sha256": declared.sha256 }))
    }

    pub fn find(&self, reference: &str, scope: &str) -> Option<Digest> {
        self.index.lock().by_reference.get(reference).filter(|(owner, _)| owner == scope).map(|(_, digest)| *digest)
    }

    pub async fn discard(&self) {
        let folder = self.folder.lock().take();
        if let Some(folder) = folder {
            folder.remove().await;
        }
    }

    fn check_framing(&self, headers: &HeaderMap, declared: &Declared) -> Result<(u64, Digest), Rejection> {
        let size = declared.size.filter(|_| !headers.contains_key(header::TRANSFER_ENCODING));
        let size =
            size.ok_or_else(|| Rejection::new(400, "an upload needs a Content-Length, and may not be chunked"))?;
        let is_raw = headers
            .get(header::CONTENT_TYPE)
            .is_some_and(|own| own.as_bytes().eq_ignore_ascii_case(b"application/octet-stream"));
        if !is_raw || headers.contains_key(header::CONTENT_ENCODING) {
            return Err(Rejection::new(400, "an upload is raw bytes, of type application/octet-stream"));
        }
        let digest = declared
            .sha256
            .as_deref()
            .unwrap_or_default()
            .parse()
            .map_err(|problem| Rejection::new(400, format!("AHP-Content-SHA256: {problem}")))?;
        if size > self.limits.max_upload_bytes {
            return Err(Rejection::new(413, format!("an upload holds at most {} bytes", self.limits.max_upload_bytes)));
        }
        Ok((size, digest))
    }

    fn reserve(&self, size: u64) -> Result<Reservation<'_>, Rejection> {
        let (cost, total) = (size.max(BLOCK_BYTES), self.limits.max_total_upload_bytes);
        let fits = |used: u64| used.checked_add(cost).filter(|used| *used <= total);
        match self.used_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, fits) {
            Ok(_) => Ok(Reservation(&self.used_bytes, cost)),
            Err(_) => Err(Rejection::new(413, format!("this receiver holds at most {total} bytes in all"))),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UploadConfig {
    credentials: Vec<Credential>,
    #[serde(default)]
    limits: Limits,
}

/// An upload receiver on its own.
pub struct UploadServer {
    pub endpoint: String,
    uploads: Arc<Uploads>,
    stop: CancellationToken,
}

impl UploadServer {
    /// The task ends once it has been stopped and its bytes are gone.
    pub fn start(config_json: &str) -> crate::Result<(Self, JoinHandle<()>)> {
        let UploadConfig { credentials, limits } = parse_quietly("config", config_json)?;
        let (uploads, listener, endpoint) = Uploads::open(credentials, limits)?;
        let server = Self { endpoint, uploads: Arc::new(uploads), stop: CancellationToken::new() };
        let (uploads, handling) = (Arc::clone(&server.uploads), Arc::clone(&server.uploads));
        let serving = listener.serve(server.stop.clone(), move |request| {
            let uploads = Arc::clone(&handling);
            async move {
                Uploads::route(&request)?;
                let declared = Declared::of(request.headers());
                Ok(Uploads::created(&uploads.receive(request, &declared, |_| false).await?, &declared))
            }
        });
        let task = tokio::spawn(async move {
            serving.await;
            uploads.discard().await;
        });
        Ok((server, task))
    }

    pub fn read(&self, reference: &str, scope: &str) -> Option<Vec<u8>> {
        self.uploads.store.read(self.uploads.find(reference, scope)?).ok()
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }
}
