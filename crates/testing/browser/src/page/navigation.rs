//! Going to a URL, and waiting for the navigations that a page starts by itself.

use chromiumoxide::cdp::browser_protocol::page::NavigateParams;
use serde::Deserialize;
use url::{Position, Url};
use wildmatch::WildMatch;

use super::{Page, Setback, Tab, Try, frames::Document};
use crate::{
    connection::CallError,
    error::{Error, Result},
    tabs::Tabs,
};

impl Page {
    pub(super) async fn goto(&self, url: &str) -> Result<()> {
        let url = self.allowed(url).await?;
        self.navigate(&self.tab().await?, &url).await?;
        self.until(|| self.ready_document("complete")).await.map(drop)
    }

    /// The absolute form of a URL that the tab may go to. Any other is the attempt's fault.
    pub(super) async fn allowed(&self, url: &str) -> Result<Url> {
        let url = self.absolute(url).await?;
        self.context.origins.check(&url).map_err(|origin| self.context.refuse_navigation(origin))?;
        Ok(url)
    }

    /// Resolves once the new document has replaced the old one.
    pub(super) async fn navigate(&self, tab: &Tab, url: &Url) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Navigated {
            error_text: Option<String>,
        }
        let origin = url.origin().ascii_serialization();
        *self.awaited.lock() = format!("{origin} to answer");
        let navigated: Navigated =
            self.context.connection().call_as(Some(&tab.session), NavigateParams::new(url.as_str())).await?;
        // A redirect to a refused origin fails like any network error, until its error page names it.
        self.until(|| async { self.require_loaded(&tab.id) }).await?;
        match navigated.error_text {
            Some(error) => Err(Error::page(format!("the page from {origin} did not load: {error}"))),
            None => Ok(()),
        }
    }

    pub(super) async fn url(&self) -> Result<String> {
        self.until(|| self.current_url()).await
    }

    pub(super) async fn wait_for_url(&self, pattern: &str) -> Result<()> {
        let pattern = UrlPattern::parse(pattern)?;
        self.until(|| async {
            let is_there = Url::parse(&self.current_url().await?).is_ok_and(|url| pattern.matches(&url));
            is_there.then_some(()).ok_or(Setback::NotYet(Some("the URL to match".into())))
        })
        .await
    }

    /// Resolves a relative URL against the page's own.
    pub(super) async fn absolute(&self, url: &str) -> Result<Url> {
        let parsed = match Url::parse(url) {
            Err(url::ParseError::RelativeUrlWithoutBase) => {
                Url::parse(&self.url().await?).and_then(|base| base.join(url))
            }
            parsed => parsed,
        };
        parsed.map_err(|_| Error::invalid("that is not a URL; until the page has been somewhere, give an absolute one"))
    }

    /// The document, once its `readyState` is `state` or `complete`.
    pub(super) async fn ready_document(&self, state: &str) -> Try<Document> {
        let document = self.document().await?;
        let ready_state: String = self.value(&document, "document.readyState").await?;
        if ready_state == state || ready_state == "complete" {
            Ok(document)
        } else {
            Err(Setback::NotYet(Some("the page to finish loading".into())))
        }
    }

    /// Waits out a navigation that input started. Without this, a hook that ends by submitting a
    /// login form would return first, and the next `goto` would cancel the login.
    pub(super) async fn settle(&self, document: &Document) -> Result<()> {
        // A form is submitted in a later task. This fails if the document has already gone.
        if let Err(lost @ CallError::Lost) = self.run(document, NEXT_TASK, true).await {
            return Err(lost.into());
        }
        let settled = self.until(|| async {
            let top = Document::of_tab(self.tab().await?);
            self.require_loaded(&document.frame_id)?;
            self.require_loaded(&top.frame_id)?;
            if self.context.read(|tabs| tabs.frame(&top.frame_id).is_some_and(|frame| frame.has_failed)) {
                return Err(Error::page("the next page did not load").into());
            }
            if self.context.read(Tabs::is_opening_popup) {
                return Err(Setback::NotYet(Some("a popup to load".into())));
            }
            let is_parsed = self.value::<bool>(&top, "document.readyState !== 'loading'").await?;
            is_parsed.then_some(()).ok_or(Setback::NotYet(Some("the next page to load".into())))
        });
        settled.await.or_else(|error| if error.code == super::PAGE_CLOSED { Ok(()) } else { Err(error) })
    }

    async fn current_url(&self) -> Try<String> {
        self.value(&self.document().await?, "location.href").await
    }
}

/// A message, unlike a timer, still arrives in a page that fakes its clock.
const NEXT_TASK: &str = "new Promise(done => { const { port1, port2 } = new MessageChannel(); port1.onmessage = () => done(); port2.postMessage(0); })";

/// A path or a whole URL. It is never a substring match, which would take `/login?next=/account`
/// for `/account`.
struct UrlPattern {
    url: Url,
    any_origin: bool,
}

impl UrlPattern {
    fn parse(pattern: &str) -> Result<Self> {
        let any_origin = pattern.starts_with('/');
        let url = Url::parse(&format!("{}{pattern}", if any_origin { "http://any" } else { "" }));
        let url = url.ok().filter(|url| !url[..Position::BeforePath].contains('*'));
        let url =
            url.ok_or_else(|| Error::invalid("give a whole URL, or for any origin a path that starts with `/`"))?;
        Ok(Self { url, any_origin })
    }

    /// The query and the fragment count only where the pattern has them.
    fn matches(&self, url: &Url) -> bool {
        let fits = |pattern: Option<&str>, part: Option<&str>| {
            pattern.is_none_or(|pattern| part.is_some_and(|part| WildMatch::new(pattern).matches(part)))
        };
        (self.any_origin || self.url[..Position::BeforePath] == url[..Position::BeforePath])
            && fits(Some(self.url.path()), Some(url.path()))
            && fits(self.url.query(), url.query())
            && fits(self.url.fragment(), url.fragment())
    }
}
