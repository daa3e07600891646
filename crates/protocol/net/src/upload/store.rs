//! Uploaded bytes: who may add them, how many, and which scope each reference belongs to.

use std::{
    collections::HashMap,
    io,
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use http_body_util::BodyExt;
use hyper::{HeaderMap, Request, body::Incoming};
use parking_lot::Mutex;
use readyproof_http::{Rejection, bearer_token};
use readyproof_json::{Digest, Hasher};
use readyproof_protocol_core::{Authenticator, is_same_secret};
use serde::Deserialize;
use tokio::time::{self, Instant};
use ts_rs::TS;

use super::{
    packs::{Appending, Extent, Packs},
    request::Declared,
};
use crate::{Result, limits::Limits};

/// The least that an object counts as, which bounds the number of objects too.
const BLOCK_BYTES: u64 = 4096;
/// Room is taken in such steps as the bytes arrive, so that declaring a size holds none.
const STEP_BYTES: u64 = 1 << 20;
/// A sender may fall behind this rate by the read timeout, so that one who trickles cannot stay for ever.
const MIN_BYTES_PER_SECOND: f64 = 262_144.0;

#[derive(Clone, Deserialize, TS)]
#[ts(rename = "UploadCredential")]
pub struct Credential {
    token: String,
    /// What this token uploads can be used only in this scope.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    scope: String,
}

pub struct UploadStore {
    credentials: Vec<Credential>,
    limits: Limits,
    packs: Packs,
    used_bytes: AtomicU64,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    by_reference: HashMap<String, (Content, Extent)>,
    references: HashMap<Content, String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Content {
    scope: String,
    digest: Digest,
}

impl UploadStore {
    pub fn open(credentials: Vec<Credential>, limits: Limits) -> Result<Self> {
        let packs = Packs::default();
        // A temporary folder that cannot be used is reported now, and not to the first sender.
        packs.begin().map_err(|error| format!("cannot make a file for uploads: {error}"))?;
        Ok(Self { credentials, limits, packs, used_bytes: AtomicU64::new(0), index: Mutex::default() })
    }

    /// Stores the body, and gives its reference. A token that `events` accepts gets 403 in place of 401.
    pub async fn receive(
        &self,
        request: Request<Incoming>,
        declared: &Declared,
        events: &Authenticator,
    ) -> Result<String, Rejection> {
        let (head, body) = request.into_parts();
        // The token comes first, so that a stranger learns nothing and sends no body.
        let scope = self.authorise(&head.headers, events)?;
        let (size, digest) = declared.check_framing(&head.headers)?;
        self.check_size(size)?;
        let (reservation, bytes) = self.write(body, size, digest).await?;

        let content = Content { scope: scope.into(), digest };
        let mut index = self.index.lock();
        if let Some(reference) = index.references.get(&content) {
            return Ok(reference.clone());
        }
        let extent = bytes.keep().map_err(not_stored)?;
        reservation.keep();
        let reference = uuid::Uuid::new_v4().simple().to_string();
        index.by_reference.insert(reference.clone(), (content.clone(), extent));
        index.references.insert(content, reference.clone());
        Ok(reference)
    }

    pub fn has(&self, reference: &str, scope: &str) -> bool {
        self.find(reference, scope).is_some()
    }

    pub fn read(&self, reference: &str, scope: &str) -> Option<Vec<u8>> {
        self.find(reference, scope)?.read().ok()
    }

    pub fn discard(&self) {
        *self.index.lock() = Index::default();
        self.packs.close();
    }

    fn find(&self, reference: &str, scope: &str) -> Option<Extent> {
        match self.index.lock().by_reference.get(reference) {
            Some((content, extent)) if content.scope == scope => Some(extent.clone()),
            _ => None,
        }
    }

    /// Gives the scope of the request's token.
    fn authorise(&self, headers: &HeaderMap, events: &Authenticator) -> Result<&str, Rejection> {
        let token = bearer_token(headers)?;
        let mut scope = None;
        // Every credential is compared, so that the time taken does not show which one matched.
        for credential in &self.credentials {
            if is_same_secret(token, &credential.token) {
                scope = Some(&credential.scope);
            }
        }
        match scope {
            Some(scope) => Ok(scope),
            None if events.accepts(token) => Err(Rejection::new(403, "this credential may not upload")),
            None => Err(Rejection::new(401, "the upload token is wrong")),
        }
    }

    /// Refuses what cannot fit before any of it is sent.
    fn check_size(&self, size: u64) -> Result<(), Rejection> {
        let max_bytes = self.limits.max_upload_bytes;
        if size > max_bytes {
            return Err(Rejection::new(413, format!("an upload holds at most {max_bytes} bytes")));
        }
        if self.used_bytes.load(Ordering::Relaxed).saturating_add(size) > self.limits.max_total_upload_bytes {
            return Err(self.full());
        }
        Ok(())
    }

    fn full(&self) -> Rejection {
        Rejection::new(413, format!("this receiver holds at most {} bytes in all", self.limits.max_total_upload_bytes))
    }

    async fn write(
        &self,
        mut body: Incoming,
        size: u64,
        digest: Digest,
    ) -> Result<(Reservation<'_>, Appending<'_>), Rejection> {
        let stalled = |_| Rejection::new(408, "the body stopped arriving, or came too slowly");
        let cut_short = |_| Rejection::new(400, format!("the body ended before its declared {size} bytes"));

        let mut reservation = Reservation { store: self, bytes: 0 };
        reservation.grow_to(BLOCK_BYTES)?;
        let mut file = self.packs.begin().map_err(not_stored)?;
        let mut hasher = Hasher::default();
        let mut written = 0;
        let mut deadline = Instant::now() + self.limits.read_timeout();
        while let Some(frame) = time::timeout_at(deadline, body.frame()).await.map_err(stalled)? {
            let Ok(bytes) = frame.map_err(cut_short)?.into_data() else { continue };
            let end = written + bytes.len() as u64;
            if end > reservation.bytes {
                reservation.grow_to(end.next_multiple_of(STEP_BYTES).min(size))?;
                file.expect(reservation.bytes);
            }
            hasher.update(&bytes);
            file.write(&bytes).map_err(not_stored)?;
            written = end;
            let earned = Duration::from_secs_f64(bytes.len() as f64 / MIN_BYTES_PER_SECOND);
            deadline = (deadline + earned).min(Instant::now() + self.limits.read_timeout());
        }
        if hasher.finish() != digest {
            return Err(Rejection::new(400, "the bytes do not have the declared SHA-256"));
        }
        Ok((reservation, file))
    }
}

fn not_stored(error: io::Error) -> Rejection {
    Rejection::new(507, format!("the bytes could not be stored: {error}"))
}

/// Room for an upload that is under way. It is given back when this is dropped, unless it was kept.
struct Reservation<'s> {
    store: &'s UploadStore,
    bytes: u64,
}

impl Reservation<'_> {
    fn grow_to(&mut self, bytes: u64) -> Result<(), Rejection> {
        let UploadStore { used_bytes, limits, .. } = self.store;
        let add = |used: u64| used.checked_add(bytes - self.bytes).filter(|all| *all <= limits.max_total_upload_bytes);
        used_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).map_err(|_| self.store.full())?;
        self.bytes = bytes;
        Ok(())
    }

    fn keep(self) {
        std::mem::forget(self);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.store.used_bytes.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
