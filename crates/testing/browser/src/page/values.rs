//! The value of a caller's own JavaScript expression.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::call::Call;
use crate::error::{Error, Result};

/// What a JavaScript expression gave.
#[derive(Debug)]
pub enum ScriptValue {
    Undefined,
    /// Left unparsed, since a page's strings need not be valid Unicode.
    Json(Box<RawValue>),
    /// A number that JSON cannot hold, as JavaScript writes it: `NaN`, `-0`, `Infinity` or `12n`.
    NumberLiteral(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RemoteObject {
    r#type: String,
    #[serde(default, deserialize_with = "even_if_null")]
    value: Option<Box<RawValue>>,
    unserializable_value: Option<String>,
}

/// An `Option` would read `null` as absent, and so as `undefined`.
fn even_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(deserializer).map(Some)
}

impl Call<'_> {
    /// The caller's expression may have effects, so it runs once.
    pub async fn evaluate(&self, expression: &str) -> Result<ScriptValue> {
        let document = self.retry(|| self.parsed_document()).await?;
        self.set_waiting_for("the expression to finish");
        let object: RemoteObject = self.run_script(&document, expression).await?.object()?;
        // It would come back as `{}`, which a probe could take for a yes.
        if object.r#type == "function" {
            return Err(Error::invalid("the expression is a function; call it, as in `(() => …)()`"));
        }
        Ok(match (object.unserializable_value, object.value) {
            (Some(literal), _) => ScriptValue::NumberLiteral(literal),
            (None, Some(json)) => ScriptValue::Json(json),
            (None, None) => ScriptValue::Undefined,
        })
    }
}
