//! A worker's way to its own attempt's browser context: a private socket and a fixed set of verbs.
//!
//! A request names no context, so a credential cannot be turned on another attempt. No verb runs
//! a script or calls the host.

use std::{path::Path, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use readyproof_browser::{Output, call_page};
use readyproof_exec::Access;
use readyproof_runner::new_id;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use subtle::ConstantTimeEq;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{UnixListener, UnixStream},
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;

use crate::{outcome::Claim, packet::Packet};

const MAX_REQUEST_BYTES: u64 = 1 << 20;
const MAX_TEXT_CHARACTERS: usize = 100_000;

/// The call stays text until the token has been checked. A `Value` could not hold a summary with half a character.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request<'a> {
    #[serde(default)]
    token: String,
    #[serde(borrow)]
    verb: &'a RawValue,
    #[serde(borrow)]
    arguments: &'a RawValue,
}

/// `target` is a CSS selector, or `ref=5/31` from a snapshot: the frames, then the element.
#[derive(Deserialize)]
#[serde(tag = "verb", content = "arguments", rename_all = "snake_case", deny_unknown_fields)]
enum Verb {
    Navigate { url: String },
    Snapshot {},
    Click { target: String },
    Fill { target: String, text: String },
    Press { target: String, key: String },
    ReadText { target: Option<String> },
    Screenshot {},
    Report(Claim),
}

/// Dropping it closes the socket and every connection.
pub struct Bridge {
    pub token: String,
    desk: Arc<Desk>,
    _listener: AbortOnDropHandle<()>,
}

/// Answers the verbs of one attempt.
struct Desk {
    context_id: Option<String>,
    expectations: Vec<String>,
    claim: Mutex<Option<Claim>>,
    has_read_page: Mutex<bool>,
}

impl Bridge {
    /// Puts the socket in `folder`, and its address and credential in `access`.
    pub fn open(folder: &Path, packet: &Packet, access: &mut Access) -> Result<Self, String> {
        let (path, token) = (folder.join("bridge"), new_id());
        let listener =
            UnixListener::bind(&path).map_err(|error| format!("cannot open the worker's bridge: {error}"))?;
        access.set("READYPROOF_BRIDGE", &path.to_string_lossy());
        access.set("READYPROOF_BRIDGE_TOKEN", &token);
        let desk = Arc::new(Desk {
            context_id: packet.context_id().map(String::from),
            expectations: packet.expectations.clone(),
            claim: Mutex::default(),
            has_read_page: Mutex::default(),
        });
        let (serving, expected_token) = (Arc::clone(&desk), token.clone());
        let accept = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                connections.spawn(serve(stream, expected_token.clone(), Arc::clone(&serving)));
            }
        });
        Ok(Self { token, desk, _listener: AbortOnDropHandle::new(accept) })
    }

    /// What the worker reported, and whether it read a page.
    pub fn close(self) -> (Option<Claim>, bool) {
        (self.desk.claim.lock().take(), *self.desk.has_read_page.lock())
    }
}

/// One line of JSON each way.
async fn serve(mut stream: UnixStream, token: String, desk: Arc<Desk>) -> std::io::Result<()> {
    let mut line = Vec::new();
    BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).read_until(b'\n', &mut line).await?;
    let answer = async {
        let request: Request =
            serde_json::from_slice(&line).map_err(|_| "a request is one line of JSON, of at most 1 MiB")?;
        if !bool::from(request.token.as_bytes().ct_eq(token.as_bytes())) {
            return Err("this credential does not open this bridge".into());
        }
        let call = format!(r#"{{"verb":{},"arguments":{}}}"#, request.verb, request.arguments);
        desk.answer(serde_json::from_str(&call).map_err(|error| error.to_string())?).await
    };
    let answer = answer.await.unwrap_or_else(|error: String| json!({ "error": error }));
    stream.write_all(format!("{answer}\n").as_bytes()).await
}

impl Desk {
    /// The answer has `text` or `png`.
    async fn answer(&self, verb: Verb) -> Result<Value, String> {
        let (frames, call) = match verb {
            Verb::Report(claim) => {
                return self.accept(claim).map(|()| json!({ "text": "Recorded. You can stop now." }));
            }
            Verb::Snapshot {} => return self.read(&[], json!({ "snapshot": {} })).await,
            Verb::Screenshot {} => return self.read(&[], json!({ "screenshot": {} })).await,
            Verb::ReadText { target } => {
                let (frames, selector) = locate(target.as_deref().unwrap_or("body"));
                return self.read(&frames, json!({ "text": { "selector": selector } })).await;
            }
            Verb::Navigate { url } => (Vec::new(), json!({ "goto": { "url": url } })),
            Verb::Click { target } => aimed("click", &target, json!({})),
            Verb::Fill { target, text } => aimed("fill", &target, json!({ "text": text })),
            Verb::Press { target, key } => aimed("press", &target, json!({ "key": key })),
        };
        self.page(&frames, call).await?;
        Ok(json!({ "text": "Done." }))
    }

    async fn read(&self, frames: &[String], call: Value) -> Result<Value, String> {
        let answer = self.page(frames, call).await?;
        // A tab that has been nowhere shows nothing of the application.
        if self.page(&[], json!({ "url": {} })).await?["text"].as_str().is_some_and(|url| url.starts_with("http")) {
            *self.has_read_page.lock() = true;
        }
        Ok(answer)
    }

    async fn page(&self, frames: &[String], call: Value) -> Result<Value, String> {
        let context_id = self.context_id.as_deref().ok_or("this attempt has no browser")?;
        let address = json!({ "contextId": context_id, "frames": frames, "followsPopups": true });
        Ok(match call_page(&address.to_string(), &call.to_string()).await.map_err(|error| error.message)? {
            Output::Bytes(png) => json!({ "png": BASE64_STANDARD.encode(png) }),
            Output::Value(object) => {
                let object: Value = serde_json::from_str(&object).map_err(|error| error.to_string())?;
                let text = object["value"].as_str().unwrap_or_default();
                let cut = text
                    .char_indices()
                    .nth(MAX_TEXT_CHARACTERS)
                    .map(|(end, _)| format!("{}\n(cut short)", &text[..end]));
                json!({ "text": cut.as_deref().unwrap_or(text) })
            }
        })
    }

    /// A report that would not count is refused now, while the worker can still mend it.
    fn accept(&self, claim: Claim) -> Result<(), String> {
        claim.judge(&self.expectations)?;
        if !claim.blocked && self.context_id.is_some() && !*self.has_read_page.lock() {
            return Err("read the page before you report on it".into());
        }
        let mut recorded = self.claim.lock();
        if recorded.is_some() {
            return Err("this attempt has already been reported, and that report stands".into());
        }
        *recorded = Some(claim);
        Ok(())
    }
}

fn aimed(verb: &str, target: &str, mut arguments: Value) -> (Vec<String>, Value) {
    let (frames, selector) = locate(target);
    arguments["selector"] = selector.into();
    (frames, json!({ verb: arguments }))
}

fn locate(target: &str) -> (Vec<String>, String) {
    let Some(references) = target.strip_prefix("ref=") else { return (Vec::new(), target.into()) };
    let mut selectors: Vec<_> = references.split('/').map(|reference| format!("ref={reference}")).collect();
    let element = selectors.pop().unwrap_or_default();
    (selectors, element)
}
