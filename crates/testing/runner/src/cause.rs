//! Why something did not pass: a stable code, and a message made only of our own words and the
//! catalog's identifiers.

use readyproof_catalog::{Executor, HookPhase};

use crate::{host::StartFailure, report::Status};

const SEE_ERROR: &str = "see it in the private log, or through `onError`";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("the runtime has no `{0}` executor; choose a runtime that does, or change the test's executor")]
    ExecutorUnsupported(Executor),
    #[error(
        "the runtime cannot open and close isolated browser contexts; choose one that can, such as `chromiumRuntime`"
    )]
    IsolationUnsupported,
    #[error("{phase} hook `{id}` is an instruction, which the runtime cannot follow; write it as a function hook")]
    InstructionsUnsupported { phase: HookPhase, id: String },
    #[error("the runtime cannot capture `{0}` evidence; choose a runtime that can, or stop requiring it")]
    EvidenceUnsupported(String),
    #[error("{phase} hook `{id}` calls `{function}`, which is not one of the host's own functions; export it")]
    FunctionMissing { phase: HookPhase, id: String, function: String },
    #[error("the runtime has no `execute`, so nothing can perform the steps; give it one")]
    ExecuteMissing,
    #[error("the gate did not admit it: {0}")]
    NotAdmitted(String),

    #[error("{phase} hook `{id}` {failure}")]
    Hook { phase: HookPhase, id: String, failure: CallFailure },
    #[error("opening the context {0}")]
    OpenContext(CallFailure),
    #[error("no Chromium was found; install one, or name it in `executablePath` or READYPROOF_CHROMIUM")]
    BrowserNotFound,
    #[error("Chromium did not start; see what it printed in the private log, or through `onError`")]
    BrowserLaunchFailed,
    #[error("the runtime did not attest the context as fresh; open a new, empty context for every attempt")]
    ContextNotFresh,
    #[error("the runtime gave a context that this run has already used; open a new one for every attempt")]
    ContextReused,
    #[error("closing the context {0}")]
    CloseContext(CallFailure),
    #[error("capturing `{kind}` evidence {failure}")]
    Evidence { kind: String, failure: CallFailure },
    #[error("performing the steps {0}")]
    Execute(CallFailure),
    #[error("the worker reported that the application failed the scenario")]
    ReportedFailed,
    #[error("{}", .0.as_deref().unwrap_or("the worker reported that it could not perform the steps"))]
    ReportedBlocked(Option<String>),
    #[error("the probe of binding `{binding_id}` {failure}")]
    Probe { binding_id: String, failure: CallFailure },

    #[error(transparent)]
    Context(ContextFault),
    #[error(transparent)]
    Interrupted(Interruption),
    #[error("it never began, because the failure policy stopped at an earlier failure; mend that one first")]
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallFailure {
    #[error("threw an error; {SEE_ERROR}")]
    Threw,
    #[error("threw an error, a timeout of its own; {SEE_ERROR}")]
    ThrewTimeout,
    #[error("did not finish within {0} ms; make it finish, or raise its timeout")]
    TimedOut(u32),
    #[error("returned something that its contract does not allow; check the value it returns")]
    Malformed,
    #[error("did not return `true`; mend what it checks, then verify again")]
    NotTrue,
    #[error("did not pass: {0}")]
    Unmet(String),
    #[error("must be seen not to pass before teardown, but {0}")]
    CannotFail(String),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ContextFault {
    #[error("navigation to {0} was refused; add it to the runtime's `origins` if the scenario may go there")]
    NavigationRefused(String),
    #[error("the browser exited or stopped answering; the next attempt gets a new one")]
    BrowserLost,
    #[error("a page crashed; check the machine's memory, then try again")]
    PageCrashed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Interruption {
    #[error("the run was cancelled; start it again")]
    Cancelled,
    #[error("a callback threw outside its own promise, as when an `await` is missing; {SEE_ERROR}")]
    StrayError,
}

impl Cause {
    pub fn code(&self) -> &'static str {
        match self {
            Self::ExecutorUnsupported(_) => "EXECUTOR_UNSUPPORTED",
            Self::IsolationUnsupported => "ISOLATION_UNSUPPORTED",
            Self::InstructionsUnsupported { .. } => "INSTRUCTIONS_UNSUPPORTED",
            Self::EvidenceUnsupported(_) => "EVIDENCE_UNSUPPORTED",
            Self::FunctionMissing { .. } => "FUNCTION_MISSING",
            Self::NotAdmitted(_) => "NOT_ADMITTED",
            Self::ExecuteMissing => "EXECUTE_MISSING",
            Self::Hook { failure: CallFailure::TimedOut(_), .. } => "HOOK_TIMEOUT",
            Self::Hook { .. } => "HOOK_FAILED",
            Self::OpenContext(_) => "CONTEXT_OPEN_FAILED",
            Self::BrowserNotFound => "BROWSER_NOT_FOUND",
            Self::BrowserLaunchFailed => "BROWSER_LAUNCH_FAILED",
            Self::ContextNotFresh => "CONTEXT_NOT_FRESH",
            Self::ContextReused => "CONTEXT_REUSED",
            Self::CloseContext(_) => "CONTEXT_CLOSE_FAILED",
            Self::Evidence { .. } => "EVIDENCE_FAILED",
            Self::Execute(CallFailure::TimedOut(_)) => "EXECUTE_TIMEOUT",
            Self::Execute(_) => "EXECUTE_FAILED",
            Self::ReportedFailed => "REPORTED_FAILED",
            Self::ReportedBlocked(Some(_)) => "WORKER_FAILED",
            Self::ReportedBlocked(None) => "REPORTED_BLOCKED",
            Self::Probe { failure: CallFailure::TimedOut(_), .. } => "PROBE_TIMEOUT",
            Self::Probe { .. } => "PROBE_FAILED",
            Self::Context(fault) => fault.code(),
            Self::Interrupted(Interruption::Cancelled) => "CANCELLED",
            Self::Interrupted(Interruption::StrayError) => "STRAY_ERROR",
            Self::Stopped => "STOPPED",
        }
    }

    /// What a hook had begun when time ran out may still have its effect.
    pub(crate) fn is_hook_timeout(&self) -> bool {
        matches!(self, Self::Hook { failure: CallFailure::TimedOut(_) | CallFailure::ThrewTimeout, .. })
    }

    /// Only the worker can blame the application. Everything else is support.
    pub(crate) fn status(&self) -> Status {
        if *self == Self::ReportedFailed { Status::Failed } else { Status::Blocked }
    }
}

impl ContextFault {
    pub fn code(&self) -> &'static str {
        match self {
            Self::NavigationRefused(_) => "NAVIGATION_REFUSED",
            Self::BrowserLost => "BROWSER_LOST",
            Self::PageCrashed => "PAGE_CRASHED",
        }
    }
}

impl From<StartFailure> for Cause {
    fn from(failure: StartFailure) -> Self {
        match failure {
            StartFailure::BrowserNotFound => Self::BrowserNotFound,
            StartFailure::BrowserLaunchFailed => Self::BrowserLaunchFailed,
        }
    }
}
