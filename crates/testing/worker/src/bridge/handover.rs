//! What stands behind a bridge's tools.

use futures::future::BoxFuture;
use readyproof_browser::{Output, Page, PageAddress};
use readyproof_steps::{Step, Tool};
use serde_json::value::RawValue;

/// What a project's needs hand to a worker. Without one, a worker has the steps in its attempt's own context.
pub trait Handover: Send + Sync {
    /// `report` is not among them.
    fn tools(&self) -> Vec<Tool>;

    /// For the prompt.
    fn brief(&self) -> String;

    /// To be hidden in whatever the worker says.
    fn secrets(&self) -> Vec<String>;

    fn call<'a>(&'a self, name: &'a str, arguments: &'a RawValue) -> BoxFuture<'a, Result<ToolReply, String>>;
}

pub struct ToolReply {
    pub output: ToolOutput,
    /// It showed the worker a page of the application.
    pub has_read_page: bool,
}

pub enum ToolOutput {
    Text(String),
    Png(Vec<u8>),
}

impl ToolReply {
    pub fn text(text: String) -> Self {
        Self { output: ToolOutput::Text(text), has_read_page: false }
    }
}

pub async fn take_step(address: PageAddress, step: &Step) -> Result<ToolReply, String> {
    let page = Page::at(address).map_err(|error| error.message)?;
    let output = match page.perform_for_agent(step).await.map_err(|error| error.message)? {
        Output::Done => ToolOutput::Text("Done.".into()),
        Output::Text(text) => ToolOutput::Text(text),
        Output::Png(png) => ToolOutput::Png(png),
    };
    Ok(ToolReply { output, has_read_page: step.reads_page() && page.is_on_the_web().await })
}
