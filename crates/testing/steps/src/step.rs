//! The vocabulary. A step is written as a map with one key: `{ "click": { "target": "ref=12" } }`.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    target::{Part, Target},
    words::{has_part, has_whole, plain},
};

const CURLY_QUOTES: [char; 8] = ['“', '”', '„', '‘', '’', '‚', '«', '»'];

// Agents read the doc comments below: each is the description of its tool or argument.
// Nothing here has `Debug`, since the text to type may be a password.
#[derive(Clone, Deserialize, Serialize, JsonSchema, TS)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Step {
    /// Go to a URL, absolute or relative to the current page.
    Navigate { url: String },
    /// Go back to the previous page.
    Back {},
    /// Load the page again.
    Reload {},
    /// List the open tabs, or choose the one to act on. A tab that a page opens is chosen by itself.
    Tab {
        /// From 1, as listed.
        #[ts(optional)]
        number: Option<NonZeroUsize>,
        /// Close that tab. The first cannot be closed.
        #[serde(default)]
        #[ts(as = "Option<_>", optional)]
        close: bool,
    },
    /// Read what the page shows, one thing to a line, with a reference for all that can be used.
    Snapshot {
        /// Only what is in this element.
        #[ts(optional)]
        target: Option<Target>,
        /// Only the lines that have this text, with those around them.
        #[ts(optional)]
        search: Option<String>,
        /// Which part of a long snapshot, from 1.
        #[ts(optional)]
        part: Option<NonZeroUsize>,
    },
    /// Click an element. The reply says what happened.
    Click {
        target: Target,
        /// Click twice.
        #[serde(default)]
        #[ts(as = "Option<_>", optional)]
        double: bool,
        /// Use the right button.
        #[serde(default)]
        #[ts(as = "Option<_>", optional)]
        right: bool,
    },
    /// Move the mouse over an element.
    Hover { target: Target },
    /// Drag an element, and drop it on another.
    Drag { target: Target, to: Target },
    /// Bring an element into view, or with `to`, scroll it or the page. Other steps scroll by themselves.
    Scroll {
        #[ts(optional)]
        target: Option<Target>,
        #[ts(optional)]
        to: Option<ScrollTo>,
    },
    /// Replace the text of a field or an editor, and check that it took. For a code in separate boxes, give the first.
    Fill { target: Target, text: String },
    /// Choose an option of a list, by its label or value.
    Select { target: Target, option: String },
    /// Tick a checkbox or radio button, or clear a checkbox.
    Check {
        target: Target,
        /// `false` clears it.
        #[ts(optional)]
        checked: Option<bool>,
    },
    /// Press a key, such as `Enter` or `Control+a`.
    Press {
        /// Without it, wherever the focus is.
        #[ts(optional)]
        target: Option<Target>,
        key: String,
    },
    /// Give a file to a file field, or to a button or area that asks for one when clicked.
    Upload {
        target: Target,
        /// Its name in the project's `files` folder.
        file: String,
    },
    /// Read the text that an element, or the whole page, shows.
    ReadText {
        #[ts(optional)]
        target: Option<Target>,
        /// Only the lines that have this text, with those around them.
        #[ts(optional)]
        search: Option<String>,
        /// Which part of a long text, from 1.
        #[ts(optional)]
        part: Option<NonZeroUsize>,
    },
    /// See the page, or one element, as an image.
    Screenshot {
        #[ts(optional)]
        target: Option<Target>,
    },
    /// Wait until all that is given holds, or fail. With only a `target`, until that is shown.
    Expect(Expectation),
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum ScrollTo {
    Top,
    Bottom,
    Up,
    Down,
    Left,
    Right,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Expectation {
    /// Where to look. Without it, the whole page.
    pub target: Option<Target>,
    /// Is shown, in whole words. With `download`, is in that file.
    pub text: Option<String>,
    /// `text` may be a part of a word.
    #[serde(default)]
    #[ts(as = "Option<_>")]
    pub partial: bool,
    /// The target's field holds exactly this.
    pub value: Option<String>,
    /// This many shown elements match the target.
    pub count: Option<usize>,
    pub checked: Option<bool>,
    /// A text that is not shown, or `true` if the target is not.
    pub absent: Option<Absent>,
    /// The page's whole URL, or its path. `*` stands for anything.
    pub url: Option<String>,
    /// The name of a file that has been downloaded. `*` stands for anything.
    pub download: Option<String>,
    /// The name of a file inside a downloaded ZIP. `text` is then looked for in that one.
    pub entry: Option<String>,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema, TS)]
#[serde(untagged, expecting = "a text, `true` or `false`")]
pub enum Absent {
    Text(String),
    Flag(bool),
}

impl Step {
    /// Whether it shows the worker something of the page.
    pub fn reads_page(&self) -> bool {
        matches!(self, Self::Snapshot { .. } | Self::ReadText { .. } | Self::Screenshot { .. } | Self::Expect(_))
    }
}

impl Expectation {
    /// The text that has to be there. `absent: true` beside a `text` turns that text into one that must not be.
    pub fn wanted_text(&self) -> Option<&str> {
        if matches!(self.absent, Some(Absent::Flag(true))) { None } else { self.text.as_deref() }
    }

    pub fn unwanted_text(&self) -> Option<&str> {
        match &self.absent {
            Some(Absent::Text(text)) => Some(text),
            Some(Absent::Flag(true)) => self.text.as_deref(),
            Some(Absent::Flag(false)) | None => None,
        }
    }

    pub fn finds_wanted_text(&self, shown: &str) -> bool {
        self.wanted_text().is_some_and(|wanted| self.finds(&plain(shown), &plain(wanted)))
    }

    pub fn finds_wanted_text_in_any_case(&self, shown: &str) -> bool {
        self.wanted_text().is_some_and(|wanted| self.finds_in_any_case(shown, wanted))
    }

    /// Its case does not count, since a style that shows it in capitals has not made it absent.
    pub fn finds_unwanted_text(&self, shown: &str) -> bool {
        self.unwanted_text().is_some_and(|unwanted| self.finds_in_any_case(shown, unwanted))
    }

    fn finds_in_any_case(&self, text: &str, sought: &str) -> bool {
        self.finds(&plain(text).to_lowercase(), &plain(sought).to_lowercase())
    }

    fn finds(&self, text: &str, sought: &str) -> bool {
        if self.partial { has_part(text, sought) } else { has_whole(text, sought) }
    }

    pub fn wants_target_gone(&self) -> bool {
        matches!(self.absent, Some(Absent::Flag(true))) && self.text.is_none()
    }

    /// Refuses one that could not fail, or that could not hold.
    pub fn check(&self) -> Result<(), &'static str> {
        let is_blank = |text: Option<&str>| text.is_some_and(|text| plain(text).is_empty());
        let is_about_state = self.value.is_some() || self.checked.is_some();
        let is_about_target = is_about_state || self.count.is_some() || self.wants_target_gone();
        let has_text = self.text.is_some() || self.unwanted_text().is_some();
        if (is_blank(self.text.as_deref()) && !self.partial) || is_blank(self.unwanted_text()) {
            return Err("the text to look for is blank");
        }
        // To YAML and to CSS, a word processor's quotes are letters, so any page lacks what is in them.
        if self.unwanted_text().is_some_and(|text| text.starts_with(CURLY_QUOTES) && text.ends_with(CURLY_QUOTES)) {
            return Err("leave out the curly quotes around the text that must be absent");
        }
        let is_misquoted =
            |part: &Part| matches!(part, Part::Css(css) if css.contains(CURLY_QUOTES) && !css.contains(['"', '\'']));
        if self.target.iter().flat_map(Target::parts).any(is_misquoted) {
            return Err("write the target with straight quotes, and not curly ones");
        }
        if self.download.is_some() && self.target.is_some() {
            return Err("a download has no `target`; check it in a step of its own");
        }
        if self.entry.is_some() && self.download.is_none() {
            return Err("`entry` needs a `download`");
        }
        if is_about_target && self.target.is_none() {
            return Err("`value`, `count`, `checked` and `absent: true` need a `target`");
        }
        if self.wants_target_gone() && (is_about_state || self.count.is_some_and(|count| count > 0)) {
            return Err("a target that is absent has nothing else to check");
        }
        if self.count == Some(0) && (is_about_state || has_text) {
            return Err("with `count: 0` there is nothing else to check");
        }
        if self.target.is_none() && self.url.is_none() && self.download.is_none() && !has_text {
            return Err("say what to expect: `target`, `text`, `absent`, `url` or `download`");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_step_that_shows_the_page_counts_as_reading_it() {
        for (json, reads_page) in [
            (r#"{"navigate": {"url": "/"}}"#, false),
            (r#"{"click": {"target": "a"}}"#, false),
            (r#"{"fill": {"target": "input", "text": ""}}"#, false),
            (r#"{"press": {"key": "Enter"}}"#, false),
            (r#"{"tab": {}}"#, false),
            (r#"{"snapshot": {}}"#, true),
            (r#"{"read_text": {"target": "ref=1"}}"#, true),
            (r#"{"screenshot": {}}"#, true),
            (r#"{"expect": {"text": "Paid"}}"#, true),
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
            r#"{"snapshot": {"part": 0}}"#,
            r#"{"expect": {"txet": "Paid"}}"#,
        ] {
            assert!(serde_json::from_str::<Step>(json).is_err(), "{json}");
        }
    }

    #[test]
    fn an_expectation_must_be_able_to_fail_and_to_hold() {
        for (written, is_accepted) in [
            (json!({ "target": "p" }), true),
            (json!({ "target": "p", "absent": true }), true),
            (json!({ "target": "p", "count": 0 }), true),
            (json!({ "target": "input", "value": "" }), true),
            (json!({ "text": "Gone", "absent": true }), true),
            (json!({ "url": "/a", "absent": "Error" }), true),
            (json!({ "download": "*.zip", "entry": "README", "text": "Hello" }), true),
            (json!({}), false),
            (json!({ "absent": false }), false),
            (json!({ "absent": true }), false),
            (json!({ "text": " \u{AD}" }), false),
            (json!({ "absent": "" }), false),
            (json!({ "absent": "“Error”" }), false),
            (json!({ "text": "«Error»", "absent": true }), false),
            (json!({ "target": "“#error”", "absent": true }), false),
            (json!({ "target": "[title=‘Error’]", "count": 0 }), false),
            (json!({ "target": "[title='Ann’s'] >> button “Pay”", "absent": "“Ann” left" }), true),
            (json!({ "count": 1 }), false),
            (json!({ "url": "/a", "checked": true }), false),
            (json!({ "text": "a", "entry": "README" }), false),
            (json!({ "target": "p", "download": "a" }), false),
            (json!({ "target": "p", "count": 0, "text": "a" }), false),
            (json!({ "target": "p", "absent": true, "value": "a" }), false),
        ] {
            let expectation: Expectation = serde_json::from_value(written.clone()).unwrap();
            assert_eq!(expectation.check().is_ok(), is_accepted, "{written}");
        }
    }
}
