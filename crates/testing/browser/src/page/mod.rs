//! A page of an open context. Each method is one call, with a deadline of its own.

mod address;
mod call;
mod document;
mod elements;
mod frames;
mod input;
mod keys;
mod navigation;
mod reading;
mod request;
mod script;
mod snapshot;
mod url_pattern;
mod visit;

use std::sync::Arc;

use self::call::Call;
pub use self::{
    address::{PageAddress, TabChoice},
    reading::ScriptValue,
    request::{HttpRequest, HttpResponse},
    visit::{Content, Form, FormField, Look, Visit},
};
use crate::{
    context::{Context, Cookie},
    error::Result,
    open_contexts::find_context,
};

/// A selector is CSS, or `ref=12` from a snapshot. A call uses its first visible match, and waits for
/// one across navigations. Input also waits for any navigation that it starts.
pub struct Page {
    context: Arc<Context>,
    address: PageAddress,
}

/// A PNG of the viewport of a session's own tab.
pub async fn screenshot(context_id: &str) -> Result<Vec<u8>> {
    Page::at(PageAddress::new(context_id, TabChoice::Main))?.screenshot().await
}

impl Page {
    /// Errs if the context has closed. The tab and the frames are looked for by each call.
    pub fn at(address: PageAddress) -> Result<Self> {
        Ok(Self { context: find_context(&address.context_id)?, address })
    }

    /// Waits for the page to load. A relative URL starts from the current one.
    pub async fn goto(&self, url: &str) -> Result<()> {
        let call = self.new_call();
        call.within_deadline(call.goto(url)).await
    }

    pub async fn url(&self) -> Result<String> {
        let call = self.new_call();
        call.within_deadline(call.url()).await
    }

    /// Waits for a whole URL or a path, where `*` stands for anything.
    pub async fn wait_for_url(&self, pattern: &str) -> Result<()> {
        let call = self.new_call();
        call.within_deadline(call.wait_for_url(pattern)).await
    }

    pub async fn click(&self, selector: &str) -> Result<()> {
        let call = self.new_call();
        call.within_deadline(call.click(selector)).await
    }

    /// Replaces the field's text. In a `<select>`, it chooses that option.
    pub async fn fill(&self, selector: &str, text: &str) -> Result<()> {
        let call = self.new_call();
        call.within_deadline(call.fill(selector, text)).await
    }

    /// Presses a key such as `Enter` or `Shift+Tab` in the element.
    pub async fn press(&self, selector: &str, key: &str) -> Result<()> {
        let call = self.new_call();
        call.within_deadline(call.press(selector, key)).await
    }

    /// Chooses the option that has this value or, failing that, this label.
    pub async fn select(&self, selector: &str, option: &str) -> Result<()> {
        let call = self.new_call();
        call.within_deadline(call.select(selector, option)).await
    }

    pub async fn set_checked(&self, selector: &str, checked: bool) -> Result<()> {
        let call = self.new_call();
        call.within_deadline(call.set_checked(selector, checked)).await
    }

    pub async fn text(&self, selector: &str) -> Result<String> {
        let call = self.new_call();
        call.within_deadline(call.text(selector)).await
    }

    /// Waits until any match of `selector` shows `text`.
    pub async fn wait_for_text(&self, selector: &str, text: &str) -> Result<()> {
        let call = self.new_call();
        call.within_deadline(call.wait_for_text(selector, text)).await
    }

    /// The value of a JavaScript expression, once any promise has settled.
    pub async fn evaluate(&self, expression: &str) -> Result<ScriptValue> {
        let call = self.new_call();
        call.within_deadline(call.evaluate(expression)).await
    }

    /// A PNG of the viewport.
    pub async fn screenshot(&self) -> Result<Vec<u8>> {
        let call = self.new_call();
        call.within_deadline(call.screenshot()).await
    }

    /// The accessibility tree as text, with a reference on each element that can be acted on.
    pub async fn snapshot(&self) -> Result<String> {
        let call = self.new_call();
        call.within_deadline(call.snapshot()).await
    }

    /// Every cookie of the context, `HttpOnly` ones too.
    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        self.new_call().within_deadline(self.context.cookies()).await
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
