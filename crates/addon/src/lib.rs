//! The Node addon. It converts and delegates; every rule lives in the crates below it.
//!
//! Values cross as JSON text. Walking a JavaScript object through napi would turn a `Date` into
//! `{}`, mend lone surrogates and pick up inherited properties.

pub mod agent;
pub mod browser;
mod calls;
#[cfg(debug_assertions)]
pub mod contracts;
pub mod evidence;
pub mod hooks;
mod host;
pub mod page;
pub mod process;
pub mod project;
pub mod readiness;
pub mod run;
pub mod worker;

use napi::{Error, Result};
use napi_derive::napi;
use readyproof_json::{Misuse, parse};
use serde::Serialize;

/// The RFC 8785 text of a JSON document.
#[napi(catch_unwind)]
pub fn canonical_json(json: String) -> Result<String> {
    let value: serde_json::Value = parse("value", &json).map_err(thrown)?;
    readyproof_json::canonical_json(&value).map_err(|error| thrown(Misuse::invalid("value", error)))
}

/// Resolves with the JSON of a `Catalog`.
#[napi(catch_unwind)]
pub async fn load_catalog(directory: String) -> Result<String> {
    let loading = tokio::task::spawn_blocking(move || readyproof_catalog::load(directory.as_ref()));
    answer(loading.await.map_err(|error| Error::from_reason(error.to_string()))?)
}

fn answer(result: std::result::Result<impl Serialize, impl Serialize>) -> Result<String> {
    result.map(|value| to_json(&value)).map_err(thrown)
}

/// A rejected promise cannot carry a `code` of our own, so the message is the JSON of the error.
fn thrown(error: impl Serialize) -> Error {
    Error::from_reason(to_json(&error))
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our types have only string keys")
}
