//! Inspection, and the reading of the arguments that verification shares with it.

use std::collections::BTreeSet;

use napi::Result;
use napi_derive::napi;
use readyproof_json::{Misuse, parse};
use readyproof_readiness::{HostFacts, Inspection, Observation, Request};
use readyproof_runner::{RuntimeDeclaration, Support};
use serde::Deserialize;

use crate::{thrown, to_json};

/// Returns the JSON of a `SupportReview`.
#[napi(catch_unwind)]
pub fn inspect_test_support(request: String, host: String, observations: String) -> Result<String> {
    let inspection = read_inspection(request, &host).map_err(thrown)?;
    let observations: Vec<Observation> = parse("observations", &observations).map_err(thrown)?;
    Ok(to_json(&inspection.review(&observations)))
}

pub(crate) fn read_inspection(request_json: String, host_json: &str) -> std::result::Result<Inspection, Misuse> {
    #[derive(Deserialize)]
    #[serde(expecting = "a host")]
    struct WrittenHost {
        runtime: RuntimeDeclaration,
        functions: BTreeSet<String>,
        mechanisms: Vec<String>,
    }
    Request::require_size(request_json.len())?;
    let request = parse::<Request>("request", &request_json)?.validate()?;
    // Its memory then serves for the canonical text, which is about as long.
    drop(request_json);
    let WrittenHost { runtime, functions, mechanisms } = parse("host", host_json)?;
    Ok(Inspection::new(request, HostFacts { support: Support { runtime, functions }, mechanisms }))
}
