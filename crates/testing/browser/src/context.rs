//! One isolated browser context, from its attestation to its disposal.

use std::{collections::HashMap, sync::Arc, time::Duration};

use chromiumoxide::cdp::browser_protocol::{
    browser::{BrowserContextId, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams},
    storage, target,
};
use chromiumoxide::cdp::js_protocol::runtime::RunIfWaitingForDebuggerParams;
use futures::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use readyproof_runner::{ContextFault, ContextWatch};
use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, OnceCell, SetOnce};
use url::Url;

use crate::{
    browser::Browser,
    connection::{CallError, Connection},
    error::{Error, Result},
    events::TargetInfo,
    origins::Origins,
    refusal::{RefusedOrigins, RefusingProxy},
    tabs::Tabs,
};

pub struct Context {
    pub id: String,
    pub origins: Origins,
    pub page_timeout: Duration,
    pub refused: RefusedOrigins,
    pub browser: Arc<Browser>,
    /// Wakes calls that wait on the tabs' state.
    pub changed: Notify,
    pub closed: SetOnce<()>,
    /// Opened on first use: a tab costs far more than a context.
    pub main_tab: OnceCell<String>,
    /// One for each origin that requests have gone to.
    pub request_tabs: Mutex<HashMap<Url, Arc<OnceCell<String>>>>,
    /// Held while we open a tab, which until it is adopted looks like a popup.
    opening_tab: tokio::sync::Mutex<()>,
    tabs: Mutex<Tabs>,
    fault: SetOnce<ContextFault>,
    _proxy: RefusingProxy,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    name: String,
    value: String,
    domain: String,
    path: String,
    expires: f64,
    http_only: bool,
    secure: bool,
}

impl Context {
    pub async fn open(browser: Arc<Browser>, origins: Origins, page_timeout: Duration) -> Result<Arc<Self>> {
        let refused = RefusedOrigins::default();
        let proxy = RefusingProxy::start(refused.clone())
            .await
            .map_err(|error| Error::page(format!("cannot listen on loopback: {error}")))?;
        let create = target::CreateBrowserContextParams {
            proxy_server: Some(format!("http://{}", proxy.address)),
            proxy_bypass_list: Some(origins.bypass_list()),
            ..Default::default()
        };
        let id = browser.connection.call(None, create).await?.browser_context_id;
        let no_downloads = SetDownloadBehaviorParams {
            browser_context_id: Some(id.clone()),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::Deny)
        };
        browser.connection.notify(None, no_downloads);
        let context = Arc::new(Self {
            id: id.into(),
            origins,
            page_timeout,
            refused,
            browser,
            changed: Notify::new(),
            closed: SetOnce::new(),
            main_tab: OnceCell::new(),
            request_tabs: Default::default(),
            opening_tab: Default::default(),
            tabs: Mutex::default(),
            fault: SetOnce::new(),
            _proxy: proxy,
        });
        context.browser.router.add(&context);
        Ok(context)
    }

    /// Asks the browser whether the context has no cookie and no page or worker to write storage.
    pub async fn is_empty(&self) -> Result<bool> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Targets {
            target_infos: Vec<TargetInfo>,
        }
        let targets: Targets = self.connection().call_as(None, target::GetTargetsParams::default()).await?;
        let has_target = targets.target_infos.iter().any(|info| info.browser_context_id.as_ref() == Some(&self.id));
        Ok(!has_target && self.cookies().await?.is_empty())
    }

    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        #[derive(Deserialize)]
        struct Cookies {
            cookies: Vec<Cookie>,
        }
        let command = storage::GetCookiesParams { browser_context_id: Some(self.protocol_id()) };
        Ok(self.connection().call_as::<Cookies>(None, command).await?.cookies)
    }

    pub async fn open_tab(&self) -> Result<String> {
        let _opening = self.opening_tab.lock().await;
        let create = target::CreateTargetParams {
            browser_context_id: Some(self.protocol_id()),
            ..target::CreateTargetParams::new("about:blank")
        };
        let id = String::from(self.connection().call(None, create).await?.target_id);
        let session = loop {
            let changed = self.changed.notified();
            match self.read(|tabs| tabs.frame(&id)?.session.clone()) {
                Some(session) => break session,
                None => changed.await,
            }
        };
        self.update(|tabs| tabs.adopt(&id));
        // The full browser's renderer crashes if it is sent away before it has been prepared.
        self.connection().call(Some(&session), RunIfWaitingForDebuggerParams {}).await?;
        Ok(id)
    }

    pub async fn claim_popup(&self) -> Option<String> {
        let _none_of_ours = self.opening_tab.lock().await;
        self.tabs.lock().claim_popup()
    }

    pub async fn newest_popup(&self) -> Option<String> {
        let _none_of_ours = self.opening_tab.lock().await;
        self.tabs.lock().popups.last().cloned()
    }

    pub async fn close(&self) -> Result<()> {
        self.closed.set(()).ok();
        match self.connection().call(None, target::DisposeBrowserContextParams::new(self.protocol_id())).await {
            // The context went with its browser, which the watch reports.
            Ok(_) | Err(CallError::Lost) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    pub fn connection(&self) -> &Connection {
        &self.browser.connection
    }

    pub fn read<T>(&self, read: impl FnOnce(&Tabs) -> T) -> T {
        read(&self.tabs.lock())
    }

    pub fn update<T>(&self, update: impl FnOnce(&mut Tabs) -> T) -> T {
        let result = update(&mut self.tabs.lock());
        self.changed.notify_waiters();
        result
    }

    pub fn record_fault(&self, fault: ContextFault) {
        self.fault.set(fault).ok();
    }

    pub fn refuse_navigation(&self, origin: String) -> ContextFault {
        self.refused.add(origin.clone());
        let fault = ContextFault::NavigationRefused(origin);
        self.record_fault(fault.clone());
        fault
    }

    fn protocol_id(&self) -> BrowserContextId {
        BrowserContextId::new(&self.id)
    }
}

impl ContextWatch for Context {
    fn faulted(&self) -> BoxFuture<'_, ContextFault> {
        async {
            tokio::select! {
                biased;
                fault = self.fault.wait() => fault.clone(),
                () = self.connection().lost() => ContextFault::BrowserLost,
            }
        }
        .boxed()
    }

    fn fault(&self) -> Option<ContextFault> {
        self.fault.get().cloned().or(self.connection().is_lost().then_some(ContextFault::BrowserLost))
    }

    fn refused_origins(&self) -> Vec<String> {
        self.refused.list()
    }
}
