//! The runtime that callers hold: its options, what it declares, and a browser on demand.

use std::{collections::BTreeMap, num::NonZeroU32, path::PathBuf, sync::Arc, time::Duration};

use readyproof_catalog::Executor;
use readyproof_json::Misuse;
use readyproof_runner::{Capabilities, OpenedContext, RuntimeDeclaration};
use serde::Deserialize;
use tokio::sync::Mutex;
use ts_rs::TS;

use crate::{
    browser::Browser,
    error::Result,
    executable::find_chromium,
    open_contexts::{forget_contexts_of, open_context},
    origins::{LOOPBACK, Origins},
    settings::ContextSettings,
};

/// Below a hook's default deadline, so that the error which names the selector comes first.
const DEFAULT_PAGE_TIMEOUT_MS: u32 = 15_000;

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ChromiumOptions {
    /// Without it, `READYPROOF_CHROMIUM` is used, and then PATH is searched.
    pub executable_path: Option<String>,
    /// All that pages may reach: origins, `https://*.example.com`, or `loopback`.
    /// @default ['loopback']
    pub origins: Option<Vec<String>>,
    /// The deadline of one page call. @default 15000
    pub page_timeout_ms: Option<NonZeroU32>,
    /// The only folder that `upload` takes files from. Without it, nothing can be uploaded.
    pub files: Option<PathBuf>,
}

pub struct ChromiumRuntime {
    executable_path: Option<String>,
    /// As they were written, which is how a review binds them.
    origin_patterns: Vec<String>,
    context_settings: ContextSettings,
    /// `None` before the first context, and after `close`.
    browser: Mutex<Option<Arc<Browser>>>,
}

impl ChromiumRuntime {
    /// Starts nothing.
    pub fn new(options: ChromiumOptions) -> std::result::Result<Self, Misuse> {
        let origin_patterns = options.origins.unwrap_or_else(|| vec![LOOPBACK.into()]);
        let page_timeout_ms = options.page_timeout_ms.map_or(DEFAULT_PAGE_TIMEOUT_MS, NonZeroU32::get);
        let context_settings = ContextSettings {
            origins: Origins::parse(&origin_patterns)?,
            page_timeout: Duration::from_millis(page_timeout_ms.into()),
            files: options.files,
        };
        Ok(Self {
            executable_path: options.executable_path,
            origin_patterns,
            context_settings,
            browser: Mutex::new(None),
        })
    }

    /// This is hashed into review IDs, so any change here makes every approval stale.
    pub fn declaration(&self) -> RuntimeDeclaration {
        let capabilities = Capabilities {
            executors: vec![Executor::Browser, Executor::Api, Executor::Cli],
            isolated_contexts: true,
            instruction_hooks: false,
            evidence: vec!["screenshot".into()],
            others: BTreeMap::from([("origins".into(), self.origin_patterns.clone().into())]),
        };
        RuntimeDeclaration { id: "chromium".into(), capabilities }
    }

    pub async fn open_context(&self) -> Result<OpenedContext> {
        let browser = self.running_browser().await?;
        let opened = open_context(Arc::clone(&browser), self.context_settings.clone()).await;
        // Start a new browser if the last one died between attempts, unnoticed until now.
        if opened.is_err() && browser.connection.is_lost() && !self.is_closed().await {
            return open_context(self.running_browser().await?, self.context_settings.clone()).await;
        }
        opened
    }

    /// Ends the browser and its contexts. A later context starts a new one.
    pub async fn close(&self) {
        let mut current = self.browser.lock().await;
        if let Some(browser) = current.take() {
            forget_contexts_of(&browser);
            browser.close().await;
        }
    }

    async fn is_closed(&self) -> bool {
        self.browser.lock().await.is_none()
    }

    async fn running_browser(&self) -> Result<Arc<Browser>> {
        let mut current = self.browser.lock().await;
        if let Some(lost) = current.take_if(|browser| browser.connection.is_lost()) {
            lost.close().await;
        }
        if let Some(browser) = current.as_ref() {
            return Ok(Arc::clone(browser));
        }
        let executable = find_chromium(self.executable_path.as_deref())?;
        let browser = Arc::new(Browser::launch(&executable).await?);
        *current = Some(Arc::clone(&browser));
        Ok(browser)
    }
}
