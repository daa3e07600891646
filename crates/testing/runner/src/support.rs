//! What a host says it can do, and what a test needs that it cannot.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use readyproof_catalog::{Executor, HookAction, PlannedHook, PlannedTest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::cause::Cause;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(expecting = "a host")]
pub struct Support {
    pub runtime: RuntimeDeclaration,
    /// The names of the host's own callable exports.
    pub functions: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema, TS)]
#[serde(deny_unknown_fields, expecting = "a runtime's id and capabilities")]
pub struct RuntimeDeclaration {
    pub id: String,
    pub capabilities: Capabilities,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase", expecting = "the runtime's capabilities")]
pub struct Capabilities {
    pub executors: Vec<Executor>,
    pub isolated_contexts: bool,
    pub instruction_hooks: bool,
    pub evidence: Vec<String>,
    /// `origins`, and whatever else a runtime declares. The runner ignores these; a review binds them.
    #[serde(flatten)]
    #[ts(skip)]
    pub others: BTreeMap<String, serde_json::Value>,
}

/// A method of a runtime. A review rests on declarations, so it does not cover which of these there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "RuntimeMethod")]
pub enum Method {
    OpenContext,
    CloseContext,
    RunInstruction,
    CaptureEvidence,
    Execute,
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Support {
    /// What is left of the declared capabilities once those without their methods are withdrawn.
    pub(crate) fn confirmed(&self, has_method: impl Fn(Method) -> bool) -> Self {
        let mut confirmed = self.clone();
        let capabilities = &mut confirmed.runtime.capabilities;
        if !has_method(Method::OpenContext) || !has_method(Method::CloseContext) {
            capabilities.isolated_contexts = false;
        }
        if !has_method(Method::RunInstruction) {
            capabilities.instruction_hooks = false;
        }
        if !has_method(Method::CaptureEvidence) {
            capabilities.evidence.clear();
        }
        confirmed
    }

    /// What the runtime lacks for the test itself, its hooks aside.
    pub fn test_gaps(&self, test: &PlannedTest) -> Vec<Cause> {
        let capabilities = &self.runtime.capabilities;
        let mut gaps = Vec::new();
        if !capabilities.executors.contains(&test.executor) {
            gaps.push(Cause::ExecutorUnsupported(test.executor));
        }
        if test.executor == Executor::Browser && !capabilities.isolated_contexts {
            gaps.push(Cause::IsolationUnsupported);
        }
        let unsupported = test.evidence.iter().filter(|kind| !capabilities.evidence.contains(kind));
        gaps.extend(unsupported.cloned().map(Cause::EvidenceUnsupported));
        let is_made = |need: &str| {
            test.before_each.iter().any(|hook| matches!(hook.action, HookAction::Need(name) if name == need))
        };
        if let Some(need) = test.needs.iter().find(|need| !is_made(need)) {
            gaps.push(Cause::NeedUnsupported((*need).into()));
        }
        gaps
    }

    pub fn hook_gap(&self, hook: &PlannedHook) -> Option<Cause> {
        let PlannedHook { phase, id, .. } = *hook;
        match hook.action {
            HookAction::Function(function) if !self.functions.contains(function) => {
                Some(Cause::FunctionMissing { phase, id: id.into(), function: function.clone() })
            }
            HookAction::Instruction(_) if !self.runtime.capabilities.instruction_hooks => {
                Some(Cause::InstructionsUnsupported { phase, id: id.into() })
            }
            _ => None,
        }
    }
}
