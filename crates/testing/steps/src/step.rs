//! The vocabulary. A step is written as a map with one key: `{ "click": { "target": "ref=12" } }`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::target::Target;

// Agents read the doc comments below: each is the description of its tool.
// It has no `Debug`, since the text to type may be a password.
#[derive(Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Step {
    /// Go to a URL, absolute or relative to the current page.
    Navigate { url: String },
    /// Read the page's accessibility tree, with a reference for each control.
    Snapshot {},
    /// Click an element.
    Click { target: Target },
    /// Replace a field's text, or choose an option of a list.
    Fill { target: Target, text: String },
    /// Press a key, such as `Enter`, in an element.
    Press { target: Target, key: String },
    /// Read the text of an element, or of the whole page.
    ReadText { target: Option<Target> },
    /// See the page as an image.
    Screenshot {},
}

impl Step {
    /// Whether it shows the worker something of the page.
    pub fn reads_page(&self) -> bool {
        match self {
            Self::Snapshot {} | Self::ReadText { .. } | Self::Screenshot {} => true,
            Self::Navigate { .. } | Self::Click { .. } | Self::Fill { .. } | Self::Press { .. } => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_step_that_shows_the_page_counts_as_reading_it() {
        for (json, reads_page) in [
            (r#"{"navigate": {"url": "/"}}"#, false),
            (r#"{"click": {"target": "a"}}"#, false),
            (r#"{"fill": {"target": "input", "text": ""}}"#, false),
            (r#"{"press": {"target": "input", "key": "Enter"}}"#, false),
            (r#"{"snapshot": {}}"#, true),
            (r#"{"read_text": {}}"#, true),
            (r#"{"read_text": {"target": "ref=1"}}"#, true),
            (r#"{"screenshot": {}}"#, true),
        ] {
            assert_eq!(serde_json::from_str::<Step>(json).unwrap().reads_page(), reads_page, "{json}");
        }
    }

    #[test]
    fn anything_outside_the_vocabulary_is_refused() {
        for json in [
            r#"{"evaluate": {"expression": "1"}}"#,
            r#"{"click": {}}"#,
            r#"{"click": {"target": 12}}"#,
            r#"{"click": {"target": "a", "contextId": "another"}}"#,
            r#"{"click": {"target": "a"}, "snapshot": {}}"#,
        ] {
            assert!(serde_json::from_str::<Step>(json).is_err(), "{json}");
        }
    }
}
