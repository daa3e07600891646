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

use super::{
    call::{Call, Try},
    document::Document,
};
use crate::error::Result;

const MAX_BYTES: usize = 60_000;
const MAX_INDENT: usize = 40;
const STATES: [&str; 6] = ["checked", "disabled", "expanded", "pressed", "required", "selected"];

/// Gives an element a reference, unless it has one. The reference is kept on the element, so one from
/// an earlier page can never match another element.
/// A "show password" button changes a field's type, but not its `autocomplete`.
const MARK: &str = "function (newReference) {
  const reference = (this[Symbol.for('readyproof.ref')] ??= newReference);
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
    /// `None` if it is absent or empty.
    fn json(&self) -> Option<&str> {
        self.value.as_deref().map(RawValue::get).filter(|json| *json != "\"\"")
    }

    /// For comparing. Escapes stay as they are.
    fn unquoted(&self) -> &str {
        self.json().unwrap_or_default().trim_matches('"')
    }

    fn for_display(&self) -> Option<String> {
        let json = self.json()?;
        // Chromium escapes all that is not ASCII, which a reader should not have to undo.
        match serde_json::from_str::<serde_json::Value>(json) {
            Ok(value) => Some(value.to_string()),
            Err(_) => Some(json.into()),
        }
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
        self.role.unquoted().starts_with("Iframe")
    }

    fn can_be_acted_on(&self) -> bool {
        let is_control =
            self.properties.iter().any(|property| matches!(property.name.as_str(), "focusable" | "editable"));
        let is_text_or_page = ["StaticText", "RootWebArea", "option"].contains(&self.role.unquoted());
        self.is_frame() || (is_control && !is_text_or_page) || self.value.json().is_some()
    }

    /// Nodes that only lay the page out, or repeat their parent's name, get no line.
    fn gets_line(&self, parent_name: &str) -> bool {
        let role = self.role.unquoted();
        let name = self.name.unquoted();
        let is_layout = name.is_empty() && ["generic", "none", "LabelText"].contains(&role) && !self.can_be_acted_on();
        let is_repeat =
            role == "InlineTextBox" || (role == "StaticText" && (name == parent_name || name.trim().is_empty()));
        !self.ignored && !is_layout && !is_repeat
    }
}

/// A node that has yet to be written.
struct Pending<'n> {
    node: &'n Node,
    depth: usize,
    /// Of the nearest ancestor that got a line.
    parent_name: &'n str,
}

impl Call<'_> {
    pub async fn snapshot(&self) -> Result<String> {
        self.retry(|| async {
            let document = self.parsed_document().await?;
            let url: String = self.value_of(&document, "location.href").await?;
            let mut text = format!("url: {url}\n");
            self.describe(&document, "", 0, &mut text).await?;
            Ok(text)
        })
        .await
    }

    /// Adds a document's lines to `text`. `frames` is the references of the enclosing frames, each
    /// followed by a slash. The future is boxed because a frame makes it recursive.
    fn describe<'a>(
        &'a self,
        document: &'a Document,
        frames: &'a str,
        root_depth: usize,
        text: &'a mut String,
    ) -> BoxFuture<'a, Try<()>> {
        async move {
            let command = GetFullAxTreeParams { frame_id: Some(document.frame_id.clone().into()), depth: None };
            let Tree { nodes } = self.context.connection.call_as(Some(&document.session), command).await?;
            let Some(root) = nodes.first() else { return Ok(()) };
            let by_id: HashMap<_, _> = nodes.iter().map(|node| (&node.node_id, node)).collect();
            let mut stack = vec![Pending { node: root, depth: root_depth, parent_name: "" }];
            while let Some(Pending { node, mut depth, mut parent_name }) = stack.pop() {
                if text.len() > MAX_BYTES {
                    text.push_str("(cut short; read a part of the page by selector)\n");
                    break;
                }
                let mut mark = None;
                if node.gets_line(parent_name) {
                    if let Some(element) = &node.element
                        && node.can_be_acted_on()
                    {
                        mark = Some(self.mark(document, element).await?);
                    }
                    let indent = "  ".repeat(depth.min(MAX_INDENT));
                    writeln!(text, "{indent}- {}", line(node, mark.as_ref(), frames)).ok();
                    depth += 1;
                    parent_name = node.name.unquoted();
                }
                if let Some(Mark { reference, .. }) = &mark
                    && node.is_frame()
                {
                    // A frame that is still loading is shown as empty.
                    if let Ok(inner) = self.enter_frame(document.clone(), &format!("ref={reference}")).await {
                        self.describe(&inner, &format!("{frames}{reference}/"), depth, text).await?;
                    }
                    continue;
                }
                // The children of a field hold its value again.
                if node.role.unquoted() == "textbox" || mark.is_some_and(|mark| mark.is_secret) {
                    continue;
                }
                for child in node.child_ids.iter().rev().filter_map(|id| by_id.get(id)) {
                    stack.push(Pending { node: child, depth, parent_name });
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
        let connection = &self.context.connection;
        let session = Some(document.session.as_str());
        let resolve = dom::ResolveNodeParams { backend_node_id: Some(*element), ..Default::default() };
        let new_reference = NEXT_REFERENCE.fetch_add(1, Ordering::Relaxed);
        let call = runtime::CallFunctionOnParams {
            object_id: connection.call(session, resolve).await?.object.object_id,
            arguments: Some(vec![runtime::CallArgument::builder().value(new_reference).build()]),
            return_by_value: Some(true),
            ..runtime::CallFunctionOnParams::new(MARK)
        };
        Ok(connection.call_as::<Called>(session, call).await?.result.value)
    }
}

/// Such as `textbox "Name" [required] [ref=12] = "Ada"`.
fn line(node: &Node, mark: Option<&Mark>, frames: &str) -> String {
    let role = match node.role.unquoted() {
        "StaticText" => "text",
        "RootWebArea" => "document",
        role => role,
    };
    let mut parts = vec![role.to_owned()];
    parts.extend(node.name.for_display());
    for property in &node.properties {
        if STATES.contains(&property.name.as_str()) && property.value.unquoted() != "false" {
            parts.push(format!("[{}]", property.name));
        }
    }
    if let Some(mark) = mark {
        parts.push(format!("[ref={frames}{}]", mark.reference));
        match node.value.for_display() {
            // Even Chromium's own bullets would give away a password's length.
            Some(_) if mark.is_secret => parts.push("= (hidden)".into()),
            Some(value) => parts.push(format!("= {value}")),
            None => {}
        }
    }
    parts.join(" ")
}
