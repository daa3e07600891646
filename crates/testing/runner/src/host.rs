//! The seam between the runner and the code that it calls.
//!
//! Only verdicts come back through it. Error messages, probe values, sessions and `shared` stay
//! with the host, so no report can hold them.

use std::{sync::Arc, time::Instant};

use futures::future::BoxFuture;
use readyproof_catalog::{Executor, HookAction, HookPhase};
use serde::{Deserialize, Serialize};

use crate::{
    cause::ContextFault,
    report::{EvidenceRecord, Status, WorkerReport},
};

pub trait Host: Sync {
    fn start(&self, call: &Call) -> PendingCall;

    /// The watch on a context, where its runtime keeps one.
    fn watch(&self, context_id: &str) -> Option<Arc<dyn ContextWatch>>;

    /// Asked before anything of an attempt runs. The error says, in our own words, why it may not.
    fn admit<'a>(&'a self, _packet: &'a TaskPacket<'a>) -> BoxFuture<'a, Result<(), String>> {
        Box::pin(async { Ok(()) })
    }

    /// Told of evidence that the runner has accepted.
    fn captured(&self, _packet: &TaskPacket, _record: &EvidenceRecord, _bytes: &[u8]) {}

    /// Told once an admitted attempt has been cleaned up.
    fn ended(&self, _packet: &TaskPacket, _is_outcome_known: bool) {}

    /// Whether an attempt may be followed by another when nobody knows what it did.
    fn retries_unknown_outcomes(&self) -> bool {
        true
    }

    /// Whether it takes a `ProbeBeforeTeardown` for this binding. Only a ready-made probe can say
    /// that it saw its check not hold; the host's own gives `false` for an error too.
    fn probes_before_teardown(&self, _test_id: &str, _binding_id: &str) -> bool {
        false
    }

    /// Hides the host's secrets in text that came from the application.
    fn redact(&self, text: &str) -> String;
}

pub struct PendingCall {
    /// When the host took the call up. Its deadline runs from then, so that a callback which hogs
    /// the host's thread does not use up the time of the cleanup queued behind it.
    pub taken_up: BoxFuture<'static, Instant>,
    pub reply: BoxFuture<'static, Reply>,
    /// Aborts the call's signal.
    pub abort: Box<dyn FnOnce() + Send>,
}

/// What a runtime sees happen to a context between calls, and what a hook could otherwise swallow.
pub trait ContextWatch: Send + Sync {
    /// Resolves with the first fault, at once if there has been one.
    fn faulted(&self) -> BoxFuture<'_, ContextFault>;
    fn fault(&self) -> Option<ContextFault>;
    fn refused_origins(&self) -> Vec<String>;
}

#[derive(Serialize)]
#[serde(tag = "call", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Call<'a> {
    Hook {
        hook_id: &'a str,
        action: &'a HookAction,
        phase: HookPhase,
        run_id: &'a str,
        section_id: Option<&'a str>,
        packet: Option<&'a TaskPacket<'a>>,
    },
    OpenContext {
        packet: &'a TaskPacket<'a>,
    },
    /// Closes whatever the attempt's `OpenContext` yields, even if that comes after its deadline.
    CloseContext {
        packet: &'a TaskPacket<'a>,
    },
    CaptureEvidence {
        packet: &'a TaskPacket<'a>,
        kind: &'a str,
    },
    Execute {
        packet: &'a TaskPacket<'a>,
    },
    Probe {
        packet: &'a TaskPacket<'a>,
        binding: &'a serde_json::Value,
    },
    /// Passes only if the probe is seen not to pass yet.
    ProbeBeforeTeardown {
        packet: &'a TaskPacket<'a>,
        binding_id: &'a str,
    },
}

#[derive(Debug, Deserialize)]
#[serde(tag = "reply", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Reply {
    Done,
    Threw,
    /// It threw because something that it waited for did not come in time.
    ThrewTimeout,
    NoBrowser {
        failure: StartFailure,
    },
    Context {
        context_id: String,
        fresh: bool,
    },
    Evidence {
        media_type: String,
        #[serde(skip)]
        bytes: Vec<u8>,
    },
    Outcome {
        status: Status,
        #[serde(default)]
        is_unknown: bool,
        /// Only a command worker has one, since only its words can be redacted.
        #[serde(skip)]
        worker: Option<WorkerReport>,
    },
    Probed {
        passed: bool,
    },
    /// A ready-made probe did not pass, for a reason in our own words.
    #[serde(skip)]
    Unmet(String),
    /// The callback returned something that its contract does not allow.
    Malformed,
}

/// Why the built-in runtime has no browser. These are common on a first run, and hold no secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum StartFailure {
    BrowserNotFound,
    BrowserLaunchFailed,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskPacket<'a> {
    pub run_id: String,
    pub attempt_id: String,
    pub test_id: &'a str,
    pub revision: &'a str,
    pub attempt: u32,
    pub executor: Executor,
    /// Set once the context is attested. The host puts the session in its place.
    pub context_id: Option<String>,
    pub prerequisites: &'a [String],
    pub steps: &'a [String],
    pub expectations: &'a [String],
    pub instructions: String,
    pub evidence: &'a [String],
}
