//! The accessibility tree as text, with a reference on each element that can be acted on.

use std::{
    collections::HashMap,
    fmt::Write,
    sync::atomic::{AtomicU64, Ordering},
};

use chromiumoxide::cdp::{
    browser_protocol::{accessibility::GetFullAxTreeParams, dom},
    js_protocol::runtime,
};
use futures::{FutureExt, future::BoxFuture};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Page, Try, frames::Document};
use crate::error::Result;

const MAX_BYTES: usize = 60_000;
const MAX_INDENT: usize = 40;
const STATES: [&str; 6] = ["checked", "disabled", "expanded", "pressed", "required", "selected"];

/// The reference lives on the element, so one from an earlier page can never match another element.
/// A "show password" button changes a field's type, but not its `autocomplete`.
const MARK: &str = "function (unused) {
  const reference = (this[Symbol.for('readyproof.ref')] ??= unused);
  return { reference, isSecret: this.matches('input[type=password], input[autocomplete*=password i]') };
}";

static NEXT_REFERENCE: AtomicU64 = AtomicU64::new(1);

#[derive(Deserialize)]
struct Tree {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    node_id: String,
    ignored: bool,
    #[serde(default)]
    role: Text,
    #[serde(default)]
    name: Text,
    #[serde(default)]
    value: Text,
    #[serde(default)]
    properties: Vec<Property>,
    #[serde(default)]
    child_ids: Vec<String>,
    #[serde(rename = "backendDOMNodeId")]
    element: Option<dom::BackendNodeId>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Text,
}

/// Kept as JSON, which is also how it is shown: quoted, and on one line.
#[derive(Default, Deserialize)]
struct Text {
    value: Option<Box<RawValue>>,
}

impl Text {
    fn quoted(&self) -> Option<&str> {
        self.value.as_deref().map(RawValue::get).filter(|json| *json != "\"\"")
    }

    fn word(&self) -> &str {
        self.quoted().unwrap_or_default().trim_matches('"')
    }

    fn shown(&self) -> Option<String> {
        // Chromium escapes all that is not ASCII, which a reader should not have to undo.
        self.quoted()
            .map(|json| serde_json::from_str::<serde_json::Value>(json).map_or(json.into(), |value| value.to_string()))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mark {
    reference: u64,
    is_secret: bool,
}

impl Node {
    fn is_frame(&self) -> bool {
        self.role.word().starts_with("Iframe")
    }

    fn can_be_acted_on(&self) -> bool {
        let is_control = self.properties.iter().any(|property| ["focusable", "editable"].contains(&&*property.name));
        let is_text_or_page = ["StaticText", "RootWebArea", "option"].contains(&self.role.word());
        self.is_frame() || (is_control && !is_text_or_page) || self.value.quoted().is_some()
    }
}

impl Page {
    pub(super) async fn snapshot(&self) -> Result<String> {
        self.until(|| async {
            let document = self.ready_document("interactive").await?;
            let mut text = format!("url: {}\n", self.value::<String>(&document, "location.href").await?);
            self.describe(&document, "", 0, &mut text).await?;
            Ok(text)
        })
        .await
    }

    /// `frames` is the references of the enclosing frames, each followed by a slash.
    fn describe<'a>(
        &'a self,
        document: &'a Document,
        frames: &'a str,
        indent: usize,
        text: &'a mut String,
    ) -> BoxFuture<'a, Try<()>> {
        async move {
            let command = GetFullAxTreeParams { frame_id: Some(document.frame_id.clone().into()), depth: None };
            let Tree { nodes } = self.context.connection().call_as(Some(&document.session), command).await?;
            let by_id: HashMap<_, _> = nodes.iter().map(|node| (&node.node_id, node)).collect();
            let mut stack: Vec<_> = nodes.first().map(|root| (root, indent, "")).into_iter().collect();
            while let Some((node, depth, parent_name)) = stack.pop() {
                if text.len() > MAX_BYTES {
                    text.push_str("(cut short; read a part of the page by selector)\n");
                    break;
                }
                let (role, name) = (node.role.word(), node.name.word());
                let is_layout =
                    name.is_empty() && ["generic", "none", "LabelText"].contains(&role) && !node.can_be_acted_on();
                let is_repeat = role == "InlineTextBox"
                    || (role == "StaticText" && (name == parent_name || name.trim().is_empty()));
                let is_shown = !(node.ignored || is_layout || is_repeat);
                let mark = match &node.element {
                    Some(element) if is_shown && node.can_be_acted_on() => Some(self.mark(document, element).await?),
                    _ => None,
                };
                if is_shown {
                    writeln!(text, "{}- {}", "  ".repeat(depth.min(MAX_INDENT)), line(node, mark.as_ref(), frames))
                        .ok();
                }
                if let Some(Mark { reference, .. }) = mark.as_ref().filter(|_| node.is_frame()) {
                    // A frame that is still loading is shown as empty.
                    if let Ok(inner) = self.enter(document.clone(), &format!("ref={reference}")).await {
                        self.describe(&inner, &format!("{frames}{reference}/"), depth + 1, text).await?;
                    }
                } else if role != "textbox" && !mark.is_some_and(|mark| mark.is_secret) {
                    let (depth, name) = if is_shown { (depth + 1, name) } else { (depth, parent_name) };
                    stack.extend(node.child_ids.iter().rev().filter_map(|id| Some((*by_id.get(id)?, depth, name))));
                }
            }
            Ok(())
        }
        .boxed()
    }

    async fn mark(&self, document: &Document, element: &dom::BackendNodeId) -> Try<Mark> {
        #[derive(Deserialize)]
        struct Called {
            result: Returned,
        }
        #[derive(Deserialize)]
        struct Returned {
            value: Mark,
        }
        let (connection, session) = (self.context.connection(), Some(document.session.as_str()));
        let resolve = dom::ResolveNodeParams { backend_node_id: Some(*element), ..Default::default() };
        let unused = runtime::CallArgument::builder().value(NEXT_REFERENCE.fetch_add(1, Ordering::Relaxed)).build();
        let call = runtime::CallFunctionOnParams {
            object_id: connection.call(session, resolve).await?.object.object_id,
            arguments: Some(vec![unused]),
            return_by_value: Some(true),
            ..runtime::CallFunctionOnParams::new(MARK)
        };
        Ok(connection.call_as::<Called>(session, call).await?.result.value)
    }
}

fn line(node: &Node, mark: Option<&Mark>, frames: &str) -> String {
    let role = match node.role.word() {
        "StaticText" => "text",
        "RootWebArea" => "document",
        role => role,
    };
    let mut parts = vec![role.to_owned()];
    parts.extend(node.name.shown());
    let states = node.properties.iter().filter(|state| STATES.contains(&&*state.name) && state.value.word() != "false");
    parts.extend(states.map(|state| format!("[{}]", state.name)));
    if let Some(mark) = mark {
        parts.push(format!("[ref={frames}{}]", mark.reference));
        // Even Chromium's own bullets would give away a password's length.
        parts.extend(
            node.value.shown().map(|value| if mark.is_secret { "= (hidden)".into() } else { format!("= {value}") }),
        );
    }
    parts.join(" ")
}
