//! The tools of one attempt: those of its handover, and `report`.

use std::sync::Arc;

use parking_lot::Mutex;
use readyproof_steps::{Call, Tool};
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use crate::{handover::ToolOutput, outcome::Claim, performance::Performance};

const REPORT: &str = "report";

/// What `readyproof mcp` offers to an agent whose scenario has no needs.
pub fn bridge_tools() -> Vec<Tool> {
    offered(Tool::for_steps())
}

/// With the arguments that say what a call is for, and with `report`.
pub(super) fn offered(mut tools: Vec<Tool>) -> Vec<Tool> {
    let number = |about: &str| json!({ "type": "integer", "minimum": 1, "description": about });
    for tool in &mut tools {
        let call = Call::new(&tool.name, Map::new(), None);
        if call.can_check() {
            tool.arguments().insert("expectation".into(), number("Makes this call a check of that expectation."));
        }
        if call.can_check() || call.is_page_action() {
            tool.arguments().insert("step".into(), number("The scenario's step that this begins."));
        }
    }
    tools.push(Tool::taking::<Claim>(REPORT));
    tools
}

pub(super) struct AttemptTools {
    performance: Arc<Performance>,
    claim: Mutex<Option<Claim>>,
}

impl AttemptTools {
    pub fn new(performance: Arc<Performance>) -> Self {
        Self { performance, claim: Mutex::default() }
    }

    pub async fn call(&self, name: &str, arguments: &RawValue) -> Result<ToolOutput, String> {
        if name == REPORT {
            return self.record(Claim::deserialize(arguments).map_err(|error| error.to_string())?);
        }
        let mut arguments = Map::deserialize(arguments).map_err(|error| error.to_string())?;
        let (step, expectation) = (take_number(&mut arguments, "step")?, take_number(&mut arguments, "expectation")?);
        self.performance.call(Call::new(name, arguments, expectation), step).await
    }

    pub fn take_claim(&self) -> Option<Claim> {
        self.claim.lock().take()
    }

    /// A report that would not count is refused now, while the worker can still mend it.
    fn record(&self, claim: Claim) -> Result<ToolOutput, String> {
        let mut recorded = self.claim.lock();
        if recorded.is_some() {
            return Err("this attempt has already been reported, and that report stands".into());
        }
        if let Some(passes) = claim.passes(self.performance.packet.expectations.len())? {
            self.performance.require_support(&passes).map_err(|lack| format!("the report is refused: {lack}"))?;
        }
        *recorded = Some(claim);
        Ok(ToolOutput::Text("Recorded. You can stop now.".into()))
    }
}

fn take_number(arguments: &mut Map<String, Value>, name: &str) -> Result<Option<usize>, String> {
    Option::deserialize(arguments.shift_remove(name).unwrap_or_default())
        .map_err(|_| format!("`{name}` is a number, from 1"))
}
