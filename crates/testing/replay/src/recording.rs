//! A recording, and its form as a file.

use std::{collections::BTreeMap, fmt::Write, path::Path};

use readyproof_files::{LineError, parse_yaml_snippet, read_text};
use readyproof_json::Digest;
use readyproof_needs::Actions;
use readyproof_steps::Call;
use serde::Deserialize;

const MAX_MEBIBYTES: u64 = 1;
/// An attempt makes no more calls than this.
const MAX_STEPS: usize = 2000;
const SEAL_CHARACTERS: usize = 16;
const MAX_COMMENT_CHARACTERS: usize = 100;

#[derive(Clone, PartialEq)]
pub struct Recording {
    /// Of the scenario that it was made for. One that is written by hand may leave it out.
    pub revision: Option<String>,
    /// The seal of the calls that the control was last seen to fail.
    pub control: Option<String>,
    /// Each under the number of a step of the scenario.
    pub calls: Vec<(usize, Call)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a recording")]
struct Written {
    revision: Option<String>,
    control: Option<String>,
    steps: BTreeMap<usize, Actions>,
}

impl Recording {
    /// The error names the file by `name`, with the line.
    pub fn read(path: &Path, name: &str) -> Result<Option<Self>, String> {
        if !path.exists() {
            return Ok(None);
        }
        let read = read_text(path, MAX_MEBIBYTES).and_then(|text| Self::parse(&text));
        read.map(Some).map_err(|error| format!("{name}:{}: {}", error.line, error.problem))
    }

    fn parse(text: &str) -> Result<Self, LineError> {
        let Written { revision, control, steps } =
            parse_yaml_snippet(text)?.ok_or(LineError::new(1, "the file is empty"))?;
        let mut calls = Vec::new();
        for (number, actions) in steps {
            calls.extend(actions.0.iter().map(|action| (number, action.as_call())));
        }
        if calls.len() > MAX_STEPS {
            return Err(LineError::new(1, format!("a recording holds at most {MAX_STEPS} steps")));
        }
        Ok(Self { revision, control, calls })
    }

    pub fn checks(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().map(|(_, call)| call).filter(|call| call.expectation.is_some())
    }

    /// It changes with any call, and with the scenario.
    pub fn seal(&self, revision: &str) -> String {
        let calls: Vec<_> = self.calls.iter().map(|(_, call)| (&call.tool, call.all_arguments())).collect();
        let digits = Digest::of_json("readyproof/control/v1", &(revision, calls)).to_string();
        format!("seen-{}", &digits[..SEAL_CHARACTERS])
    }

    /// `steps` are the scenario's, as they are written. It is `None` if the text would not read back the same.
    pub fn text(&self, steps: &[String]) -> Option<String> {
        let mut text = String::from("# `readyproof run` replays this in place of a worker.\n");
        for (key, value) in [("revision", &self.revision), ("control", &self.control)] {
            if let Some(value) = value {
                writeln!(text, "{key}: {}", serde_json::json!(value)).ok()?;
            }
        }
        text += "steps:\n";
        let mut last_number = None;
        for (number, call) in &self.calls {
            if last_number.replace(*number) != Some(*number) {
                let words =
                    steps.get(number - 1).map_or("", String::as_str).split_whitespace().collect::<Vec<_>>().join(" ");
                let comment: String =
                    words.chars().filter(|each| !each.is_control()).take(MAX_COMMENT_CHARACTERS).collect();
                writeln!(text, "  {number}: # {comment}").ok()?;
            }
            writeln!(text, "    - {call}").ok()?;
        }
        Self::parse(&text).is_ok_and(|read| read == *self).then_some(text)
    }

    /// Its calls that an earlier one lacks, after those that it has lost.
    pub fn change_since(&self, earlier: &Self) -> Vec<String> {
        let only_in = |one: &Self, other: &Self, sign: char| -> Vec<String> {
            let is_new = |call: &&Call| !other.calls.iter().any(|(_, each)| each == *call);
            one.calls.iter().map(|(_, call)| call).filter(is_new).map(|call| format!("{sign} {call}")).collect()
        };
        [only_in(earlier, self, '-'), only_in(self, earlier, '+')].concat()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn any_text_reads_back_as_it_was_typed() {
        let texts = [
            "007",
            "1.10",
            "no",
            "~",
            "",
            " a ",
            "a: b",
            "a #b",
            "it's",
            "\"q\"",
            "${a.b}",
            "a,b",
            "[a]",
            "a\nb\t",
            "é😀\u{a0}",
            "\\d",
        ];
        for text in texts {
            let call =
                |tool, arguments: serde_json::Value| (1, Call::new(tool, arguments.as_object().unwrap().clone(), None));
            let calls = vec![
                call("fill", json!({ "target": text, "text": text })),
                call("click", json!({ "target": text })),
                call("command", json!({ "run": ["git", text] })),
                call("http", json!({ "url": "/a", "json": { text: [text, 1, false] } })),
                call("back", json!({})),
            ];
            let recording = Recording { revision: Some("1".into()), control: None, calls };
            assert!(recording.text(&[text.into()]).is_some(), "{text:?}");
        }
    }
}
