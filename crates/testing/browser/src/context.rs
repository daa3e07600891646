//! One isolated browser context, from its attestation to its disposal.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, atomic::AtomicBool},
};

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
use ts_rs::TS;
use url::Url;

use crate::{
    activity::Recorder,
    connection::{CallError, Connection},
    downloads::Downloads,
    error::{Error, Result},
    happenings::Happenings,
    refusal::{RefusedOrigins, RefusingProxy},
    settings::ContextSettings,
    tabs::{Tabs, TargetInfo},
};

pub struct Context {
    pub id: String,
    pub settings: ContextSettings,
    pub refused: RefusedOrigins,
    pub downloads: Downloads,
    pub happenings: Happenings,
    /// Requests that could change anything are dropped.
    pub drops_changes: AtomicBool,
    /// Set if its attempt keeps a trace.
    pub(crate) recorder: std::sync::OnceLock<Recorder>,
    /// Held while a snapshot is taken, since it gives out numbers.
    pub reading: tokio::sync::Mutex<Reading>,
    pub connection: Arc<Connection>,
    /// Wakes calls that wait on the tabs' state.
    pub changed: Notify,
    pub closed: SetOnce<()>,
    /// Opened on first use: a tab costs far more than a context.
    pub main_tab: OnceCell<String>,
    /// One for each origin that requests have gone to.
    pub request_tabs: Mutex<HashMap<Url, Arc<OnceCell<String>>>>,
    /// Held while we open a tab. Chromium reports ours like any other, so for a moment it looks like a popup.
    opening_tab: tokio::sync::Mutex<()>,
    tabs: Mutex<Tabs>,
    fault: SetOnce<ContextFault>,
    _proxy: RefusingProxy,
}

#[derive(Default)]
pub struct Reading {
    /// References are numbered in one series, so that one from an earlier page never fits a later one.
    pub last_reference: u64,
    /// The last long snapshot or text, from which its further parts are cut.
    pub kept: Option<KeptReading>,
}

pub struct KeptReading {
    /// The step's name and arguments.
    pub request: String,
    pub document_count: u64,
    pub heading: String,
    pub text: String,
}

#[derive(Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub path: String,
    /// Seconds since the epoch, or -1 for a session cookie.
    pub expires: f64,
    pub http_only: bool,
    pub secure: bool,
}

impl Context {
    pub async fn open(connection: Arc<Connection>, settings: ContextSettings, profile: &Path) -> Result<Self> {
        let refused = RefusedOrigins::default();
        let proxy = RefusingProxy::start(refused.clone())
            .await
            .map_err(|error| Error::page_failed(format!("cannot listen on loopback: {error}")))?;
        let create = target::CreateBrowserContextParams {
            proxy_server: Some(format!("http://{}", proxy.address)),
            proxy_bypass_list: Some(settings.origins.bypass_list()),
            ..Default::default()
        };
        let id = connection.call(None, create).await?.browser_context_id;
        let downloads = Downloads::new(profile.join("downloads").join(id.inner()));
        let keep_downloads = SetDownloadBehaviorParams {
            browser_context_id: Some(id.clone()),
            download_path: Some(downloads.folder.to_string_lossy().into()),
            events_enabled: Some(true),
            // They are saved under ids, so no page chooses a path.
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::AllowAndName)
        };
        connection.notify(None, keep_downloads);
        Ok(Self {
            id: id.into(),
            settings,
            refused,
            downloads,
            happenings: Happenings::default(),
            drops_changes: AtomicBool::new(false),
            recorder: Default::default(),
            reading: Default::default(),
            connection,
            changed: Notify::new(),
            closed: SetOnce::new(),
            main_tab: OnceCell::new(),
            request_tabs: Default::default(),
            opening_tab: Default::default(),
            tabs: Mutex::default(),
            fault: SetOnce::new(),
            _proxy: proxy,
        })
    }

    /// Asks the browser whether the context has no cookie and no page or worker to write storage.
    pub async fn is_empty(&self) -> Result<bool> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Targets {
            target_infos: Vec<TargetInfo>,
        }
        let targets: Targets = self.connection.call_as(None, target::GetTargetsParams::default()).await?;
        let has_target = targets.target_infos.iter().any(|info| info.browser_context_id.as_ref() == Some(&self.id));
        Ok(!has_target && self.cookies().await?.is_empty())
    }

    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        #[derive(Deserialize)]
        struct Cookies {
            cookies: Vec<Cookie>,
        }
        let command = storage::GetCookiesParams { browser_context_id: Some(self.protocol_id()) };
        Ok(self.connection.call_as::<Cookies>(None, command).await?.cookies)
    }

    pub async fn open_tab(&self) -> Result<String> {
        let _opening = self.opening_tab.lock().await;
        let create = target::CreateTargetParams {
            browser_context_id: Some(self.protocol_id()),
            ..target::CreateTargetParams::new("about:blank")
        };
        let id = String::from(self.connection.call(None, create).await?.target_id);
        let session = loop {
            let changed = self.changed.notified();
            match self.read_tabs(|tabs| tabs.session_of(&id)) {
                Some(session) => break session,
                None => changed.await,
            }
        };
        self.update_tabs(|tabs| tabs.mark_as_ours(&id));
        // Wait until the tab is prepared: the full browser's renderer crashes if it navigates before then.
        self.connection.call(Some(&session), RunIfWaitingForDebuggerParams {}).await?;
        Ok(id)
    }

    pub async fn claim_popup(&self) -> Option<String> {
        let _while_no_tab_is_opening = self.opening_tab.lock().await;
        self.tabs.lock().claim_popup()
    }

    /// `None` stands for the session's own tab.
    pub async fn front_tab(&self) -> Option<String> {
        let _while_no_tab_is_opening = self.opening_tab.lock().await;
        self.tabs.lock().front().cloned()
    }

    pub async fn popups(&self) -> Vec<String> {
        let _while_no_tab_is_opening = self.opening_tab.lock().await;
        self.tabs.lock().popups.clone()
    }

    pub async fn close(&self) -> Result<()> {
        self.closed.set(()).ok();
        let disposed = self.connection.call(None, target::DisposeBrowserContextParams::new(self.protocol_id())).await;
        self.downloads.remove_all().await;
        match disposed {
            // The context went with its browser, which the watch reports.
            Ok(_) | Err(CallError::BrowserLost) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    pub fn read_tabs<T>(&self, read: impl FnOnce(&Tabs) -> T) -> T {
        read(&self.tabs.lock())
    }

    pub fn update_tabs<T>(&self, update: impl FnOnce(&mut Tabs) -> T) -> T {
        let result = update(&mut self.tabs.lock());
        self.changed.notify_waiters();
        result
    }

    /// Only the first fault is kept.
    pub fn record_fault(&self, fault: ContextFault) {
        self.fault.set(fault).ok();
    }

    pub fn refuse_navigation(&self, origin: String) -> ContextFault {
        self.refused.add(origin.clone());
        let fault = ContextFault::NavigationRefused(origin);
        self.record_fault(fault.clone());
        fault
    }

    pub fn protocol_id(&self) -> BrowserContextId {
        BrowserContextId::new(&self.id)
    }
}

impl ContextWatch for Context {
    fn faulted(&self) -> BoxFuture<'_, ContextFault> {
        async {
            tokio::select! {
                biased;
                fault = self.fault.wait() => fault.clone(),
                () = self.connection.lost() => ContextFault::BrowserLost,
            }
        }
        .boxed()
    }

    fn fault(&self) -> Option<ContextFault> {
        match self.fault.get() {
            Some(fault) => Some(fault.clone()),
            None if self.connection.is_lost() => Some(ContextFault::BrowserLost),
            None => None,
        }
    }

    fn refused_origins(&self) -> Vec<String> {
        self.refused.list()
    }
}
