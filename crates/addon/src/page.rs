//! Calls on the page of a session.

use std::{num::NonZeroU32, time::Duration};

use napi::{Either, Result, bindgen_prelude::Buffer};
use napi_derive::napi;
use readyproof_browser::{Error, ErrorCode, HttpRequest, Page, PageAddress, ScriptValue, TabChoice};
use readyproof_json::parse;
use readyproof_steps::{Step, Target};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{thrown, to_json};

/// Which document a call is for.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "PageAddress", optional_fields)]
pub struct Address {
    context_id: String,
    /// A popup. Without it, the session's own tab.
    tab: Option<String>,
    /// `<iframe>` elements, outermost first.
    frames: Vec<Target>,
    timeout_ms: Option<NonZeroU32>,
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub enum PageCall {
    Step(Box<Step>),
    Url,
    Evaluate { expression: String },
    Cookies,
    Request(HttpRequest),
    Popup,
}

/// What a call gave. An expression can give `undefined` or `NaN`, which JSON alone cannot say.
#[derive(Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[ts(concrete(T = ()))]
pub enum PageOutput<T> {
    Undefined,
    Json {
        #[ts(type = "unknown")]
        value: T,
    },
    /// As JavaScript writes it: `NaN`, `-0`, `Infinity` or `12n`.
    Number {
        literal: String,
    },
}

/// Resolves with a screenshot's bytes, or with the JSON of a `PageOutput`.
#[napi(catch_unwind)]
pub async fn call_page(address: String, call: String) -> Result<Either<String, Buffer>> {
    let address: Address = parse("page", &address).map_err(thrown)?;
    // The text to type may be a password, and a parser's message would quote it.
    let call: PageCall = serde_json::from_str(&call).map_err(|_| {
        let message = "an argument is missing or has the wrong type; is a variable undefined?".into();
        thrown(Error { code: ErrorCode::InvalidRequest, message })
    })?;
    let page = Page::at(address.into()).map_err(thrown)?;
    perform(&page, call).await.map_err(thrown)
}

type Output = Either<String, Buffer>;

async fn perform(page: &Page, call: PageCall) -> std::result::Result<Output, Error> {
    match call {
        PageCall::Step(step) => page.perform_for_host(&step).await.map(step_output),
        PageCall::Url => page.url().await.map(json),
        PageCall::Evaluate { expression } => page.evaluate(&expression).await.map(script_value),
        PageCall::Cookies => page.cookies().await.map(json),
        PageCall::Request(request) => page.request(&request).await.map(json),
        PageCall::Popup => page.popup().await.map(json),
    }
}

fn step_output(output: readyproof_browser::Output) -> Output {
    match output {
        readyproof_browser::Output::Done => undefined(),
        readyproof_browser::Output::Text(text) => json(text),
        readyproof_browser::Output::Png(png) => Either::B(png.into()),
    }
}

fn undefined() -> Output {
    Either::A(to_json(&PageOutput::<()>::Undefined))
}

fn json(value: impl Serialize) -> Output {
    Either::A(to_json(&PageOutput::Json { value }))
}

fn script_value(value: ScriptValue) -> Output {
    match value {
        ScriptValue::Undefined => undefined(),
        ScriptValue::Json(value) => json(value),
        ScriptValue::NumberLiteral(literal) => Either::A(to_json(&PageOutput::<()>::Number { literal })),
    }
}

impl From<Address> for PageAddress {
    fn from(address: Address) -> Self {
        Self {
            redactor: None,
            origins_for_text: None,
            is_replay: false,
            context_id: address.context_id,
            tab: address.tab.map_or(TabChoice::Main, TabChoice::Id),
            frames: address.frames,
            timeout: address.timeout_ms.map(|count| Duration::from_millis(count.get().into())),
        }
    }
}
