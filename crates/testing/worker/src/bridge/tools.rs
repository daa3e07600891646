//! The tools of one attempt: those of its handover, and `report`.

use std::sync::Arc;

use readyproof_steps::{Call, Tool};
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};
use tokio::sync::SetOnce;

use crate::{handover::ToolOutput, outcome::Claim, performance::Performance};

pub const REPORT: &str = "report";

/// What `readyproof mcp` offers to an agent whose scenario has no needs.
pub fn bridge_tools() -> Vec<Tool> {
    offered_tools(Tool::for_steps())
}

/// With the arguments that say what a call is for, and with `report`.
pub fn offered_tools(mut tools: Vec<Tool>) -> Vec<Tool> {
    let number = |about: &str| json!({ "type": "integer", "minimum": 1, "description": about });
    for tool in &mut tools {
        let call = Call::new(&tool.name, Map::new(), None);
        if call.can_check() {
            tool.arguments().insert("expectation".into(), number("Makes this call a check of that expectation."));
        }
        if tool.name != "brief" {
            tool.arguments().insert("step".into(), number("The scenario's step that this begins."));
        }
    }
    tools.push(Tool::taking::<Claim>(REPORT));
    tools
}

pub(super) struct AttemptTools {
    performance: Arc<Performance>,
    pub claim: SetOnce<Claim>,
}

impl AttemptTools {
    pub fn new(performance: Arc<Performance>) -> Self {
        Self { performance, claim: SetOnce::new() }
    }

    pub async fn call(&self, name: &str, arguments: &RawValue) -> Result<ToolOutput, String> {
        if name == REPORT {
            return self.record(Claim::deserialize(arguments).map_err(|error| error.to_string())?);
        }
        let mut arguments = Map::deserialize(arguments).map_err(|error| error.to_string())?;
        let (step, expectation) = (take_number(&mut arguments, "step")?, take_number(&mut arguments, "expectation")?);
        self.performance.call(Call::new(name, arguments, expectation), step).await
    }

    /// A report that would not count is refused now, while the worker can still mend it.
    fn record(&self, claim: Claim) -> Result<ToolOutput, String> {
        const REPORTED: &str = "this attempt has already been reported, and that report stands";
        if self.claim.initialized() {
            return Err(REPORTED.into());
        }
        if let Some(passes) = claim.passes(self.performance.packet.expectations.len())? {
            self.performance.require_support(&passes).map_err(|lack| format!("the report is refused: {lack}"))?;
        }
        self.claim.set(claim).map_err(|_| REPORTED)?;
        Ok(ToolOutput::Text("Recorded. You can stop now.".into()))
    }
}

fn take_number(arguments: &mut Map<String, Value>, name: &str) -> Result<Option<usize>, String> {
    Option::deserialize(arguments.shift_remove(name).unwrap_or_default())
        .map_err(|_| format!("`{name}` is a number, from 1"))
}
