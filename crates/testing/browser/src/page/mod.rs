//! A page of an open context. Each method is one call, with a deadline of its own.

mod address;
mod call;
mod debounce;
pub(crate) mod document;
mod download;
mod elements;
mod expect;
mod fill;
mod frames;
mod input;
mod keys;
mod mouse;
mod navigation;
mod news;
mod reading;
mod replaying;
mod request;
mod script;
mod state;
mod status;
mod steps;
mod tab_list;
mod upload;
mod url_pattern;
mod values;
mod visit;

use std::sync::Arc;

use readyproof_steps::Step;

use self::call::Call;
pub use self::{
    address::{PageAddress, TabChoice},
    replaying::DroppedChanges,
    request::{HttpRequest, HttpResponse},
    state::SignedInState,
    steps::Output,
    values::ScriptValue,
    visit::{Content, Form, FormField, Look, Visit},
};
use crate::{
    activity::epoch_ms,
    context::{Context, Cookie},
    error::Result,
    open_contexts::find_context,
};

pub struct Page {
    context: Arc<Context>,
    address: PageAddress,
}

/// A PNG of the viewport of a session's own tab.
pub async fn screenshot(context_id: &str) -> Result<Vec<u8>> {
    let page = Page::at(PageAddress::new(context_id, TabChoice::Main))?;
    let call = page.new_call();
    call.within_deadline(call.screenshot(None)).await
}

impl Page {
    /// Errs if the context has closed. The tab and the frames are looked for by each call.
    pub fn at(address: PageAddress) -> Result<Self> {
        Ok(Self { context: find_context(&address.context_id)?, address })
    }

    /// A step waits for its target across navigations. Input also waits for any navigation that it starts.
    pub async fn perform(&self, step: &Step) -> Result<Output> {
        let call = self.new_call();
        call.within_deadline(call.perform(step)).await
    }

    /// The same step, taken by the host's own code, which a trace would otherwise know nothing of.
    pub async fn perform_for_host(&self, step: &Step) -> Result<Output> {
        let started_at = epoch_ms();
        let performed = self.perform(step).await;
        if let Some(recorder) = self.context.recorder.get() {
            recorder.add_step(step, started_at, performed.as_ref().err().map(|error| error.code));
        }
        performed
    }

    /// The same step, with a reply for a model: an action says what happened, and a long text comes in parts.
    pub async fn perform_for_agent(&self, step: &Step) -> Result<Output> {
        self.new_call().perform_for_agent(step).await
    }

    pub async fn url(&self) -> Result<String> {
        let call = self.new_call();
        call.within_deadline(call.url()).await
    }

    /// The value of a JavaScript expression, once any promise has settled.
    pub async fn evaluate(&self, expression: &str) -> Result<ScriptValue> {
        let call = self.new_call();
        call.within_deadline(call.evaluate(expression)).await
    }

    /// Every cookie of the context, `HttpOnly` ones too.
    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        self.new_call().within_deadline(self.context.cookies()).await
    }

    /// A tab that has been nowhere shows nothing of the application.
    pub async fn is_on_the_web(&self) -> bool {
        let Ok(tab) = self.new_call().tab().await else { return false };
        self.context.read_tabs(|tabs| tabs.frame(&tab.id).is_some_and(|frame| frame.is_on_the_web))
    }

    /// The HTTP status of the document.
    pub async fn status(&self) -> Result<u16> {
        let call = self.new_call();
        let expression = "performance.getEntriesByType('navigation')[0]?.responseStatus ?? 0";
        call.within_deadline(call.retry(|| async { call.value_of(&call.document().await?, expression).await })).await
    }

    pub async fn capture_state(&self) -> Result<SignedInState> {
        let call = self.new_call();
        call.within_deadline(call.capture_state()).await
    }

    /// Gives a fresh context that state, and goes to `url`.
    pub async fn restore_state(&self, state: &SignedInState, url: &str) -> Result<()> {
        let call = self.new_call();
        call.within_deadline(call.restore_state(state, url)).await
    }

    pub async fn cookie_header(&self, url: &str) -> Result<String> {
        let call = self.new_call();
        call.within_deadline(call.cookie_header(url)).await
    }

    /// Sends a request with the context's cookies, and follows redirects within its origin.
    pub async fn request(&self, request: &HttpRequest) -> Result<HttpResponse> {
        let call = self.new_call();
        call.within_deadline(call.request(request)).await
    }

    /// Waits for a window that one of the context's pages has opened, and gives its tab's id. Each is given out once.
    pub async fn popup(&self) -> Result<String> {
        let call = self.new_call();
        call.within_deadline(call.popup()).await
    }

    fn new_call(&self) -> Call<'_> {
        Call::new(&self.context, &self.address)
    }
}
