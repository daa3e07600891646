//! What stands behind a worker's tools.

use std::{sync::Arc, time::Duration};

use futures::{FutureExt, future::BoxFuture};
use readyproof_browser::{DroppedChanges, Output, Page, PageAddress, TabChoice};
use readyproof_redact::Redactor;
use readyproof_runner::TaskPacket;
use readyproof_steps::{Call, Step, Tool};
use serde_json::json;

/// All that a worker, or a recording in its place, can do in one attempt.
pub trait Handover: Send + Sync {
    /// `report` is not among them.
    fn tools(&self) -> Vec<Tool>;

    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<ToolOutput, String>>;

    /// The page that a step by that role acts on.
    fn page_of(&self, by: Option<&str>) -> Option<PageAddress>;

    /// For the prompt.
    fn brief(&self) -> Option<String> {
        None
    }

    /// To be hidden in whatever is kept of the attempt.
    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }

    /// Each value that is no secret, with the placeholder that stands for it.
    fn values(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// The text with those values filled in.
    fn with_values(&self, text: &str) -> Result<String, String> {
        Ok(text.into())
    }

    /// Whether the text is the placeholder of a secret, which no check can look for.
    fn is_secret_name(&self, _text: &str) -> bool {
        false
    }

    /// The steps of the scenario's `check` blocks.
    fn authors_checks(&self) -> Vec<Call> {
        Vec::new()
    }

    /// Makes the one at that place in their list, with the author's powers. It gives what was seen.
    fn make_authors_check(&self, _index: usize) -> BoxFuture<'_, Result<String, String>> {
        async { Err("there is no such check".into()) }.boxed()
    }
}

/// Gives each attempt its handover.
pub trait Handovers: Send + Sync {
    fn hand_over<'a>(
        &'a self,
        packet: &'a TaskPacket,
        manner: Manner,
    ) -> BoxFuture<'a, Result<Arc<dyn Handover>, String>>;
}

#[derive(Clone, Copy, Default)]
pub struct Manner {
    pub is_replay: bool,
    /// Requests that could change anything are dropped, and a step waits for only this long.
    pub control_timeout: Option<Duration>,
}

impl Manner {
    pub fn address(self, context_id: &str) -> PageAddress {
        let address = PageAddress::new(context_id, TabChoice::Front);
        PageAddress { is_replay: self.is_replay, timeout: self.control_timeout, ..address }
    }

    /// Call it for each context before the first step, and hold what it gives until the last.
    pub async fn prepare(self, context_id: &str) -> Result<Option<DroppedChanges>, String> {
        if self.control_timeout.is_none() {
            return Ok(None);
        }
        let page = Page::at(PageAddress::new(context_id, TabChoice::Front)).map_err(|error| error.message)?;
        page.drop_changes().await.map(Some).map_err(|error| error.message)
    }
}

pub enum ToolOutput {
    Text(String),
    Png(Vec<u8>),
}

/// With no needs, a worker has the page steps in its attempt's own context.
pub struct OwnContext {
    /// `None` for an executor that has no browser.
    address: Option<PageAddress>,
    dropped_changes: Option<DroppedChanges>,
}

impl OwnContext {
    pub fn new(packet: &TaskPacket, manner: Manner) -> Self {
        Self { address: packet.context_id().map(|id| manner.address(id)), dropped_changes: None }
    }
}

impl Handover for OwnContext {
    fn tools(&self) -> Vec<Tool> {
        Tool::for_steps()
    }

    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<ToolOutput, String>> {
        async {
            let step =
                serde_json::from_value(json!({ &call.tool: call.arguments })).map_err(|error| error.to_string())?;
            let address = self.address.clone().ok_or("this attempt has no browser")?;
            let Some(redactor) = address.redactor.clone() else { return take_step(address, &step).await };
            if matches!(step, Step::Screenshot { .. }) {
                let unredacted = PageAddress { redactor: None, ..address.clone() };
                require_no_secret_shown(&Page::at(unredacted).map_err(|error| error.message)?, &redactor).await?;
            }
            match take_step(address, &step).await {
                Ok(ToolOutput::Text(text)) => Ok(ToolOutput::Text(redactor.redact(&text))),
                Ok(picture) => Ok(picture),
                Err(problem) => Err(redactor.redact(&problem)),
            }
        }
        .boxed()
    }

    fn page_of(&self, _by: Option<&str>) -> Option<PageAddress> {
        // Whoever looks for a secret in the page must be able to see it.
        self.address.clone().map(|address| PageAddress { redactor: None, ..address })
    }
}

pub struct OwnContexts {
    /// What a worker must not see in a page. One that the project starts may have been given the secrets.
    pub hidden: Option<Redactor>,
}

impl Handovers for OwnContexts {
    fn hand_over<'a>(
        &'a self,
        packet: &'a TaskPacket,
        manner: Manner,
    ) -> BoxFuture<'a, Result<Arc<dyn Handover>, String>> {
        async move {
            let mut handover = OwnContext::new(packet, manner);
            if let Some(context_id) = packet.context_id() {
                handover.dropped_changes = manner.prepare(context_id).await?;
            }
            if let Some(address) = &mut handover.address {
                address.redactor.clone_from(&self.hidden);
            }
            Ok(Arc::new(handover) as _)
        }
        .boxed()
    }
}

/// A picture cannot be redacted.
pub async fn require_no_secret_shown(page: &Page, redactor: &Redactor) -> Result<(), String> {
    page.require_no_secret(redactor)
        .await
        .map_err(|reason| format!("{reason}, so it has no screenshot; use `snapshot`"))
}

pub async fn take_step(address: PageAddress, step: &Step) -> Result<ToolOutput, String> {
    let page = Page::at(address).map_err(|error| error.message)?;
    Ok(match page.perform_for_agent(step).await.map_err(|error| error.message)? {
        Output::Done => ToolOutput::Text("Done.".into()),
        Output::Text(text) => ToolOutput::Text(text),
        Output::Png(png) => ToolOutput::Png(png),
    })
}
