//! Runs JavaScript in a document.

use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, RemoteObjectId};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::{
    call::{Call, Try, TryError},
    document::Document,
};
use crate::{
    connection::CallError,
    error::{Error, Result},
};

/// How a script ended.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Completion {
    /// A DevTools `RemoteObject`. It is left as text, since a page's strings need not be valid Unicode.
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

impl Completion {
    /// Reads the `RemoteObject` that the script gave. Errs if it threw.
    pub fn object<T: DeserializeOwned>(self) -> Result<T> {
        if let Some(Thrown { text, exception }) = self.exception_details {
            let description = exception.and_then(|exception| exception.description).unwrap_or(text);
            return Err(Error::page_failed(format!("the script threw: {description}")));
        }
        serde_json::from_str(self.result.get()).map_err(|_| Error::page_failed("the page gave an unreadable answer"))
    }

    /// Reads the value that the script gave. Errs if it threw.
    pub fn value<T: DeserializeOwned>(self) -> Result<T> {
        #[derive(Deserialize)]
        struct Object<T> {
            value: T,
        }
        Ok(self.object::<Object<T>>()?.value)
    }
}

impl Call<'_> {
    /// The value of one of our own expressions, which is safe to repeat.
    pub async fn value_of<T: DeserializeOwned>(&self, document: &Document, expression: &str) -> Try<T> {
        Ok(self.run_script(document, expression).await?.value()?)
    }

    /// Chromium's handle on the object that an expression gives. The caller releases it.
    pub async fn handle_of(&self, document: &Document, expression: &str) -> Try<RemoteObjectId> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Object {
            object_id: Option<RemoteObjectId>,
        }
        let command = EvaluateParams { return_by_value: Some(false), ..evaluation(document, expression) };
        let completion: Completion = self.context.connection.call_as(Some(&document.session), command).await?;
        completion.object::<Object>()?.object_id.ok_or(TryError::Interrupted)
    }

    /// Runs an expression once, and waits for any promise that it gives.
    pub async fn run_script(
        &self,
        document: &Document,
        expression: &str,
    ) -> std::result::Result<Completion, CallError> {
        self.context.connection.call_as(Some(&document.session), evaluation(document, expression)).await
    }
}

fn evaluation(document: &Document, expression: &str) -> EvaluateParams {
    EvaluateParams {
        unique_context_id: document.script_context.clone(),
        return_by_value: Some(true),
        await_promise: Some(true),
        ..EvaluateParams::new(expression)
    }
}

/// An expression that calls a function of our scripts. Arguments travel as JSON, so a selector or a
/// text never becomes code.
pub(super) fn script_call(scripts: &[&str], function: &str, arguments: serde_json::Value) -> String {
    format!("(() => {{ {}\nreturn {function}(...{arguments}); }})()", scripts.join("\n"))
}
