//! One call on a page: what it addresses, its deadline, and how it waits.

mod frames;
mod input;
mod navigation;
mod request;
mod script;
mod snapshot;
mod visit;

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use chromiumoxide::cdp::browser_protocol::page::CaptureScreenshotParams;
use parking_lot::Mutex;
use readyproof_json::parse;
use readyproof_runner::ContextFault;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time;

pub use self::visit::{Content, Form, Look, Visit};
use self::{request::HttpRequest, script::Query};
use crate::{
    connection::CallError,
    context::Context,
    error::{Error, Result},
    runtime::find_context,
};

const PAGE_CLOSED: &str = "PAGE_CLOSED";
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    context_id: String,
    /// A popup. Without it, the session's own tab.
    tab: Option<String>,
    /// Addresses the newest popup for as long as one is open.
    #[serde(default)]
    follows_popups: bool,
    /// Selectors of `<iframe>` elements, outermost first.
    frames: Vec<String>,
    timeout_ms: Option<NonZeroU32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Verb {
    Goto { url: String },
    Url {},
    WaitForUrl { pattern: String },
    Click { selector: String },
    Fill { selector: String, text: String },
    Press { selector: String, key: String },
    Select { selector: String, option: String },
    Check { selector: String, checked: bool },
    Text { selector: String },
    WaitForText { selector: String, text: String },
    Evaluate { expression: String },
    Screenshot {},
    Snapshot {},
    Cookies {},
    Request(HttpRequest),
    Popup {},
}

pub enum Output {
    /// A DevTools `RemoteObject`, which can say `undefined` and `NaN` where JSON cannot.
    Value(String),
    Bytes(Vec<u8>),
}

impl Output {
    fn of(value: impl Serialize) -> Self {
        Self::Value(json!({ "value": value }).to_string())
    }
}

pub async fn call_page(address_json: &str, verb_json: &str) -> Result<Output> {
    let address: Address = parse("page", address_json)?;
    // The text to type may be a password, and a parser's message would quote it.
    let verb: Verb = serde_json::from_str(verb_json)
        .map_err(|_| Error::invalid("an argument is missing or has the wrong type; is a variable undefined?"))?;
    let context = find_context(&address.context_id)?;
    let timeout = address.timeout_ms.map_or(context.page_timeout, |count| Duration::from_millis(count.get().into()));
    let page = Page::new(context, address);
    page.within(timeout, page.perform(verb)).await
}

struct Page {
    context: Arc<Context>,
    address: Address,
    /// What the call is waiting for, should its deadline pass.
    awaited: Mutex<String>,
}

#[derive(Clone)]
struct Tab {
    id: String,
    session: String,
}

/// Why one try at something did not succeed.
enum Setback {
    /// Worth another try. It may say what it waits for.
    NotYet(Option<String>),
    Failed(Error),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

type Try<T> = std::result::Result<T, Setback>;

impl Page {
    fn new(context: Arc<Context>, address: Address) -> Self {
        Self { context, address, awaited: Mutex::new("the page to answer".into()) }
    }

    /// Ends `work` at its deadline, or when the context or the browser goes.
    async fn within<T>(&self, timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            _ = self.context.closed.wait() => Err(Error::context_closed()),
            output = work => output,
            () = self.context.connection().lost() => Err(ContextFault::BrowserLost.into()),
            () = time::sleep(timeout) => Err(self.timed_out(timeout)),
        }
    }

    async fn perform(&self, verb: Verb) -> Result<Output> {
        match verb {
            Verb::Url {} => return self.url().await.map(Output::of),
            Verb::Text { selector } => return self.query::<String>(&selector, Query::Text).await.map(Output::of),
            Verb::Evaluate { expression } => return self.evaluate(&expression).await.map(Output::Value),
            Verb::Screenshot {} => return self.screenshot().await.map(Output::Bytes),
            Verb::Snapshot {} => return self.snapshot().await.map(Output::of),
            Verb::Cookies {} => return self.context.cookies().await.map(Output::of),
            Verb::Request(request) => return self.request(request).await.map(Output::Value),
            Verb::Popup {} => return self.popup().await.map(Output::of),
            Verb::Goto { url } => self.goto(&url).await?,
            Verb::WaitForUrl { pattern } => self.wait_for_url(&pattern).await?,
            Verb::WaitForText { selector, text } => self.query(&selector, Query::HasText { text: &text }).await?,
            Verb::Click { selector } => self.click(&selector).await?,
            Verb::Fill { selector, text } => self.fill(&selector, &text).await?,
            Verb::Press { selector, key } => self.press(&selector, &key).await?,
            Verb::Select { selector, option } => self.select(&selector, &option).await?,
            Verb::Check { selector, checked } => self.check(&selector, checked).await?,
        }
        Ok(Output::Value("{}".into()))
    }

    async fn tab(&self) -> Result<Tab> {
        if self.address.follows_popups
            && let Some(id) = self.context.newest_popup().await
        {
            return self.find_tab(&id);
        }
        let id = match &self.address.tab {
            Some(id) => id,
            None => self.context.main_tab.get_or_try_init(|| self.context.open_tab()).await?,
        };
        self.find_tab(id)
    }

    fn find_tab(&self, id: &str) -> Result<Tab> {
        self.context.read(|tabs| match tabs.frame(id).and_then(|frame| frame.session.clone()) {
            _ if tabs.crashed => Err(ContextFault::PageCrashed.into()),
            Some(session) => Ok(Tab { id: id.into(), session }),
            None => Err(Error::new(PAGE_CLOSED, "this page has closed")),
        })
    }

    /// Repeats `attempt` until it succeeds or fails. The call's deadline ends the loop.
    async fn until<T, F: Future<Output = Try<T>>>(&self, attempt: impl Fn() -> F) -> Result<T> {
        loop {
            let changed = self.context.changed.notified();
            match attempt().await {
                Ok(value) => return Ok(value),
                Err(Setback::Failed(error)) => return Err(error),
                Err(Setback::NotYet(Some(awaited))) => *self.awaited.lock() = awaited,
                Err(Setback::NotYet(None)) => {}
            }
            time::timeout(POLL_INTERVAL, changed).await.ok();
        }
    }

    async fn popup(&self) -> Result<String> {
        self.until(|| async { self.context.claim_popup().await.ok_or(Setback::NotYet(Some("a popup to open".into()))) })
            .await
    }

    async fn screenshot(&self) -> Result<Vec<u8>> {
        let png = self
            .until(|| async {
                let tab = self.tab().await?;
                Ok(self.context.connection().call(Some(&tab.session), CaptureScreenshotParams::default()).await?.data)
            })
            .await?;
        BASE64_STANDARD
            .decode(AsRef::<str>::as_ref(&png))
            .map_err(|_| Error::page("Chromium sent an unreadable screenshot"))
    }

    fn timed_out(&self, timeout: Duration) -> Error {
        let mut message = format!("waited {} ms for {}", timeout.as_millis(), self.awaited.lock());
        let refused = self.context.refused.list();
        if !refused.is_empty() {
            message += &format!("; requests to {} were refused by `origins`", refused.join(", "));
        }
        Error::new("PAGE_TIMEOUT", message)
    }
}

/// Chromium refuses a call whose document is being replaced, and the next try gets the new one.
impl From<CallError> for Setback {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Refused(_) => Self::NotYet(None),
            lost => Self::Failed(lost.into()),
        }
    }
}
