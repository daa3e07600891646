//! The tools that a worker is offered.

use readyproof_steps::Tool;
use readyproof_worker::{CommandCheck, HttpCheck};
use serde_json::{Map, json};

use super::Handed;
use crate::declare::{Need, Totp};

pub(super) const BRIEF: &str = "brief";
pub(super) const ON_FOLDER: &str =
    "Every command starts in one working folder, which is empty at first and keeps its files until the attempt ends.";
const ON_SAVING: &str = "Names for values that a later call needs, each with a JSON pointer or a pattern with one group. \
    Write one as `${saved.NAME}`.";

impl Handed {
    pub(super) fn offered_tools(&self) -> Vec<Tool> {
        let mut tools = vec![brief()];
        let roles = self.those_with(Need::is_role);
        if !roles.is_empty() || self.scope().packet.as_ref().is_some_and(|packet| packet.session.is_some()) {
            tools.extend(page_tools(By::OneOf(&roles)));
        }
        let with_api = self.those_with(|need| need.api.is_some());
        if !with_api.is_empty() {
            tools.push(http(By::OneOf(&with_api)));
        }
        let with_programs = self.those_with(|need| need.cli.is_some());
        if !with_programs.is_empty() {
            tools.push(command(By::OneOf(&with_programs)));
        }
        if self
            .listed()
            .any(|(name, _)| self.scope().values_of(name).into_values().flatten().any(|value| value.is_secret))
        {
            tools.push(totp());
        }
        for (name, tool) in self.listed().flat_map(|(_, need)| need.named_tools()) {
            let input =
                |(key, about): (&String, &String)| (key.clone(), json!({ "type": "string", "description": about }));
            let mut tool = Tool::with_arguments(name, &tool.description, tool.inputs.iter().map(input).collect());
            tool.arguments()
                .insert("contains".into(), json!({ "type": "string", "description": "Its reply must have this." }));
            tools.push(tool);
        }
        with_saving(tools)
    }
}

/// All that any scenario can have, but for the tools that its needs name.
pub fn common_tools() -> Vec<Tool> {
    let mut tools = vec![brief()];
    tools.extend(page_tools(By::Any));
    tools.extend([http(By::Any), command(By::Any), totp()]);
    with_saving(tools)
}

/// The needs that a tool's `by` may name.
#[derive(Clone, Copy)]
enum By<'a> {
    OneOf(&'a [&'a str]),
    Any,
}

fn brief() -> Tool {
    Tool::with_arguments(BRIEF, "The base URL, and this scenario's roles, values, secrets and tools.", Map::new())
}

fn page_tools(by: By) -> Vec<Tool> {
    Tool::for_steps().into_iter().map(|tool| with_by(tool, by, "Whose browser")).collect()
}

fn http(by: By) -> Tool {
    with_by(Tool::taking::<HttpCheck>("http"), by, "Whose API and credentials")
}

fn command(by: By) -> Tool {
    let mut command = with_by(Tool::taking::<CommandCheck>("command"), by, "Whose programs");
    command.description = format!("{} {ON_FOLDER}", command.description);
    command.arguments().retain(|name, _| !["env", "once"].contains(&name.as_str()));
    command
}

fn totp() -> Tool {
    Tool::taking::<Totp>("totp")
}

fn with_by(mut tool: Tool, by: By, whose: &str) -> Tool {
    let schema = match by {
        By::OneOf([]) => return tool,
        By::OneOf(names @ [first, ..]) => {
            json!({ "type": "string", "enum": names, "description": format!("{whose}. Without it, `{first}`.") })
        }
        By::Any => json!({ "type": "string", "description": format!("{whose}. Without it, the first in the brief.") }),
    };
    tool.arguments().insert("by".into(), schema);
    tool
}

fn with_saving(mut tools: Vec<Tool>) -> Vec<Tool> {
    for tool in tools.iter_mut().filter(|tool| ["read_text", "http", "command"].contains(&tool.name.as_str())) {
        tool.arguments().insert(
            "save".into(),
            json!({ "type": "object", "additionalProperties": { "type": "string" }, "description": ON_SAVING }),
        );
    }
    tools
}
