//! The Chromium runtime.

use std::sync::Arc;

use napi::{Result, bindgen_prelude::Buffer};
use napi_derive::napi;
use readyproof_browser::ChromiumRuntime;
use readyproof_json::parse;
use readyproof_runner::Evidence;
use readyproof_worker::capture_in_chromium;

use crate::{thrown, to_json};

#[napi(object)]
pub struct OpenedContext {
    pub context_id: String,
    pub fresh: bool,
}

#[napi(object)]
pub struct CapturedEvidence {
    pub media_type: String,
    pub bytes: Buffer,
}

#[napi]
pub struct Chromium(pub(crate) Arc<ChromiumRuntime>);

#[napi]
impl Chromium {
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String) -> Result<Self> {
        let runtime = parse("options", &options).and_then(ChromiumRuntime::new).map_err(thrown)?;
        Ok(Self(Arc::new(runtime)))
    }

    /// The JSON of the runtime's `id` and `capabilities`.
    #[napi(getter, catch_unwind)]
    pub fn declaration(&self) -> String {
        to_json(&self.0.declaration())
    }

    #[napi(catch_unwind)]
    pub async fn open_context(&self) -> Result<OpenedContext> {
        let opened = self.0.open_context().await.map_err(thrown)?;
        Ok(OpenedContext { context_id: opened.context_id, fresh: opened.fresh })
    }

    #[napi(catch_unwind)]
    pub async fn close(&self) {
        self.0.close().await;
    }
}

#[napi(catch_unwind)]
pub async fn close_context(context_id: String) -> Result<()> {
    readyproof_browser::close_context(&context_id).await.map_err(thrown)
}

#[napi(catch_unwind)]
pub async fn capture_evidence(context_id: Option<String>, kind: String) -> Result<CapturedEvidence> {
    let Evidence { media_type, bytes } = capture_in_chromium(context_id, kind).await.map_err(thrown)?;
    Ok(CapturedEvidence { media_type, bytes: bytes.into() })
}

#[napi(catch_unwind)]
pub fn find_chromium() -> Result<String> {
    readyproof_browser::find_chromium(None).map(|path| path.display().to_string()).map_err(thrown)
}
