//! Describes a type as an MCP tool, so that what an agent is told cannot drift from what is accepted.

use schemars::{JsonSchema, Schema, generate::SchemaSettings, json_schema, transform::RecursiveTransform};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::step::Step;

const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub input_schema: Schema,
}

impl Tool {
    /// A tool for each kind of step, in the order of the vocabulary.
    pub fn for_steps() -> Vec<Self> {
        let schema = schema_of::<Step>();
        let variants = schema.get("oneOf").and_then(Value::as_array).expect("an enum's schema lists its variants");
        let mut tools = Vec::new();
        for variant in variants {
            let name = variant["required"][0].as_str().expect("a step is a map with one key");
            let arguments = Schema::try_from(variant["properties"][name].clone()).expect("its value has a schema");
            tools.push(Self::new(name, &variant["description"], arguments));
        }
        tools
    }

    /// A tool that takes the fields of `T`, and is described by the doc comment of `T`.
    pub fn taking<T: JsonSchema>(name: &str) -> Self {
        let mut arguments = schema_of::<T>();
        let description = arguments.remove("description").unwrap_or_default();
        Self::new(name, &description, arguments)
    }

    /// Every one of the arguments is required. Each is given as its schema.
    pub fn with_arguments(name: &str, description: &str, arguments: Map<String, Value>) -> Self {
        let required: Vec<_> = arguments.keys().collect();
        let schema = json_schema!({ "type": "object", "required": required, "properties": arguments });
        Self::new(name, &description.into(), schema)
    }

    /// The schema of each, by its name.
    pub fn arguments(&mut self) -> &mut Map<String, Value> {
        let properties = self.input_schema.get_mut("properties").and_then(Value::as_object_mut);
        properties.expect("`new` gave it properties")
    }

    fn new(name: &str, description: &Value, mut input_schema: Schema) -> Self {
        input_schema.insert("$schema".into(), DIALECT.into());
        // If a misspelt condition were dropped, the others would hold without it.
        if ["expect", "http", "command"].contains(&name) {
            input_schema.insert("additionalProperties".into(), false.into());
        }
        // Some model providers refuse an object's schema that has no `properties`.
        input_schema.ensure_object().entry("properties").or_insert(Value::Object(Default::default()));
        let description = description.as_str().expect("every tool has a doc comment");
        Self { name: name.into(), description: description.into(), input_schema }
    }
}

fn schema_of<T: JsonSchema>() -> Schema {
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
    settings.inline_subschemas = true;
    settings.into_generator().into_root_schema_for::<T>()
}

/// Keeps to the plain part of JSON Schema, which every agent understands.
fn simplify(schema: &mut Schema) {
    // Models add arguments of their own. `readyproof mcp` drops those, so the schema does not forbid them.
    if schema.get("additionalProperties") == Some(&Value::Bool(false)) {
        schema.remove("additionalProperties");
    }
    for rust_detail in ["title", "format", "default"] {
        schema.remove(rust_detail);
    }
    // An optional argument is left out, and is never null.
    if let Some(types) = schema.get_mut("type")
        && types[1] == "null"
    {
        *types = types[0].take();
    }
    for keyword in ["enum", "anyOf"] {
        if let Some(choices) = schema.get_mut(keyword).and_then(Value::as_array_mut) {
            choices.retain(|choice| !choice.is_null() && choice["type"] != "null");
        }
    }
    if let Some([Value::Object(only)]) = schema.get("anyOf").and_then(Value::as_array).map(Vec::as_slice) {
        let only = only.clone();
        schema.remove("anyOf");
        schema.ensure_object().extend(only);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tool(name: &str) -> Value {
        json!(Tool::for_steps().iter().find(|tool| tool.name == name).expect(name))
    }

    #[test]
    fn a_tool_has_its_steps_name_description_and_arguments() {
        let fill = tool("fill");
        assert!(fill["description"].as_str().unwrap().starts_with("Replace the text"));
        assert_eq!(fill["inputSchema"]["required"], json!(["target", "text"]));
        assert_eq!(fill["inputSchema"]["properties"]["target"]["type"], "string");
        assert_eq!(tool("back")["inputSchema"], json!({ "$schema": DIALECT, "type": "object", "properties": {} }));
    }

    #[test]
    fn no_argument_is_offered_as_null() {
        assert!(!json!(Tool::for_steps()).to_string().contains("null"));
    }
}
