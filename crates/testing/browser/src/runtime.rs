//! The runtime that callers hold: a browser on demand, and the contexts open in this process.

use std::{collections::BTreeMap, num::NonZeroU32, sync::Arc, time::Duration};

use parking_lot::Mutex;
use readyproof_json::parse;
use readyproof_runner::ContextWatch;
use serde::Deserialize;

use crate::{
    browser::Browser,
    context::Context,
    error::{Error, Result},
    executable::find_chromium,
    origins::{LOOPBACK, Origins},
};

/// Below a hook's default deadline, so that the error which names the selector comes first.
const DEFAULT_PAGE_TIMEOUT_MS: u32 = 15_000;

/// A session is plain JSON that gets cloned, so its context is found by id.
static OPEN_CONTEXTS: Mutex<BTreeMap<String, Arc<Context>>> = Mutex::new(BTreeMap::new());

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    executable_path: Option<String>,
    origins: Option<Vec<String>>,
    page_timeout_ms: Option<NonZeroU32>,
}

pub struct ChromiumRuntime {
    executable_path: Option<String>,
    patterns: Vec<String>,
    origins: Origins,
    page_timeout: Duration,
    browser: tokio::sync::Mutex<Option<Arc<Browser>>>,
}

pub struct OpenedContext {
    pub context_id: String,
    pub fresh: bool,
}

impl ChromiumRuntime {
    /// Starts nothing.
    pub fn new(options_json: &str) -> Result<Self> {
        let options: Options = parse("options", options_json)?;
        let patterns = options.origins.unwrap_or_else(|| vec![LOOPBACK.into()]);
        let page_timeout_ms = options.page_timeout_ms.map_or(DEFAULT_PAGE_TIMEOUT_MS, NonZeroU32::get);
        Ok(Self {
            executable_path: options.executable_path,
            origins: Origins::parse(&patterns)?,
            patterns,
            page_timeout: Duration::from_millis(page_timeout_ms.into()),
            browser: Default::default(),
        })
    }

    /// The runtime's `id` and `capabilities`.
    pub fn declaration(&self) -> serde_json::Value {
        serde_json::json!({
            "id": "chromium",
            "capabilities": {
                "executors": ["browser", "api", "cli"],
                "isolatedContexts": true,
                "instructionHooks": false,
                "evidence": ["screenshot"],
                "origins": self.patterns,
            },
        })
    }

    pub async fn open_context(&self) -> Result<OpenedContext> {
        let browser = self.browser().await?;
        match self.open_in(Arc::clone(&browser)).await {
            // A browser that died between attempts is nothing to this one.
            Err(_) if browser.connection.is_lost() && !self.is_closed().await => {
                self.open_in(self.browser().await?).await
            }
            opened => opened,
        }
    }

    /// Ends the browser and its contexts. A later context starts a new one.
    pub async fn close(&self) {
        let mut slot = self.browser.lock().await;
        if let Some(browser) = slot.take() {
            retire(&browser).await;
        }
    }

    async fn is_closed(&self) -> bool {
        self.browser.lock().await.is_none()
    }

    async fn browser(&self) -> Result<Arc<Browser>> {
        let mut slot = self.browser.lock().await;
        if let Some(lost) = slot.take_if(|browser| browser.connection.is_lost()) {
            lost.close().await;
        }
        match &*slot {
            Some(browser) => Ok(Arc::clone(browser)),
            None => {
                let browser = Browser::launch(&find_chromium(self.executable_path.as_deref())?).await?;
                Ok(Arc::clone(slot.insert(Arc::new(browser))))
            }
        }
    }

    async fn open_in(&self, browser: Arc<Browser>) -> Result<OpenedContext> {
        open(browser, self.origins.clone(), self.page_timeout).await
    }
}

/// A new, empty context with the same browser and origins as another.
pub async fn open_context_like(context_id: &str) -> Result<OpenedContext> {
    let model = find_context(context_id)?;
    open(Arc::clone(&model.browser), model.origins.clone(), model.page_timeout).await
}

async fn open(browser: Arc<Browser>, origins: Origins, page_timeout: Duration) -> Result<OpenedContext> {
    let (context, fresh) = within_deadline(&browser, async {
        let context = Context::open(Arc::clone(&browser), origins, page_timeout).await?;
        let fresh = context.is_empty().await?;
        Ok((context, fresh))
    })
    .await?;
    let context_id = context.id.clone();
    OPEN_CONTEXTS.lock().insert(context_id.clone(), context);
    Ok(OpenedContext { context_id, fresh })
}

/// Closing a context that has already closed does nothing.
pub async fn close_context(context_id: &str) -> Result<()> {
    let Some(context) = OPEN_CONTEXTS.lock().remove(context_id) else { return Ok(()) };
    within_deadline(&context.browser, context.close()).await
}

pub fn watch_context(context_id: &str) -> Option<Arc<dyn ContextWatch>> {
    find_context(context_id).ok().map(|context| context as _)
}

pub(crate) fn find_context(context_id: &str) -> Result<Arc<Context>> {
    OPEN_CONTEXTS.lock().get(context_id).cloned().ok_or_else(Error::context_closed)
}

async fn retire(browser: &Arc<Browser>) {
    OPEN_CONTEXTS.lock().retain(|_, context| !Arc::ptr_eq(&context.browser, browser));
    browser.close().await;
}

/// A browser that cannot open or close a context in this time is hung, even if its heart beats.
async fn within_deadline<T>(browser: &Browser, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(Duration::from_secs(10), work).await.unwrap_or_else(|_| {
        browser.connection.close();
        Err(readyproof_runner::ContextFault::BrowserLost.into())
    })
}
