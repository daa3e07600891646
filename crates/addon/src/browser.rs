//! The Chromium runtime and its pages.

use napi::{Either, Result, bindgen_prelude::Buffer};
use napi_derive::napi;
use readyproof_browser::{ChromiumRuntime, Output};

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
        ChromiumRuntime::new(&options).map(Self).map_err(thrown)
    }

    /// The JSON of the runtime's `id` and `capabilities`.
    #[napi(getter, catch_unwind)]
    pub fn declaration(&self) -> String {
        self.0.declaration().to_string()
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

/// Resolves with a screenshot's bytes, or with the JSON of a DevTools `RemoteObject`.
#[napi(catch_unwind)]
pub async fn call_page(address: String, verb: String) -> Result<Either<String, Buffer>> {
    Ok(match readyproof_browser::call_page(&address, &verb).await.map_err(thrown)? {
        Output::Value(json) => Either::A(json),
        Output::Bytes(bytes) => Either::B(bytes.into()),
    })
}

#[napi(catch_unwind)]
pub fn find_chromium() -> Result<String> {
    readyproof_browser::find_chromium(None).map(|path| path.display().to_string()).map_err(thrown)
}
