//! A visit to one URL, watched closely enough to tell what the page shows and whether it has settled.
//! What that means is for the caller to judge.

use std::{collections::HashSet, sync::Arc, time::Duration};

use chromiumoxide::cdp::browser_protocol::{network, page};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::{
    Address, Page, Tab, Try,
    script::{ELEMENTS_SCRIPT, script_call},
};
use crate::{
    error::{Error, Result},
    runtime::find_context,
    traffic::Traffic,
};

const SHOWN_SCRIPT: &str = include_str!("shown.js");
const LOOK_SCRIPT: &str = include_str!("look.js");
const TIMERS_SCRIPT: &str = include_str!("timers.js");

/// Dropping it stops the watching, and leaves the tab where it is.
pub struct Visit {
    page: Page,
    tab: Tab,
    timers_script: page::ScriptIdentifier,
}

/// The tab at one moment.
pub struct Look {
    pub url: Url,
    pub status: u16,
    /// Empty on the browser's own error page.
    pub content: Content,
    pub is_loading: bool,
    /// How soon a timer, an animation, a refresh or a push from its server may change it.
    pub next_change: Option<Duration>,
    /// It waits for a script or for data.
    pub has_open_requests: bool,
    /// The origins and paths of those that got a 429, a 5xx or no answer. A path can hold a secret.
    pub failed_requests: HashSet<String>,
}

/// Only what a person could see.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Content {
    pub text: String,
    /// Of the selector's first match that shows any. Without a selector, the whole text.
    pub selected_text: String,
    /// The first main heading.
    pub heading: String,
    pub forms: Vec<Form>,
}

#[derive(Deserialize)]
pub struct Form {
    pub text: String,
    pub buttons: String,
    /// Those that take typed text.
    pub fields: Vec<Field>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    pub is_password: bool,
    pub takes_one_character: bool,
    pub takes_few_digits: bool,
    /// Its `autocomplete`, name, id, placeholder and labels, one to a line.
    pub hints: String,
}

impl Visit {
    /// It watches the tab that a worker's tools would act on.
    pub async fn begin(context_id: &str) -> Result<Self> {
        let context = find_context(context_id)?;
        let address = Address {
            context_id: context_id.into(),
            tab: None,
            follows_popups: true,
            frames: Vec::new(),
            timeout_ms: None,
        };
        let mut page = Page::new(Arc::clone(&context), address);
        let watching = async {
            let tab = page.tab().await?;
            let (connection, session) = (context.connection(), Some(tab.session.as_str()));
            context.update(|tabs| tabs.traffic.insert(tab.session.clone(), Traffic::of_tab(&tab.id)));
            connection.notify(session, network::EnableParams::default());
            let added = connection.call(session, page::AddScriptToEvaluateOnNewDocumentParams::new(TIMERS_SCRIPT));
            Ok((added.await?.identifier, tab))
        };
        let (timers_script, tab) = page.within(context.page_timeout, watching).await?;
        (page.address.tab, page.address.follows_popups) = (Some(tab.id.clone()), false);
        Ok(Self { page, tab, timers_script })
    }

    /// Gives the absolute form of `url`. An answer with an error status is no error here.
    pub async fn open(&self, url: &str, timeout: Duration) -> Result<Url> {
        let opening = async {
            let url = self.page.allowed(url).await?;
            match self.page.navigate(&self.tab, &url).await {
                Err(error) if self.traffic(Traffic::error_status).is_none() => Err(error),
                _ => Ok(url),
            }
        };
        self.page.within(timeout, opening).await
    }

    /// It waits for a navigation that is under way.
    pub async fn look(&self, selector: Option<&str>, timeout: Duration) -> Result<Look> {
        self.page.within(timeout, self.page.until(|| self.look_once(selector))).await
    }

    async fn look_once(&self, selector: Option<&str>) -> Try<Look> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Seen {
            url: String,
            status: Option<u16>,
            is_loading: bool,
            next_change_ms: Option<u64>,
            content: Content,
        }
        let document = self.page.document().await?;
        // Asked before the page is read too, or an answer that comes meanwhile would count as drawn.
        let had_open_requests = self.traffic(Traffic::has_open_requests);
        let call = script_call(&[ELEMENTS_SCRIPT, SHOWN_SCRIPT, LOOK_SCRIPT], "look", json!([selector]));
        let mut seen: Seen = self.page.value(&document, &call).await?;
        self.page.require_loaded(&self.tab.id)?;
        if self.page.context.read(|tabs| tabs.frame(&self.tab.id).is_some_and(|frame| frame.has_failed)) {
            seen.status = self.traffic(Traffic::error_status);
            seen.content = Content::default();
            seen.next_change_ms = None;
        }
        if self.traffic(Traffic::may_change_unasked) {
            seen.next_change_ms = Some(0);
        }
        let not_loaded = || Error::page("the page did not load");
        Ok(Look {
            url: Url::parse(&seen.url).map_err(|_| not_loaded())?,
            status: seen.status.ok_or_else(not_loaded)?,
            content: seen.content,
            is_loading: seen.is_loading,
            next_change: seen.next_change_ms.map(Duration::from_millis),
            has_open_requests: had_open_requests || self.traffic(Traffic::has_open_requests),
            failed_requests: self.traffic(Traffic::failed_requests),
        })
    }

    fn traffic<T: Default>(&self, read: impl FnOnce(&Traffic) -> T) -> T {
        self.page.context.read(|tabs| tabs.traffic.get(&self.tab.session).map(read).unwrap_or_default())
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let (context, session) = (&self.page.context, Some(self.tab.session.as_str()));
        let script = page::RemoveScriptToEvaluateOnNewDocumentParams::new(self.timers_script.clone());
        context.connection().notify(session, script);
        context.connection().notify(session, network::DisableParams {});
        context.update(|tabs| tabs.traffic.remove(&self.tab.session));
    }
}
