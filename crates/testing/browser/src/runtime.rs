//! The runtime that callers hold: its options, what it declares, and a browser on demand.

use std::{collections::BTreeMap, num::NonZeroU32, path::PathBuf, sync::Arc, time::Duration};

use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use readyproof_catalog::Executor;
use readyproof_http::{Authorities, BasicAuth, Credentials, Network};
use readyproof_json::{Digest, Misuse};
use readyproof_runner::{Capabilities, OpenedContext, RuntimeDeclaration};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use ts_rs::TS;

use crate::{
    browser::Browser,
    error::{Error, ErrorCode, Result},
    interception::Interception,
    launch::Launch,
    open_contexts::{close_context, find_context, forget_contexts_of, open_context, unless_hung},
    origins::{LOOPBACK, Origins},
    settings::{ContextSettings, Emulation, Viewport},
};

/// Below a hook's default deadline, so that the error which names the selector comes first.
const DEFAULT_PAGE_TIMEOUT_MS: u32 = 15_000;

const IS_IN_TIME_ZONE: &str = "(timeZone) => {
  const resolved = (options) => Intl.DateTimeFormat('en', options).resolvedOptions().timeZone;
  return resolved() === resolved({ timeZone });
}";

#[derive(Clone, Default, Deserialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ChromiumOptions {
    /// Without it, `READYPROOF_CHROMIUM` is used, and then PATH and the usual places are searched.
    pub executable_path: Option<String>,
    /// All that pages may reach: origins, `https://*.example.com`, or `loopback`.
    /// @default ['loopback']
    pub origins: Option<Vec<String>>,
    /// The deadline of one page call. @default 15000
    pub page_timeout_ms: Option<NonZeroU32>,
    /// The only folder that `upload` takes files from. Without it, nothing can be uploaded.
    pub files: Option<PathBuf>,
    /// A PEM file of private certificate authorities to trust.
    pub ca_file: Option<PathBuf>,
    #[serde(default, deserialize_with = "BasicAuth::deserialize_list")]
    #[ts(as = "Option<_>", optional)]
    pub basic_auth: Vec<BasicAuth>,
    /// Without it, the window is 1280 by 720.
    pub viewport: Option<Viewport>,
    /// A language tag, such as `de-DE`.
    pub locale: Option<String>,
    /// An IANA name, such as `Europe/Berlin`.
    pub time_zone: Option<String>,
    /// `false` turns Chromium's sandbox off. Without it, the sandbox is off only for root.
    pub sandbox: Option<bool>,
    /// Shows the browser's windows. It needs a full browser and a display, and is no part of a review.
    pub headed: Option<bool>,
}

pub struct ChromiumRuntime {
    launch: Launch,
    /// The settings that a review binds.
    declared: BTreeMap<String, Value>,
    context_settings: ContextSettings,
    /// `None` before the first context, and after `close`.
    browser: Mutex<Option<Arc<Browser>>>,
}

impl ChromiumRuntime {
    /// Starts nothing.
    pub fn new(options: ChromiumOptions) -> std::result::Result<Self, Misuse> {
        let authorities = match &options.ca_file {
            Some(path) => Authorities::read(path).map_err(|problem| Misuse::invalid("options.caFile", problem))?,
            None => Authorities::default(),
        };
        let credentials = Credentials::new(options.basic_auth.clone())
            .map_err(|problem| Misuse::invalid("options.basicAuth", problem))?;
        Self::on_network(options, Network { authorities, credentials })
    }

    /// `network` takes the place of `ca_file` and `basic_auth`.
    pub fn on_network(options: ChromiumOptions, network: Network) -> std::result::Result<Self, Misuse> {
        // Destructured in full, so that no new option is left out of the review unnoticed.
        let ChromiumOptions {
            executable_path,
            origins,
            page_timeout_ms,
            files,
            ca_file: _,
            basic_auth: _,
            viewport,
            locale,
            time_zone,
            sandbox,
            headed,
        } = options;
        if locale.as_deref().is_some_and(|tag| !is_language_tag(tag)) {
            return Err(Misuse::invalid("options.locale", "write a language tag, such as `de` or `de-DE`"));
        }
        if time_zone.as_deref().is_some_and(|name| !name.starts_with(|first: char| first.is_ascii_alphabetic())) {
            return Err(Misuse::invalid("options.timeZone", "write an IANA name, such as `Europe/Berlin`"));
        }
        let origin_patterns = origins.unwrap_or_else(|| vec![LOOPBACK.into()]);
        let fingerprints: Vec<_> = network.authorities.certificates().iter().map(|der| Digest::of_bytes(der)).collect();
        let origins_with_credentials: Vec<_> = network.credentials.origins().collect();
        let mut declared = BTreeMap::from([
            ("authorities".into(), json!(fingerprints)),
            ("basicAuth".into(), json!(origins_with_credentials)),
            ("viewport".into(), json!(viewport)),
            ("locale".into(), json!(locale)),
            ("timeZone".into(), json!(time_zone)),
            ("sandbox".into(), json!(sandbox)),
        ]);
        // A setting that is not used stays out, so that approvals outlive an upgrade.
        declared.retain(|_, value| !value.is_null() && *value != json!([]));
        declared.insert("origins".into(), json!(origin_patterns));

        let is_headed = headed == Some(true);
        // The size of a real window is up to the desktop.
        let viewport = if is_headed { viewport.or(Some(Viewport::DEFAULT)) } else { viewport };
        let emulation = Emulation { viewport, locale, time_zone };
        let page_timeout_ms = page_timeout_ms.map_or(DEFAULT_PAGE_TIMEOUT_MS, NonZeroU32::get);
        let context_settings = ContextSettings {
            origins: Origins::parse(&origin_patterns)?,
            page_timeout: Duration::from_millis(page_timeout_ms.into()),
            files,
            emulation: emulation.clone(),
            interception: Interception::new(network.credentials),
        };
        let launch = Launch { executable_path, is_headed, sandbox, authorities: network.authorities, emulation };
        Ok(Self { launch, declared, context_settings, browser: Mutex::new(None) })
    }

    /// Errs if there is no browser that can do what is asked, or nowhere to show it. Starts nothing.
    pub fn require_browser(&self) -> Result<()> {
        self.launch.find_browser().map(drop)
    }

    /// This is hashed into review IDs, so any change here makes every approval stale.
    pub fn declaration(&self) -> RuntimeDeclaration {
        let capabilities = Capabilities {
            executors: vec![Executor::Browser, Executor::Api, Executor::Cli],
            isolated_contexts: true,
            instruction_hooks: false,
            evidence: vec!["screenshot".into()],
            others: self.declared.clone(),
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
        let browser = Arc::new(Browser::launch(&self.launch).await?);
        if let Some(time_zone) = &self.launch.emulation.time_zone
            && let Err(error) = self.require_known_time_zone(&browser, time_zone).await
        {
            browser.close().await;
            return Err(error);
        }
        *current = Some(Arc::clone(&browser));
        Ok(browser)
    }

    /// Chromium takes a misspelt name without complaint, so a page is asked where it is.
    async fn require_known_time_zone(&self, browser: &Arc<Browser>, name: &str) -> Result<()> {
        let context_id = open_context(Arc::clone(browser), self.context_settings.clone()).await?.context_id;
        let context = find_context(&context_id)?;
        let asking = async {
            let tab = context.open_tab().await?;
            let session = context.read_tabs(|tabs| tabs.session_of(&tab));
            let question = EvaluateParams::new(format!("({IS_IN_TIME_ZONE})({})", json!(name)));
            let reply: Value = browser.connection.call_as(session.as_deref(), question).await?;
            if reply["result"]["value"] == true {
                return Ok(());
            }
            let message = format!("Chromium knows no time zone `{name}`; write an IANA name, such as `Europe/Berlin`");
            Err(Error::new(ErrorCode::BrowserLaunchFailed, message))
        };
        let answer = unless_hung(browser, asking).await;
        close_context(&context_id).await?;
        answer
    }
}

/// A language of two or three letters, and then any subtags.
fn is_language_tag(tag: &str) -> bool {
    let mut parts = tag.split('-');
    let language = parts.next().unwrap_or_default();
    let is_subtag = |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (2..=3).contains(&language.len()) && language.bytes().all(|byte| byte.is_ascii_alphabetic()) && parts.all(is_subtag)
}
