//! What a host says it can do, and what a test needs that it cannot.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use readyproof_catalog::{Executor, HookAction, PlannedHook, PlannedTest};
use serde::{Deserialize, Serialize};

use crate::cause::Cause;

#[derive(Debug, Deserialize, Serialize)]
#[serde(expecting = "a host")]
pub struct Support {
    pub runtime: Runtime,
    /// The names of the host's own callable exports.
    pub functions: BTreeSet<String>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(expecting = "a runtime")]
pub struct Runtime {
    pub id: String,
    pub capabilities: Capabilities,
    /// The methods that the runtime really has. A review rests on declarations, so it leaves them out.
    #[serde(skip_serializing)]
    pub methods: BTreeSet<Method>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", expecting = "the runtime's capabilities")]
pub struct Capabilities {
    pub executors: Vec<Executor>,
    pub isolated_contexts: bool,
    pub instruction_hooks: bool,
    pub evidence: Vec<String>,
    /// `origins`, and whatever else a runtime declares. The runner ignores these; a review binds them.
    #[serde(flatten)]
    pub others: BTreeMap<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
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
    /// Withdraws each declared capability that the runtime has no method for.
    pub fn confirm_methods(&mut self) {
        let Runtime { capabilities, methods, .. } = &mut self.runtime;
        capabilities.isolated_contexts &=
            methods.contains(&Method::OpenContext) && methods.contains(&Method::CloseContext);
        capabilities.instruction_hooks &= methods.contains(&Method::RunInstruction);
        if !methods.contains(&Method::CaptureEvidence) {
            capabilities.evidence.clear();
        }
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
