//! Errors for the code that drives the browser. They name selectors and origins, never typed text.

use std::fmt;

use readyproof_runner::ContextFault;
use serde::Serialize;
use ts_rs::TS;

use crate::connection::CallError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
}

/// Why the browser did not start, or a call on a page did not succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[ts(rename = "BrowserErrorCode")]
pub enum ErrorCode {
    InvalidRequest,
    BrowserNotFound,
    BrowserLaunchFailed,
    BrowserLost,
    ContextClosed,
    NavigationRefused,
    RequestRefused,
    PageClosed,
    PageCrashed,
    PageFailed,
    PageTimeout,
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Error {
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidRequest, message)
    }

    pub(crate) fn page_failed(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::PageFailed, message)
    }

    pub(crate) fn context_closed() -> Self {
        Self::new(ErrorCode::ContextClosed, "this session's context has closed, or `chromiumRuntime` did not open it")
    }
}

impl From<ContextFault> for Error {
    fn from(fault: ContextFault) -> Self {
        let code = match fault {
            ContextFault::NavigationRefused(_) => ErrorCode::NavigationRefused,
            ContextFault::BrowserLost => ErrorCode::BrowserLost,
            ContextFault::PageCrashed => ErrorCode::PageCrashed,
        };
        Self::new(code, fault.to_string())
    }
}

impl From<CallError> for Error {
    fn from(error: CallError) -> Self {
        let answer = match error {
            CallError::BrowserLost => return ContextFault::BrowserLost.into(),
            CallError::SessionEnded => "the page went away".into(),
            CallError::Refused { explanation } => explanation,
            CallError::UnreadableReply { method } => format!("an unreadable reply to {method}"),
        };
        Self::page_failed(format!("Chromium answered: {answer}"))
    }
}
