//! What both transports and the uploader need: the answer to a message, and bounds on waiting for it.

use std::{error::Error, time::Duration};

use futures::future::BoxFuture;
use serde_json::Value;
use tokio::time;

use crate::Result;

pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// A message that is on its way, whether or not this is awaited.
pub type InFlight = BoxFuture<'static, Result<Answer>>;

pub enum Answer {
    /// The body, which is `null` if there is none.
    Taken(Value),
    /// The HTTP status.
    Refused(u16),
}

/// `awaited` names the work in the error, as in "waited 5 ms for an answer".
pub async fn within<T>(timeout: Duration, awaited: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    match time::timeout(timeout, work).await {
        Ok(result) => result,
        Err(_) => Err(format!("waited {} ms for {awaited}", timeout.as_millis())),
    }
}

/// Gives the innermost cause. The outer ones quote the URL, which could hold a credential.
pub fn describe_failure(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn Error = &error;
    while let Some(inner) = cause.source() {
        cause = inner;
    }
    format!("the request failed: {cause}")
}
