//! Going to a URL, and waiting for the navigations and popups that a page starts by itself.

use chromiumoxide::cdp::browser_protocol::page::NavigateParams;
use serde::Deserialize;
use url::Url;

use super::{
    call::{Call, Tab, Try, TryError},
    document::Document,
    url_pattern::UrlPattern,
};
use crate::{
    connection::CallError,
    error::{Error, ErrorCode, Result},
    tabs::Tabs,
};

/// Resolves in the page's next task. A message, unlike a timer, still arrives in a page that fakes its clock.
const NEXT_TASK: &str = "new Promise(done => {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => done();
  port2.postMessage(0);
})";

impl Call<'_> {
    pub async fn goto(&self, url: &str) -> Result<()> {
        let url = self.allowed_url(url).await?;
        self.navigate(&self.tab().await?, &url).await?;
        self.retry(|| self.loaded_document()).await?;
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
        }
        let origin = url.origin().ascii_serialization();
        self.set_waiting_for(format!("{origin} to answer"));
        let navigated: Navigated =
            self.context.connection.call_as(Some(&tab.session), NavigateParams::new(url.as_str())).await?;
        // A redirect to a refused origin fails like any network error, until its error page names it.
        self.retry(|| async { self.require_arrived(&tab.id) }).await?;
        match navigated.error_text {
            Some(error) => Err(Error::page_failed(format!("the page from {origin} did not load: {error}"))),
            None => Ok(()),
        }
    }

    pub async fn url(&self) -> Result<String> {
        self.retry(|| self.current_url()).await
    }

    pub async fn wait_for_url(&self, pattern: &str) -> Result<()> {
        let pattern = UrlPattern::parse(pattern)?;
        self.retry(|| async {
            match Url::parse(&self.current_url().await?) {
                Ok(url) if pattern.matches(&url) => Ok(()),
                _ => Err(TryError::waiting_for("the URL to match")),
            }
        })
        .await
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
    pub async fn wait_for_effects_of_input(&self, document: &Document) -> Result<()> {
        // A form is submitted in a later task. Any other error means that the document has already gone.
        if let Err(error @ CallError::BrowserLost) = self.run_script(document, NEXT_TASK).await {
            return Err(error.into());
        }
        match self.retry(|| self.require_next_page(document)).await {
            // The input closed its own popup.
            Err(error) if error.code == ErrorCode::PageClosed => Ok(()),
            result => result,
        }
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
        if self.value_of(&top, "document.readyState === 'loading'").await? {
            return Err(TryError::waiting_for("the next page to load"));
        }
        Ok(())
    }

    async fn current_url(&self) -> Try<String> {
        self.value_of(&self.document().await?, "location.href").await
    }
}
