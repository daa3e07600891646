//! A visit to one URL, watched closely enough to tell what the page shows and whether it has settled.
//! What that means is for the caller to judge.

use std::{collections::HashSet, sync::Arc, time::Duration};

use chromiumoxide::cdp::browser_protocol::{network, page};
use serde::Deserialize;
use url::Url;

use super::{
    address::{PageAddress, TabChoice},
    call::{Call, Tab, Try},
};
use crate::{
    context::Context,
    error::{Error, Result},
    open_contexts::find_context,
    traffic::Traffic,
};

const TIMERS_SCRIPT: &str = include_str!("scripts/timers.js");

/// Dropping it stops the watching, and leaves the tab where it is.
pub struct Visit {
    context: Arc<Context>,
    address: PageAddress,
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
    /// The origins and paths of the requests that got a 429, a 5xx or no answer. A path can hold a secret.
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
    /// Their labels, one to a line.
    pub buttons: String,
    /// Only those that take typed text.
    pub fields: Vec<FormField>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FormField {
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
        let front = PageAddress::new(context_id, TabChoice::Front);
        let call = Call::new(&context, &front);
        let start_watching = async {
            let tab = call.tab().await?;
            let session = Some(tab.session.as_str());
            context.update_tabs(|tabs| tabs.traffic.insert(tab.session.clone(), Traffic::of_tab(&tab.id)));
            context.connection.notify(session, network::EnableParams::default());
            let add_timers = page::AddScriptToEvaluateOnNewDocumentParams::new(TIMERS_SCRIPT);
            let timers_script = context.connection.call(session, add_timers).await?.identifier;
            // The visit stays with this tab, even if the page opens a popup.
            let address = PageAddress::new(context_id, TabChoice::Id(tab.id.clone()));
            Ok(Self { context: Arc::clone(&context), address, tab, timers_script })
        };
        call.within_deadline(start_watching).await
    }

    /// Gives the absolute form of `url`. An answer with an error status is no error here.
    pub async fn open(&self, url: &str, timeout: Duration) -> Result<Url> {
        let call = Call::new(&self.context, &self.address);
        let opening = async {
            let url = call.allowed_url(url).await?;
            match call.navigate(&self.tab, &url).await {
                Err(error) if self.traffic(Traffic::error_status).is_none() => Err(error),
                _ => Ok(url),
            }
        };
        call.within(timeout, opening).await
    }

    /// It waits for a navigation that is under way.
    pub async fn look(&self, selector: Option<&str>, timeout: Duration) -> Result<Look> {
        let call = Call::new(&self.context, &self.address);
        call.within(timeout, call.retry(|| self.look_once(&call, selector))).await
    }

    async fn look_once(&self, call: &Call<'_>, selector: Option<&str>) -> Try<Look> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Seen {
            url: String,
            status: Option<u16>,
            is_loading: bool,
            next_change_ms: Option<u64>,
            content: Content,
        }
        let document = call.document().await?;
        // Check before the page is read as well as after. An answer that comes in between is not in what was read.
        let had_open_requests = self.traffic(Traffic::has_open_requests);
        let mut seen: Seen = call.call_script(&document, "look", [selector]).await?;
        call.require_arrived(&self.tab.id)?;
        if self.context.read_tabs(|tabs| tabs.has_failed(&self.tab.id)) {
            seen.status = self.traffic(Traffic::error_status);
            seen.content = Content::default();
            seen.next_change_ms = None;
        }
        if self.traffic(Traffic::may_change_unasked) {
            seen.next_change_ms = Some(0);
        }
        let not_loaded = || Error::page_failed("the page did not load");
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
        self.context.read_tabs(|tabs| tabs.traffic.get(&self.tab.session).map(read).unwrap_or_default())
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let session = Some(self.tab.session.as_str());
        let script = page::RemoveScriptToEvaluateOnNewDocumentParams::new(self.timers_script.clone());
        self.context.connection.notify(session, script);
        if self.context.recorder.get().is_none() {
            self.context.connection.notify(session, network::DisableParams {});
        }
        self.context.update_tabs(|tabs| {
            tabs.traffic.remove(&self.tab.session);
            tabs.watched_sessions.remove(&self.tab.session);
        });
    }
}
