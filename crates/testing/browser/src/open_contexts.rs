//! The contexts that are open in this process. A session is plain JSON that gets cloned, so its
//! context is found here by id.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use readyproof_runner::{ContextFault, ContextWatch, OpenedContext};

use crate::{
    browser::Browser,
    context::Context,
    error::{Error, Result},
    settings::ContextSettings,
};

/// A browser that cannot open or close a context in this time has hung, even if it answers other calls.
const CONTEXT_TIMEOUT: Duration = Duration::from_secs(10);

static OPEN_CONTEXTS: Mutex<BTreeMap<String, Entry>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
struct Entry {
    context: Arc<Context>,
    /// Keeps the browser running, even if its runtime is dropped.
    browser: Arc<Browser>,
}

pub(crate) async fn open_context(browser: Arc<Browser>, settings: ContextSettings) -> Result<OpenedContext> {
    let opening = async {
        let context = browser.open_context(settings).await?;
        let fresh = context.is_empty().await?;
        Ok((context, fresh))
    };
    let (context, fresh) = unless_hung(&browser, opening).await?;
    let context_id = context.id.clone();
    OPEN_CONTEXTS.lock().insert(context_id.clone(), Entry { context, browser });
    Ok(OpenedContext { context_id, fresh })
}

/// A new, empty context with the same browser and settings as another.
pub async fn open_context_like(context_id: &str) -> Result<OpenedContext> {
    let Entry { context, browser } = find_entry(context_id)?;
    open_context(browser, context.settings.clone()).await
}

/// Closing a context that has already closed does nothing.
pub async fn close_context(context_id: &str) -> Result<()> {
    let Some(Entry { context, browser }) = OPEN_CONTEXTS.lock().remove(context_id) else { return Ok(()) };
    unless_hung(&browser, context.close()).await
}

pub fn watch_context(context_id: &str) -> Option<Arc<dyn ContextWatch>> {
    let context = find_context(context_id).ok()?;
    Some(context)
}

pub(crate) fn find_context(context_id: &str) -> Result<Arc<Context>> {
    Ok(find_entry(context_id)?.context)
}

pub(crate) fn forget_contexts_of(browser: &Arc<Browser>) {
    OPEN_CONTEXTS.lock().retain(|_, entry| !Arc::ptr_eq(&entry.browser, browser));
}

fn find_entry(context_id: &str) -> Result<Entry> {
    OPEN_CONTEXTS.lock().get(context_id).cloned().ok_or_else(Error::context_closed)
}

/// Ends the browser if `work` takes too long.
pub(crate) async fn unless_hung<T>(browser: &Browser, work: impl Future<Output = Result<T>>) -> Result<T> {
    match tokio::time::timeout(CONTEXT_TIMEOUT, work).await {
        Ok(result) => result,
        Err(_) => {
            browser.connection.close();
            Err(ContextFault::BrowserLost.into())
        }
    }
}
