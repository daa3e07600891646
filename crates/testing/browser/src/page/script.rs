//! Runs JavaScript in a document: the caller's expressions, and our queries about elements.

use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, RemoteObjectId};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{json, value::RawValue};

use super::{Page, Setback, Try, frames::Document};
use crate::{
    connection::CallError,
    error::{Error, Result},
};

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
    Unfit(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluated {
    /// Left as text, since a page's strings need not be valid Unicode.
    result: Box<RawValue>,
    exception_details: Option<Thrown>,
}

#[derive(Deserialize)]
struct Thrown {
    text: String,
    exception: Option<Exception>,
}

#[derive(Deserialize)]
struct Exception {
    description: Option<String>,
}

impl Page {
    /// Asks until the element is there and gives an answer, across navigations.
    pub(super) async fn query<T: DeserializeOwned>(&self, selector: &str, query: Query<'_>) -> Result<T> {
        self.until(|| async { self.ask(&self.document().await?, selector, query).await }).await
    }

    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        document: &Document,
        selector: &str,
        query: Query<'_>,
    ) -> Try<T> {
        match self.value(document, &elements_call("answer", json!([selector, query]))).await? {
            Answer::Done(value) => Ok(value),
            Answer::Waiting(need) => Err(Setback::NotYet(Some(format!("`{selector}` to {need}")))),
            Answer::Unfit(problem) => Err(Error::page(format!("`{selector}` {problem}")).into()),
        }
    }

    /// A document that has gone, or been replaced, went because of the input.
    pub(super) async fn confirm_landed(&self, document: &Document, selector: &str) -> Try<()> {
        match self.value(document, &elements_call("landed", json!([]))).await {
            Ok(false) => Err(Setback::NotYet(Some(format!("`{selector}` to stay put and take the input")))),
            Ok(true) | Err(Setback::NotYet(_)) => Ok(()),
            Err(failed) => Err(failed),
        }
    }

    pub(super) async fn element_handle(&self, document: &Document, selector: &str) -> Try<RemoteObjectId> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Handle {
            object_id: RemoteObjectId,
        }
        let object = self.run(document, &elements_call("find", json!([selector])), false).await??;
        serde_json::from_str::<Handle>(object.get()).map(|handle| handle.object_id).map_err(|_| Setback::NotYet(None))
    }

    /// Evaluates one of our own expressions, which is safe to repeat.
    pub(super) async fn value<T: DeserializeOwned>(&self, document: &Document, expression: &str) -> Try<T> {
        #[derive(Deserialize)]
        struct Object<T> {
            value: T,
        }
        let object = self.run(document, expression, true).await??;
        let object: Object<T> =
            serde_json::from_str(object.get()).map_err(|_| Error::page("the page gave an unreadable answer"))?;
        Ok(object.value)
    }

    /// The caller's expression may have effects, so it runs once.
    pub(super) async fn evaluate(&self, expression: &str) -> Result<String> {
        let document = self.until(|| self.ready_document("interactive")).await?;
        *self.awaited.lock() = "the expression to finish".into();
        let object = self.run(&document, expression, true).await??;
        // It would come back as `{}`, which a probe could take for a yes.
        if object.get().starts_with(r#"{"type":"function""#) {
            return Err(Error::invalid("the expression is a function; call it, as in `(() => …)()`"));
        }
        Ok(object.get().into())
    }

    /// The outer error is Chromium's, and the inner one the script's.
    pub(super) async fn run(
        &self,
        document: &Document,
        expression: &str,
        by_value: bool,
    ) -> std::result::Result<Result<Box<RawValue>>, CallError> {
        let command = EvaluateParams {
            unique_context_id: document.world.clone(),
            return_by_value: Some(by_value),
            await_promise: Some(true),
            ..EvaluateParams::new(expression)
        };
        let evaluated: Evaluated = self.context.connection().call_as(Some(&document.session), command).await?;
        Ok(match evaluated.exception_details {
            None => Ok(evaluated.result),
            Some(Thrown { text, exception }) => {
                let description = exception.and_then(|exception| exception.description).unwrap_or(text);
                Err(Error::page(format!("the script threw: {description}")))
            }
        })
    }
}

fn elements_call(function: &str, arguments: serde_json::Value) -> String {
    script_call(&[ELEMENTS_SCRIPT], function, arguments)
}

/// Calls a function of our scripts. Arguments travel as JSON, so a selector or a text never becomes code.
pub(super) fn script_call(scripts: &[&str], function: &str, arguments: serde_json::Value) -> String {
    format!("(() => {{ {}\nreturn {function}(...{arguments}); }})()", scripts.join("\n"))
}
