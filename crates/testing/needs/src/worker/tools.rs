//! The tools that a worker is offered.

use readyproof_steps::Tool;
use readyproof_worker::{CommandCheck, HttpCheck};
use serde_json::{Map, Value, json};

use super::Handed;
use crate::declare::{Need, Totp};

pub(super) const BRIEF: &str = "brief";
const ON_SAVING: &str = "Names for values that a later call needs, each with a JSON pointer or a pattern with one group. \
    Write one as `${saved.NAME}`.";

impl Handed {
    pub(super) fn offered_tools(&self) -> Vec<Tool> {
        let about = "The base URL, and this scenario's roles, values, secrets and tools.";
        let mut tools = vec![Tool::with_arguments(BRIEF, about, Map::new())];
        let roles = self.those_with(Need::is_role);
        if !roles.is_empty() || self.scope().packet.as_ref().is_some_and(|packet| packet.session.is_some()) {
            tools.extend(Tool::for_steps().into_iter().map(|tool| with_by(tool, &roles, "Whose browser")));
        }
        let with_api = self.those_with(|need| need.api.is_some());
        if !with_api.is_empty() {
            tools.push(with_by(Tool::taking::<HttpCheck>("http"), &with_api, "Whose API and credentials"));
        }
        let with_programs = self.those_with(|need| need.cli.is_some());
        if !with_programs.is_empty() {
            let mut command = with_by(Tool::taking::<CommandCheck>("command"), &with_programs, "Whose programs");
            command.arguments().retain(|name, _| !["env", "once"].contains(&name.as_str()));
            tools.push(command);
        }
        if self
            .listed()
            .any(|(name, _)| self.scope().values_of(name).into_values().flatten().any(|value| value.is_secret))
        {
            tools.push(Tool::taking::<Totp>("totp"));
        }
        for (name, tool) in self.listed().flat_map(|(_, need)| need.named_tools()) {
            let input =
                |(key, about): (&String, &String)| (key.clone(), json!({ "type": "string", "description": about }));
            let mut tool = Tool::with_arguments(name, &tool.description, tool.inputs.iter().map(input).collect());
            tool.arguments()
                .insert("contains".into(), json!({ "type": "string", "description": "Its reply must have this." }));
            tools.push(tool);
        }
        for tool in tools.iter_mut().filter(|tool| ["read_text", "http", "command"].contains(&tool.name.as_str())) {
            tool.arguments().insert(
                "save".into(),
                json!({ "type": "object", "additionalProperties": { "type": "string" }, "description": ON_SAVING }),
            );
        }
        tools
    }
}

fn with_by(mut tool: Tool, names: &[&str], whose: &str) -> Tool {
    if let Some(first) = names.first() {
        let by: Value =
            json!({ "type": "string", "enum": names, "description": format!("{whose}. Without it, `{first}`.") });
        tool.arguments().insert("by".into(), by);
    }
    tool
}
