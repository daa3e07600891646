//! The tools of one attempt: the steps, and `report`.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use parking_lot::Mutex;
use readyproof_browser::{PageAddress, TabChoice};
use readyproof_runner::TaskPacket;
use readyproof_steps::{Step, Tool};
use serde::{
    Deserialize,
    de::value::{MapAccessDeserializer, MapDeserializer},
};
use serde_json::value::RawValue;

use super::handover::{Handover, ToolOutput, ToolReply, take_step};
use crate::outcome::Claim;

const REPORT: &str = "report";

/// What `readyproof mcp` offers to an agent.
pub fn bridge_tools() -> Vec<Tool> {
    with_report(Tool::for_steps())
}

pub(super) fn with_report(mut tools: Vec<Tool>) -> Vec<Tool> {
    tools.push(Tool::taking::<Claim>(REPORT));
    tools
}

pub(super) struct AttemptTools {
    /// `None` for an executor that has no browser.
    context_id: Option<String>,
    handover: Option<Arc<dyn Handover>>,
    expectations: Vec<String>,
    claim: Mutex<Option<Claim>>,
    has_read_page: AtomicBool,
}

impl AttemptTools {
    pub fn new(packet: &TaskPacket, handover: Option<Arc<dyn Handover>>) -> Self {
        Self {
            handover,
            context_id: packet.context_id().map(String::from),
            expectations: packet.expectations.clone(),
            claim: Mutex::default(),
            has_read_page: AtomicBool::new(false),
        }
    }

    pub async fn call(&self, name: &str, arguments: &RawValue) -> Result<ToolOutput, String> {
        if name == REPORT {
            return self.record(Claim::deserialize(arguments).map_err(|error| error.to_string())?);
        }
        let reply = match &self.handover {
            Some(handover) => handover.call(name, arguments).await?,
            None => self.take_own_step(name, arguments).await?,
        };
        self.has_read_page.fetch_or(reply.has_read_page, Ordering::SeqCst);
        Ok(reply.output)
    }

    pub fn take_claim(&self) -> Option<Claim> {
        self.claim.lock().take()
    }

    pub fn has_read_page(&self) -> bool {
        self.has_read_page.load(Ordering::SeqCst)
    }

    async fn take_own_step(&self, name: &str, arguments: &RawValue) -> Result<ToolReply, String> {
        // A step is a map with one key, its name.
        let step = MapDeserializer::new([(name, arguments)].into_iter());
        let step = Step::deserialize(MapAccessDeserializer::new(step)).map_err(|error| error.to_string())?;
        let context_id = self.context_id.as_deref().ok_or("this attempt has no browser")?;
        take_step(PageAddress::new(context_id, TabChoice::Front), &step).await
    }

    /// A report that would not count is refused now, while the worker can still mend it.
    fn record(&self, claim: Claim) -> Result<ToolOutput, String> {
        claim.judge(&self.expectations)?;
        if !claim.blocked && self.context_id.is_some() && !self.has_read_page() {
            return Err("read the page before you report on it".into());
        }
        let mut recorded = self.claim.lock();
        if recorded.is_some() {
            return Err("this attempt has already been reported, and that report stands".into());
        }
        *recorded = Some(claim);
        Ok(ToolOutput::Text("Recorded. You can stop now.".into()))
    }
}
