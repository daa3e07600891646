//! Going to a URL, and waiting for the navigations and popups that a page starts by itself.

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
};
use serde::{Deserialize, de::IgnoredAny};
use url::Url;

use super::{
    call::{Call, Tab, Try, TryError},
    document::Document,
};
use crate::{
    error::{Error, ErrorCode, Result},
    tabs::Tabs,
};

impl Call<'_> {
    pub async fn goto(&self, url: &str) -> Result<()> {
        let url = self.allowed_url(url).await?;
        let tab = self.tab().await?;
        let arrivals = self.arrivals_of(&tab.id);
        match self.navigate(&tab, &url).await {
            // The old page went somewhere by itself just then, which cancelled this.
            Err(error) if error.code == ErrorCode::PageFailed && self.is_overtaken(&tab, arrivals) => {
                self.navigate(&tab, &url).await?;
            }
            result => result?,
        }
        self.retry(|| self.loaded_document()).await?;
        Ok(())
    }

    fn is_overtaken(&self, tab: &Tab, arrivals_before: u64) -> bool {
        self.arrivals_of(&tab.id) > arrivals_before && !self.context.read_tabs(|tabs| tabs.has_failed(&tab.id))
    }

    pub async fn back(&self) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct History {
            current_index: usize,
            entries: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            id: i64,
            url: String,
        }
        let tab = self.tab().await?;
        let connection = &self.context.connection;
        self.retry(|| self.document()).await?;
        let history: History = connection.call_as(Some(&tab.session), GetNavigationHistoryParams {}).await?;
        let previous = history.entries[..history.current_index].last().filter(|entry| entry.url != "about:blank");
        let previous = previous.ok_or_else(|| Error::page_failed("there is no page to go back to"))?;
        self.navigate_in_history(&tab, NavigateToHistoryEntryParams::new(previous.id)).await
    }

    pub async fn reload(&self) -> Result<()> {
        self.retry(|| self.document()).await?;
        self.navigate_in_history(&self.tab().await?, ReloadParams::default()).await
    }

    /// Chromium answers these before anything has happened, so the navigation's own event is waited for.
    async fn navigate_in_history(&self, tab: &Tab, command: impl Command) -> Result<()> {
        let arrivals = || self.arrivals_of(&tab.id);
        let arrivals_before = arrivals();
        self.context.connection.call_as::<IgnoredAny>(Some(&tab.session), command).await?;
        self.retry(|| async {
            if arrivals() == arrivals_before {
                return Err(TryError::waiting_for("the page to answer"));
            }
            self.loaded_document().await
        })
        .await?;
        if self.context.read_tabs(|tabs| tabs.has_failed(&tab.id)) {
            return Err(Error::page_failed("the page did not load"));
        }
        Ok(())
    }

    /// The absolute form of a URL that the tab may go to. Any other URL blocks the attempt.
    pub async fn allowed_url(&self, url: &str) -> Result<Url> {
        let url = self.absolute_url(url).await?;
        match self.context.settings.origins.check(&url) {
            Ok(()) => Ok(url),
            Err(origin) => Err(self.context.refuse_navigation(origin).into()),
        }
    }

    /// Resolves once the new document has replaced the old one.
    pub async fn navigate(&self, tab: &Tab, url: &Url) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Navigated {
            error_text: Option<String>,
            #[serde(default)]
            is_download: bool,
        }
        let origin = url.origin().ascii_serialization();
        self.set_waiting_for(format!("{origin} to answer"));
        let navigated: Navigated =
            self.context.connection.call_as(Some(&tab.session), NavigateParams::new(url.as_str())).await?;
        // A redirect to a refused origin fails like any network error, until its error page names it.
        self.retry(|| async { self.require_arrived(&tab.id) }).await?;
        match navigated.error_text {
            Some(error) if !navigated.is_download => {
                Err(Error::page_failed(format!("the page from {origin} did not load: {error}")))
            }
            _ => Ok(()),
        }
    }

    pub async fn url(&self) -> Result<String> {
        self.retry(|| self.current_url()).await
    }

    pub async fn popup(&self) -> Result<String> {
        let claim = || async { self.context.claim_popup().await.ok_or(TryError::waiting_for("a popup to open")) };
        self.retry(claim).await
    }

    /// Resolves a relative URL against the page's own.
    pub async fn absolute_url(&self, url: &str) -> Result<Url> {
        let mut parsed = Url::parse(url);
        if parsed == Err(url::ParseError::RelativeUrlWithoutBase) {
            parsed = Url::parse(&self.url().await?).and_then(|base| base.join(url));
        }
        parsed.map_err(|_| Error::invalid("that is not a URL; until the page has been somewhere, give an absolute one"))
    }

    /// Waits for a navigation or a popup that input started. Without this, a hook that ends by
    /// submitting a login form would return first, and the next `goto` would cancel the login.
    /// The page must have had its next task, since a form is submitted in one.
    pub async fn wait_for_effects_of_input(&self, document: &Document) -> Result<()> {
        match self.retry(|| self.require_next_page(document)).await {
            // The input closed its own popup.
            Err(error) if error.code == ErrorCode::PageClosed => Ok(()),
            result => result,
        }
    }

    /// Lets the page handle input whose call did not already wait for that.
    pub async fn let_page_react(&self, document: &Document) -> Result<()> {
        // A document that has gone has reacted.
        if let Err(TryError::Failed(error)) = self.call_script::<()>(document, "nextTask", [(); 0]).await {
            return Err(error);
        }
        self.wait_for_effects_of_input(document).await
    }

    async fn require_next_page(&self, input_document: &Document) -> Try<()> {
        let top = Document::of_tab(self.tab().await?);
        self.require_arrived(&input_document.frame_id)?;
        self.require_arrived(&top.frame_id)?;
        if self.context.read_tabs(|tabs| tabs.has_failed(&top.frame_id)) {
            return Err(Error::page_failed("the next page did not load").into());
        }
        if self.context.read_tabs(Tabs::is_opening_popup) {
            return Err(TryError::waiting_for("a popup to load"));
        }
        let has_new_document =
            self.context.read_tabs(|tabs| tabs.frame(&top.frame_id).is_none_or(|frame| !frame.has_scripts));
        if has_new_document && self.value_of(&top, "document.readyState === 'loading'").await? {
            return Err(TryError::waiting_for("the next page to load"));
        }
        Ok(())
    }

    pub async fn current_url(&self) -> Try<String> {
        self.value_of(&self.document().await?, "location.href").await
    }
}
