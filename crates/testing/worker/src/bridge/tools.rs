//! The tools of one attempt: the steps, and `report`.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use readyproof_browser::{Page, PageAddress, TabChoice};
use readyproof_runner::TaskPacket;
use readyproof_steps::{Step, Tool};
use serde::{
    Deserialize,
    de::value::{MapAccessDeserializer, MapDeserializer},
};
use serde_json::value::RawValue;

use crate::outcome::Claim;

const REPORT: &str = "report";

/// What `readyproof mcp` offers to an agent.
pub fn bridge_tools() -> Vec<Tool> {
    let mut tools = Tool::for_steps();
    tools.push(Tool::taking::<Claim>(REPORT));
    tools
}

pub(super) enum Output {
    Text(String),
    Png(Vec<u8>),
}

pub(super) enum ToolCall {
    Step(Box<Step>),
    Report(Claim),
}

impl ToolCall {
    pub fn parse(name: &str, arguments: &RawValue) -> serde_json::Result<Self> {
        if name == REPORT {
            return Claim::deserialize(arguments).map(Self::Report);
        }
        // A step is a map with one key, its name.
        let step = MapDeserializer::new([(name, arguments)].into_iter());
        Step::deserialize(MapAccessDeserializer::new(step)).map(|step| Self::Step(step.into()))
    }
}

pub(super) struct AttemptTools {
    /// `None` for an executor that has no browser.
    context_id: Option<String>,
    expectations: Vec<String>,
    claim: Mutex<Option<Claim>>,
    has_read_page: AtomicBool,
}

impl AttemptTools {
    pub fn new(packet: &TaskPacket) -> Self {
        Self {
            context_id: packet.context_id().map(String::from),
            expectations: packet.expectations.clone(),
            claim: Mutex::default(),
            has_read_page: AtomicBool::new(false),
        }
    }

    pub async fn call(&self, call: ToolCall) -> Result<Output, String> {
        match call {
            ToolCall::Step(step) => {
                let context_id = self.context_id.as_deref().ok_or("this attempt has no browser")?;
                self.take_step(context_id, &step).await.map_err(|error| error.message)
            }
            ToolCall::Report(claim) => self.record(claim),
        }
    }

    pub fn take_claim(&self) -> Option<Claim> {
        self.claim.lock().take()
    }

    pub fn has_read_page(&self) -> bool {
        self.has_read_page.load(Ordering::SeqCst)
    }

    async fn take_step(&self, context_id: &str, step: &Step) -> Result<Output, readyproof_browser::Error> {
        let page = Page::at(PageAddress::new(context_id, TabChoice::Front))?;
        let output = page.perform_for_agent(step).await?;
        // A tab that has been nowhere shows nothing of the application.
        if step.reads_page() && !self.has_read_page() && page.url().await?.starts_with("http") {
            self.has_read_page.store(true, Ordering::SeqCst);
        }
        Ok(match output {
            readyproof_browser::Output::Done => Output::Text("Done.".into()),
            readyproof_browser::Output::Text(text) => Output::Text(text),
            readyproof_browser::Output::Png(png) => Output::Png(png),
        })
    }

    /// A report that would not count is refused now, while the worker can still mend it.
    fn record(&self, claim: Claim) -> Result<Output, String> {
        claim.judge(&self.expectations)?;
        if !claim.blocked && self.context_id.is_some() && !self.has_read_page() {
            return Err("read the page before you report on it".into());
        }
        let mut recorded = self.claim.lock();
        if recorded.is_some() {
            return Err("this attempt has already been reported, and that report stands".into());
        }
        *recorded = Some(claim);
        Ok(Output::Text("Recorded. You can stop now.".into()))
    }
}
