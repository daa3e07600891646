//! Asks `elements.js` about an element of a document, once.

use chromiumoxide::cdp::js_protocol::runtime::RemoteObjectId;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;

use super::{
    call::{Call, Try, TryError},
    document::Document,
    script::script_call,
};
use crate::error::Error;

pub(super) const ELEMENTS_SCRIPT: &str = include_str!("elements.js");

/// The queries of `elements.js`.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "name", rename_all = "camelCase")]
pub(super) enum Query<'a> {
    Text,
    HasText { text: &'a str },
    IsFrame,
    IsChecked,
    Focus,
    PrepareFill { text: &'a str },
    Select { option: &'a str },
    ClickPoint,
    PointInParent { point: Point },
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Answer<T> {
    Done(T),
    /// What the element has yet to do, such as "be visible".
    Waiting(String),
    /// Why waiting would not help, such as "is not a frame".
    Unfit(String),
}

impl Call<'_> {
    pub async fn ask<T: DeserializeOwned>(&self, document: &Document, selector: &str, query: Query<'_>) -> Try<T> {
        match self.value_of(document, &elements_call("answer", json!([selector, query]))).await? {
            Answer::Done(value) => Ok(value),
            Answer::Waiting(need) => Err(TryError::WaitingFor(format!("`{selector}` to {need}"))),
            Answer::Unfit(problem) => Err(Error::page_failed(format!("`{selector}` {problem}")).into()),
        }
    }

    /// Checks that the input which was just sent reached its element.
    pub async fn confirm_landed(&self, document: &Document, selector: &str) -> Try<()> {
        match self.value_of(document, &elements_call("landed", json!([]))).await {
            Ok(true) => Ok(()),
            Ok(false) => Err(TryError::WaitingFor(format!("`{selector}` to stay put and take the input"))),
            // The input closed or replaced the document, so it did land.
            Err(TryError::Interrupted) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub async fn element_handle(&self, document: &Document, selector: &str) -> Try<RemoteObjectId> {
        self.handle_of(document, &elements_call("findUsable", json!([selector]))).await
    }
}

fn elements_call(function: &str, arguments: serde_json::Value) -> String {
    script_call(&[ELEMENTS_SCRIPT], function, arguments)
}
