//! Errors for the code that drives the browser. They name selectors and origins, never typed text.

use readyproof_runner::ContextFault;
use serde::Serialize;

use crate::connection::CallError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: &'static str,
    pub message: String,
}

impl Error {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new("INVALID_REQUEST", message)
    }

    pub(crate) fn page(message: impl Into<String>) -> Self {
        Self::new("PAGE_FAILED", message)
    }

    pub(crate) fn context_closed() -> Self {
        Self::new("CONTEXT_CLOSED", "this session's context has closed, or `chromiumRuntime` did not open it")
    }
}

impl From<ContextFault> for Error {
    fn from(fault: ContextFault) -> Self {
        Self::new(fault.code(), fault.to_string())
    }
}

impl From<CallError> for Error {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Lost => ContextFault::BrowserLost.into(),
            CallError::Refused(message) => Self::page(format!("Chromium answered: {message}")),
        }
    }
}

impl From<readyproof_json::Misuse> for Error {
    fn from(misuse: readyproof_json::Misuse) -> Self {
        Self::invalid(misuse.message)
    }
}
