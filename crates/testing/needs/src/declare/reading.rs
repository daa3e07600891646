//! Reads steps as people write them. It streams, so that errors keep their lines and `007` stays a text.

use std::{borrow::Cow, collections::BTreeMap, fmt, iter::once};

use readyproof_steps::{Step, Tool, first_argument};
use readyproof_worker::{CommandCheck, HttpCheck};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeSeed, Error, IgnoredAny, IntoDeserializer, MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, MapDeserializer, SeqAccessDeserializer},
    },
};
use serde_json::{Value, json};

use super::action::{Action, Actions, Function, Kind, Totp};

impl<'de> Deserialize<'de> for Action {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneStep)
    }
}

impl<'de> Deserialize<'de> for Actions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SomeSteps)
    }
}

struct SomeSteps;

impl<'de> Visitor<'de> for SomeSteps {
    type Value = Actions;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a step, or a list of steps")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Actions, E> {
        Ok(Actions(vec![OneStep.visit_str(name)?]))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Actions, A::Error> {
        Ok(Actions(vec![OneStep.visit_map(map)?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Actions, A::Error> {
        let steps = Vec::deserialize(SeqAccessDeserializer::new(list))?;
        if steps.is_empty() {
            return Err(Error::custom("list at least one step"));
        }
        Ok(Actions(steps))
    }
}

struct OneStep;

impl<'de> Visitor<'de> for OneStep {
    type Value = Action;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a step, such as `click: button \"Save\"`")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Action, E> {
        Arguments(name).visit_unit()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Action, A::Error> {
        let name: String = map.next_key()?.ok_or_else(|| Error::custom("a step has a name, such as `click`"))?;
        let action = map.next_value_seed(Arguments(&name))?;
        if let Some((other, _)) = map.next_entry::<String, IgnoredAny>()? {
            let advice = format!("indent it under `{name}` if it is an argument, or start another step with `- `");
            return Err(Error::custom(format_args!("`{other}` stands beside `{name}`; {advice}")));
        }
        Ok(action)
    }
}

/// The arguments of the step of this name.
struct Arguments<'n>(&'n str);

impl<'de> DeserializeSeed<'de> for Arguments<'_> {
    type Value = Action;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Action, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Arguments<'_> {
    type Value = Action;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the arguments of `{}`, or a text in quotes", self.0)
    }

    fn visit_unit<E: Error>(self) -> Result<Action, E> {
        self.visit_map(MapDeserializer::new(std::iter::empty::<(&str, &str)>()))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Action, E> {
        if self.0 == "command" {
            return Err(E::custom("no shell is involved, so list the program and its arguments, as in `[git, push]`"));
        }
        self.with_first(text)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Action, E> {
        if self.0 != "tab" {
            return Err(E::custom(format_args!("put quotes around the text of `{}`", self.0)));
        }
        self.with_first(number)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Action, A::Error> {
        self.with_first(Vec::<String>::deserialize(SeqAccessDeserializer::new(list))?)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Action, A::Error> {
        let mut own =
            OwnArguments { map, by: None, save: BTreeMap::new(), save_secret: BTreeMap::new(), expectation: None };
        let arguments = MapAccessDeserializer::new(&mut own);
        let kind = match self.0 {
            "http" => Kind::Http(Deserialize::deserialize(arguments)?),
            "command" => Kind::Command(Deserialize::deserialize(arguments)?),
            "totp" => Kind::Totp(Deserialize::deserialize(arguments)?),
            "function" => Kind::Function(Deserialize::deserialize(arguments)?),
            name if first_argument(name).is_some() => {
                let step = MapAccessDeserializer::new(MapDeserializer::new(once((name, arguments))));
                Kind::Page(Step::deserialize(step)?.into())
            }
            name => Kind::Tool { name: name.into(), inputs: Deserialize::deserialize(arguments)? },
        };
        Ok(Action { kind, by: own.by, save: own.save, save_secret: own.save_secret, expectation: own.expectation })
    }
}

impl Arguments<'_> {
    fn with_first<E: Error>(self, value: impl Into<Value>) -> Result<Action, E> {
        match first_argument(self.0) {
            Some("") => Err(E::custom(format_args!("`{}` takes no argument", self.0))),
            Some(key) => self.deserialize(json!({ key: value.into() })).map_err(E::custom),
            None => Err(E::custom(format_args!("there is no step `{}`", self.0))),
        }
    }
}

/// Passes on a step's own arguments, and keeps those that every step has.
struct OwnArguments<A> {
    map: A,
    by: Option<String>,
    save: BTreeMap<String, String>,
    save_secret: BTreeMap<String, String>,
    expectation: Option<usize>,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for OwnArguments<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        while let Some(key) = self.map.next_key::<String>()? {
            match key.as_str() {
                "by" => self.by = Some(self.map.next_value()?),
                "expectation" => self.expectation = Some(self.map.next_value()?),
                "save" => self.save = self.map.next_value()?,
                "saveSecret" => self.save_secret = self.map.next_value()?,
                _ => return seed.deserialize(key.into_deserializer()).map(Some),
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}

impl JsonSchema for Actions {
    fn schema_name() -> Cow<'static, str> {
        "Steps".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let step = generator.subschema_for::<Action>();
        json_schema!({ "anyOf": [step, { "type": "array", "items": step, "minItems": 1 }] })
    }
}

impl JsonSchema for Action {
    fn schema_name() -> Cow<'static, str> {
        "Step".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut tools = Tool::for_steps();
        tools.extend([
            Tool::taking::<HttpCheck>("http"),
            Tool::taking::<CommandCheck>("command"),
            Tool::taking::<Totp>("totp"),
            Tool::taking::<Function>("function"),
        ]);
        let saves = json!({ "type": "object", "additionalProperties": { "type": "string" } });
        let mut steps = serde_json::Map::new();
        for Tool { name, description, input_schema } in tools {
            let mut arguments = input_schema.to_value();
            arguments["additionalProperties"] = false.into();
            arguments["properties"]["by"] = json!({ "type": "string" });
            arguments["properties"]["save"] = saves.clone();
            arguments["properties"]["saveSecret"] = saves.clone();
            let first = arguments["properties"].get(first_argument(&name).unwrap_or_default()).cloned();
            arguments.as_object_mut().map(|arguments| arguments.remove("$schema"));
            let forms: Vec<_> = [arguments, json!({ "type": "null" })].into_iter().chain(first).collect();
            steps.insert(name, json!({ "description": description, "anyOf": forms }));
        }
        let named_tool =
            json!({ "type": ["object", "null"], "additionalProperties": { "type": ["string", "object"] } });
        let as_map = json!({
            "type": "object",
            "properties": steps,
            "additionalProperties": named_tool,
            "minProperties": 1,
            "maxProperties": 1,
        });
        json_schema!({ "anyOf": [as_map, { "type": "string" }] })
    }
}
