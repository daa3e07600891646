//! Hooks as a catalog declares them.

use std::{fmt, num::NonZeroU32};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Run hooks go on the catalog, section hooks on sections, and each-hooks on any level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase")]
pub enum HookPhase {
    BeforeRun,
    BeforeSection,
    BeforeEach,
    AfterEach,
    AfterSection,
    AfterRun,
}

impl HookPhase {
    /// Whether hooks of this phase clean up.
    pub fn is_after(self) -> bool {
        matches!(self, Self::AfterEach | Self::AfterSection | Self::AfterRun)
    }
}

impl fmt::Display for HookPhase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, TS)]
#[serde(try_from = "WrittenHook", rename_all = "camelCase")]
pub struct Hook {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub timeout_ms: Option<NonZeroU32>,
    #[serde(flatten)]
    pub action: HookAction,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum HookAction {
    /// The name of one of the host's own exports.
    Function(String),
    /// Prose for the runtime.
    Instruction(String),
    /// Makes or removes a project's need. Only a project adds these, from a scenario's `needs`.
    #[ts(skip)]
    Need(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a hook")]
struct WrittenHook {
    id: String,
    timeout_ms: Option<NonZeroU32>,
    function: Option<String>,
    instruction: Option<String>,
}

impl TryFrom<WrittenHook> for Hook {
    type Error = String;

    fn try_from(hook: WrittenHook) -> Result<Self, String> {
        let action = match (hook.function, hook.instruction) {
            (Some(name), None) => HookAction::Function(name),
            (None, Some(prose)) => HookAction::Instruction(prose),
            _ => return Err(format!("hook `{}` needs exactly one of `function` and `instruction`", hook.id)),
        };
        Ok(Self { id: hook.id, timeout_ms: hook.timeout_ms, action })
    }
}
