//! What crosses between the runner and the user's code: a call one way, and a verdict the other.

use std::collections::BTreeMap;

use readyproof_catalog::{HookAction, HookPhase};
use readyproof_needs::FunctionCall;
use readyproof_readiness::Binding;
use readyproof_runner::{Status, TaskPacket};
use readyproof_worker::BuiltInError;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Serialize, TS)]
#[serde(tag = "call", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Call<'a> {
    Hook {
        hook_id: &'a str,
        action: &'a HookAction,
        phase: HookPhase,
        run_id: &'a str,
        section_id: Option<&'a str>,
        packet: Option<&'a TaskPacket>,
    },
    OpenContext {
        packet: &'a TaskPacket,
    },
    CloseContext {
        packet: &'a TaskPacket,
    },
    CaptureEvidence {
        packet: &'a TaskPacket,
        kind: &'a str,
    },
    Execute {
        packet: &'a TaskPacket,
    },
    Probe {
        packet: &'a TaskPacket,
        binding: &'a Binding,
    },
    Function(&'a FunctionCall),
    /// Gives `onError` the error of a call that was answered in Rust.
    OnError {
        error: BuiltInError,
    },
}

#[derive(Deserialize, TS)]
#[serde(tag = "reply", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Reply {
    Done,
    Context {
        context_id: String,
        fresh: bool,
    },
    /// The bytes cross beside the JSON.
    Evidence {
        media_type: String,
        #[serde(skip)]
        bytes: Vec<u8>,
    },
    /// Any other `status` makes the reply malformed.
    Outcome {
        #[ts(type = "string")]
        status: Status,
        is_unknown: bool,
    },
    Probed {
        passed: bool,
    },
    /// What a need's function returned.
    Values {
        #[ts(type = "Record<string, unknown>")]
        values: BTreeMap<String, serde_json::Value>,
    },
    Threw,
    /// It threw because something that it waited for did not come in time.
    ThrewTimeout,
    BrowserNotFound,
    BrowserLaunchFailed,
    /// The callback returned something that its contract does not allow.
    Malformed,
}
