//! The Chromium runtime.

use napi::Result;
use napi_derive::napi;
use readyproof_browser::ChromiumRuntime;
use readyproof_json::parse;

use crate::thrown;

#[napi(object)]
pub struct OpenedContext {
    pub context_id: String,
    pub fresh: bool,
}

#[napi]
pub struct Chromium(ChromiumRuntime);

#[napi]
impl Chromium {
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String) -> Result<Self> {
        parse("options", &options).and_then(ChromiumRuntime::new).map(Self).map_err(thrown)
    }

    /// The JSON of the runtime's `id` and `capabilities`.
    #[napi(getter, catch_unwind)]
    pub fn declaration(&self) -> String {
        serde_json::json!({ "id": self.0.id(), "capabilities": self.0.capabilities() }).to_string()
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
pub fn find_chromium() -> Result<String> {
    readyproof_browser::find_chromium(None).map(|path| path.display().to_string()).map_err(thrown)
}
