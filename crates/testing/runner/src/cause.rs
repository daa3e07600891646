//! Why something did not pass: a stable code, and a message made only of our own words and the
//! catalog's identifiers.

use readyproof_catalog::{Executor, HookPhase};
use serde::{Deserialize, Serialize};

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
    #[error(
        "it needs `{0}`, which only a project with a `baseUrl` can make; declare it under `needs` in readyproof.yaml"
    )]
    NeedUnsupported(String),
    #[error("the runtime has no `execute`, so nothing can perform the steps; give it one")]
    ExecuteMissing,
    #[error("the gate did not admit it: {0}")]
    NotAdmitted(String),

    #[error("{phase} hook `{id}` {failure}")]
    Hook { phase: HookPhase, id: String, failure: CallFailure },
    /// The message names the need.
    #[error("{0}")]
    Need(String),
    #[error("opening the context {0}")]
    OpenContext(CallFailure),
    #[error("no Chromium was found; install one, or name it in `executablePath` or READYPROOF_CHROMIUM")]
    BrowserNotFound,
    #[error("Chromium did not start; see why with `readyproof doctor`, in the private log, or through `onError`")]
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
    /// A recording's check, or the author's, did not hold.
    #[error("{0}")]
    CheckFailed(String),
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
    #[error("{0}")]
    OfNeed(String),
    #[error("found no Chromium")]
    BrowserNotFound,
    #[error("could not start Chromium")]
    BrowserLaunchFailed,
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

/// The stable name of a cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum CauseCode {
    ExecutorUnsupported,
    IsolationUnsupported,
    InstructionsUnsupported,
    EvidenceUnsupported,
    FunctionMissing,
    NeedUnsupported,
    NeedFailed,
    NotAdmitted,
    ExecuteMissing,
    HookTimeout,
    HookFailed,
    ContextOpenFailed,
    BrowserNotFound,
    BrowserLaunchFailed,
    ContextNotFresh,
    ContextReused,
    ContextCloseFailed,
    EvidenceFailed,
    ExecuteTimeout,
    ExecuteFailed,
    ReportedFailed,
    CheckFailed,
    WorkerFailed,
    ReportedBlocked,
    ProbeTimeout,
    ProbeFailed,
    Cancelled,
    StrayError,
    Stopped,
    NavigationRefused,
    BrowserLost,
    PageCrashed,
}

impl Cause {
    pub fn code(&self) -> CauseCode {
        match self {
            Self::ExecutorUnsupported(_) => CauseCode::ExecutorUnsupported,
            Self::IsolationUnsupported => CauseCode::IsolationUnsupported,
            Self::InstructionsUnsupported { .. } => CauseCode::InstructionsUnsupported,
            Self::EvidenceUnsupported(_) => CauseCode::EvidenceUnsupported,
            Self::FunctionMissing { .. } => CauseCode::FunctionMissing,
            Self::NeedUnsupported(_) => CauseCode::NeedUnsupported,
            Self::Need(_) => CauseCode::NeedFailed,
            Self::NotAdmitted(_) => CauseCode::NotAdmitted,
            Self::ExecuteMissing => CauseCode::ExecuteMissing,
            Self::Hook { failure: CallFailure::TimedOut(_), .. } => CauseCode::HookTimeout,
            Self::Hook { .. } => CauseCode::HookFailed,
            Self::OpenContext(_) => CauseCode::ContextOpenFailed,
            Self::BrowserNotFound => CauseCode::BrowserNotFound,
            Self::BrowserLaunchFailed => CauseCode::BrowserLaunchFailed,
            Self::ContextNotFresh => CauseCode::ContextNotFresh,
            Self::ContextReused => CauseCode::ContextReused,
            Self::CloseContext(_) => CauseCode::ContextCloseFailed,
            Self::Evidence { .. } => CauseCode::EvidenceFailed,
            Self::Execute(CallFailure::TimedOut(_)) => CauseCode::ExecuteTimeout,
            Self::Execute(_) => CauseCode::ExecuteFailed,
            Self::ReportedFailed => CauseCode::ReportedFailed,
            Self::CheckFailed(_) => CauseCode::CheckFailed,
            Self::ReportedBlocked(Some(_)) => CauseCode::WorkerFailed,
            Self::ReportedBlocked(None) => CauseCode::ReportedBlocked,
            Self::Probe { failure: CallFailure::TimedOut(_), .. } => CauseCode::ProbeTimeout,
            Self::Probe { .. } => CauseCode::ProbeFailed,
            Self::Context(fault) => fault.code(),
            Self::Interrupted(Interruption::Cancelled) => CauseCode::Cancelled,
            Self::Interrupted(Interruption::StrayError) => CauseCode::StrayError,
            Self::Stopped => CauseCode::Stopped,
        }
    }

    /// A browser that is missing or will not start is common on a first run, so each has its own advice.
    pub(crate) fn of_opening(failure: CallFailure) -> Self {
        match failure {
            CallFailure::BrowserNotFound => Self::BrowserNotFound,
            CallFailure::BrowserLaunchFailed => Self::BrowserLaunchFailed,
            failure => Self::OpenContext(failure),
        }
    }

    /// What a hook had begun when time ran out may still have its effect.
    pub(crate) fn is_hook_timeout(&self) -> bool {
        matches!(self, Self::Hook { failure: CallFailure::TimedOut(_) | CallFailure::ThrewTimeout, .. })
    }
}

impl ContextFault {
    fn code(&self) -> CauseCode {
        match self {
            Self::NavigationRefused(_) => CauseCode::NavigationRefused,
            Self::BrowserLost => CauseCode::BrowserLost,
            Self::PageCrashed => CauseCode::PageCrashed,
        }
    }
}
