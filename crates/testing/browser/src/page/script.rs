//! Runs JavaScript in a document: an expression, or a function of our own scripts.

use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, RemoteObjectId};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::{
    call::{Call, Try, TryError},
    document::Document,
    status::Status,
};
use crate::{
    connection::CallError,
    error::{Error, Result},
};

/// Put into a document once, by the first call that needs them.
const SCRIPTS: &str = concat!(
    "window[Symbol.for('readyproof')] ?? Object.defineProperty(window, Symbol.for('readyproof'), { value: (() => {\n",
    include_str!("scripts/tree.js"),
    include_str!("scripts/shown.js"),
    include_str!("scripts/text.js"),
    include_str!("scripts/roles.js"),
    include_str!("scripts/references.js"),
    include_str!("scripts/targets.js"),
    include_str!("scripts/lasting.js"),
    include_str!("scripts/snapshot.js"),
    include_str!("scripts/guard.js"),
    include_str!("scripts/pointer.js"),
    include_str!("scripts/fields.js"),
    include_str!("scripts/debounce.js"),
    include_str!("scripts/look.js"),
    include_str!("scripts/main.js"),
    "return entry; })() });\n",
);
const ENTRY: &str = "window[Symbol.for('readyproof')]";

#[derive(Deserialize)]
struct Reply<T> {
    answer: Answer<T>,
    status: Option<Status>,
}

/// What a function of our scripts gives.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Answer<T> {
    Done(T),
    /// What the element has yet to do, such as "be visible".
    Waiting(String),
    /// Why waiting would not help, such as "is not a frame".
    Unfit(String),
    Ambiguous {
        count: usize,
        matches: Vec<String>,
    },
    /// The target is not in this document, but may be in one of these.
    InFrames(Vec<FrameToSearch>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct FrameToSearch {
    pub held: usize,
    /// The first of the target's parts that is left to look for.
    pub first_part: usize,
}

impl<T> Answer<T> {
    /// For a function that has no target.
    pub fn about_page(self) -> Try<T> {
        match self {
            Self::Done(value) => Ok(value),
            Self::Waiting(need) => Err(TryError::WaitingFor(format!("the page to {need}"))),
            _ => Err(TryError::Interrupted),
        }
    }
}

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

    /// Calls one of the `FUNCTIONS` of `main.js` that is about no target.
    pub async fn call_script<T: DeserializeOwned>(
        &self,
        document: &Document,
        function: &str,
        parameters: impl Serialize,
    ) -> Try<T> {
        self.answer_of(document, function, parameters).await?.about_page()
    }

    /// Parameters travel as JSON, so a target or a text never becomes code.
    pub async fn answer_of<T: DeserializeOwned>(
        &self,
        document: &Document,
        function: &str,
        parameters: impl Serialize,
    ) -> Try<Answer<T>> {
        let parameters = serde_json::to_string(&parameters).expect("parameters have only string keys");
        let wants_status = document.embedding.is_none() && self.status_watch.lock().wants_status_after(function);
        let patience = serde_json::json!(wants_status.then_some(self.appearing_time().as_millis()));
        let frame_id = &document.frame_id;
        let arrivals = self.arrivals_of(frame_id);
        let is_exact = self.address.is_replay;
        let mut has_scripts =
            self.context.read_tabs(|tabs| tabs.frame(frame_id).is_some_and(|frame| frame.has_scripts));
        loop {
            let (scripts, lent) = if has_scripts { ("", "null") } else { (SCRIPTS, "getEventListeners") };
            let expression =
                format!("{scripts}{ENTRY}?.call('{function}', {parameters}, {lent}, {patience}, {is_exact}) ?? null");
            let command =
                EvaluateParams { include_command_line_api: Some(!has_scripts), ..evaluation(document, &expression) };
            let completion: Completion = self.context.connection.call_as(Some(&document.session), command).await?;
            match completion.value()? {
                Some(Reply { answer, status }) => {
                    if let Some(status) = status {
                        self.status_watch.lock().note(status, frame_id, arrivals);
                    }
                    if !has_scripts {
                        self.context.update_tabs(|tabs| tabs.set_has_scripts(frame_id, true));
                    }
                    return Ok(answer);
                }
                // It is a newer document than we knew of.
                None if has_scripts => has_scripts = false,
                None => return Err(TryError::Interrupted),
            }
        }
    }

    /// Chromium's handle on an element that our script holds. The caller releases it.
    pub async fn handle_of(&self, document: &Document, held: usize) -> Try<RemoteObjectId> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Object {
            object_id: Option<RemoteObjectId>,
        }
        let expression = format!("{ENTRY}?.heldElement({held})");
        let command = EvaluateParams { return_by_value: Some(false), ..evaluation(document, &expression) };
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
