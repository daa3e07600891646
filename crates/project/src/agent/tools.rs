//! The agent's tools. Many clients list them only once, so they are the same for every project and attempt.

use std::{collections::BTreeMap, fmt::Write, num::NonZeroUsize};

use readyproof_needs::common_tools;
use readyproof_steps::Tool;
use readyproof_worker::{Offer, offered_tools};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};

pub const SERVER_INSTRUCTIONS: &str = "readyproof runs this project's test scenarios, and records them to be replayed \
    with no model. Call `inspect` to see them, and `verify` to make them ready. Call `begin` with a ready one, carry \
    out its steps with the other tools, and call `report`. Only a person may approve: if an approval is lacking, ask \
    them to run `readyproof approve`, and never run it yourself.";

pub(super) const INSPECT: &str = "inspect";
pub(super) const VERIFY: &str = "verify";
pub(super) const BEGIN: &str = "begin";
pub(super) const WAIT: &str = "wait";
pub(super) const ABANDON: &str = "abandon";
pub(super) const NEED_TOOL: &str = "need_tool";

// Agents read the doc comments of these types and their fields.

/// List the project's scenarios, each with its status and next step. It runs nothing.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Inspect {
    /// Only lines that have this text, such as part of an id, `blocked` or `no recording`.
    pub search: Option<String>,
    /// Which part of a long list, from 1.
    pub part: Option<NonZeroUsize>,
}

/// Make, observe and remove what approved scenarios need, so that they become ready. It performs no steps.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Verify {
    /// The scenarios' ids. Without it, all that are not ready.
    pub ids: Option<Vec<String>>,
}

/// Begin an attempt of a ready scenario, to record it. The reply has its steps. End it with `report` or `abandon`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Begin {
    /// The scenario's id, from `inspect`.
    pub id: String,
}

/// Call a tool that one of the scenario's needs has. The reply to `begin` lists them.
#[derive(Deserialize, JsonSchema)]
struct NeedTool {
    name: String,
    /// By their names.
    #[serde(default)]
    inputs: BTreeMap<String, String>,
    /// Its reply must have this.
    contains: Option<String>,
    /// The arguments that every tool of an attempt has.
    #[serde(flatten)]
    #[schemars(skip)]
    others: Map<String, Value>,
}

pub fn agent_tools() -> Vec<Tool> {
    let plain = |name, description| Tool::with_arguments(name, description, Map::new());
    let mut tools = vec![
        Tool::taking::<Inspect>(INSPECT),
        Tool::taking::<Verify>(VERIFY),
        Tool::taking::<Begin>(BEGIN),
        plain(WAIT, "Go on waiting for a `verify`, `begin`, `report` or `abandon`, or get its reply again."),
        plain(ABANDON, "Stop the open attempt or the verification, and clean up. Nothing is recorded."),
    ];
    let mut of_attempts = common_tools();
    of_attempts.push(Tool::taking::<NeedTool>(NEED_TOOL));
    tools.extend(offered_tools(of_attempts));
    tools
}

pub(super) fn arguments<'a, T: Deserialize<'a>>(given: &'a RawValue) -> Result<T, String> {
    serde_json::from_str(given.get()).map_err(|error| error.to_string())
}

/// The name and the arguments that the bridge knows a call of `need_tool` by.
pub(super) fn unwrap_need_tool(given: &RawValue) -> Result<(String, Box<RawValue>), String> {
    let NeedTool { name, inputs, contains, mut others } = arguments(given)?;
    if let Some(nested) = ["expectation", "step", "contains"].into_iter().find(|key| inputs.contains_key(*key)) {
        return Err(format!("`{nested}` goes beside `inputs`, not in it"));
    }
    others.extend(inputs.into_iter().map(|(key, text)| (key, text.into())));
    others.extend(contains.map(|text| ("contains".into(), text.into())));
    Ok((name, serde_json::value::to_raw_value(&others).expect("a map has only string keys")))
}

/// A worker's prompt, and how to reach the tools that a worker would find in its own list.
pub(super) fn briefing(offer: &Offer) -> String {
    let mut text = offer.prompt.clone();
    let common = offered_tools(common_tools());
    let mut named = offer.tools.iter().filter(|tool| common.iter().all(|each| each.name != tool.name)).peekable();
    if named.peek().is_some() {
        writeln!(text, "\n## Tools of the needs\nCall each through `{NEED_TOOL}`.").ok();
    }
    for Tool { name, description, input_schema } in named {
        writeln!(text, "- `{name}`: {description}").ok();
        let schema = input_schema.as_value();
        for input in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            let about = schema["properties"][input]["description"].as_str().unwrap_or_default();
            writeln!(text, "  - input `{input}`: {about}").ok();
        }
    }
    text
}
