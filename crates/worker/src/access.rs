//! What a worker is given: some environment variables and a working folder.

use std::{collections::BTreeMap, env, path::PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{
    packet::Packet,
    template::{Placeholder, expand},
};

/// Enough for a program to start, and none of it a credential.
const BASICS: [&str; 10] = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TERM", "TMPDIR"];

const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone)]
pub struct Access {
    pub(crate) variables: BTreeMap<String, String>,
    pub(crate) folder: PathBuf,
    /// Values that must not appear in anything a worker says.
    secrets: Vec<String>,
    owner: &'static str,
}

impl Access {
    /// The basics, and only those other variables that are `named`.
    pub fn of_worker(named: &[String], folder: PathBuf) -> Self {
        let read = |name: &str| Some((name.to_owned(), env::var(name).ok()?));
        let passed: Vec<_> = named.iter().filter_map(|name| read(name)).collect();
        Self {
            secrets: passed.iter().map(|(_, value)| value.clone()).collect(),
            variables: BASICS.into_iter().filter_map(read).chain(passed).collect(),
            folder,
            owner: "the worker's environment; set it, and name it in `worker.env`",
        }
    }

    /// The basics, and only those other variables that a grant names.
    pub fn of_grant(named: &[String], folder: PathBuf) -> Self {
        Self { owner: "the grant's `env`, or is not set", ..Self::of_worker(named, folder) }
    }

    /// This process's own environment, for a project that has no worker.
    pub fn of_coordinator(folder: PathBuf) -> Self {
        let variables =
            env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self { variables: variables.collect(), folder, secrets: Vec::new(), owner: "the environment; set it" }
    }

    pub(crate) fn for_attempt(&self, packet: &Packet) -> Self {
        let mut access = self.clone();
        access.set("READYPROOF_RUN_ID", &packet.run_id);
        access.set("READYPROOF_ATTEMPT_ID", &packet.attempt_id);
        access.set("READYPROOF_TEST_ID", &packet.test_id);
        access
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), value.into());
    }

    pub(crate) fn set_secret(&mut self, name: &str, value: &str) {
        self.set(name, value);
        self.secrets.push(value.into());
    }

    pub fn expand_text(&self, template: &str) -> Result<String, String> {
        expand(template, |placeholder| self.value(placeholder))
    }

    /// A leading variable is the base URL. Any other is data, and cannot change the URL's shape.
    pub(crate) fn expand_url(&self, template: &str) -> Result<String, String> {
        expand(template, |placeholder| {
            let value = self.value(placeholder)?;
            Ok(match placeholder.is_first {
                true => value.trim_end_matches('/').into(),
                false => utf8_percent_encode(&value, URL_COMPONENT).to_string(),
            })
        })
    }

    /// Only our own ids are filled in. Every user can read a command line, and a command can read
    /// the rest from its environment.
    pub(crate) fn expand_argument(&self, template: &str) -> Result<String, String> {
        expand(template, |placeholder| match placeholder.name {
            "READYPROOF_RUN_ID" | "READYPROOF_ATTEMPT_ID" | "READYPROOF_TEST_ID" | "READYPROOF_RESULT_FILE" => {
                self.value(placeholder)
            }
            _ => Ok(placeholder.source.into()),
        })
    }

    /// Hides each secret, as it is and as it would stand in a URL or in JSON.
    pub(crate) fn redact(&self, text: &str) -> String {
        let mut hidden = vec![false; text.len()];
        for secret in self.secrets.iter().map(|secret| secret.trim()).filter(|secret| !secret.is_empty()) {
            let in_json = serde_json::json!(secret).to_string();
            for form in
                [secret, &utf8_percent_encode(secret, URL_COMPONENT).to_string(), &in_json[1..in_json.len() - 1]]
            {
                text.match_indices(form).for_each(|(start, found)| hidden[start..start + found.len()].fill(true));
            }
        }
        // Marked first and replaced after, so that secrets which overlap leave no piece behind.
        let mut redacted = String::new();
        for (index, character) in text.char_indices() {
            match (hidden[index], index > 0 && hidden[index - 1]) {
                (false, _) => redacted.push(character),
                (true, false) => redacted.push_str("[redacted]"),
                (true, true) => {}
            }
        }
        redacted
    }

    fn value(&self, placeholder: &Placeholder) -> Result<String, String> {
        let value = self.variables.get(placeholder.name).map(String::as_str).filter(|value| !value.is_empty());
        value
            .or(placeholder.default)
            .map(String::from)
            .ok_or_else(|| format!("`{}` is not in {}", placeholder.name, self.owner))
    }
}
