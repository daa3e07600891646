//! What a probe does and what it hands out, for the person who approves it.

use std::{collections::BTreeMap, fmt};

use readyproof_files::variables_in;

use super::probe::{Check, Probe};

/// Who is given a probe's variables.
pub enum Recipient<'p> {
    /// The server of this URL, as written, gets the variables that are named.
    Server { url: &'p str, variables: Vec<String> },
    /// This program gets all of the probe's environment.
    Program(&'p str),
}

impl Probe {
    pub fn recipient(&self) -> Recipient<'_> {
        match &self.check {
            Check::Command(check) => Recipient::Program(check.run.first().map_or("", String::as_str)),
            Check::SignedIn(check) => Recipient::Server { url: &check.url, variables: variables_in(&check.url) },
            Check::Http(check) => {
                let mut variables = variables_in(&check.url);
                for value in
                    check.headers.values().chain(check.form.iter().flat_map(BTreeMap::values)).chain(&check.base64)
                {
                    variables.extend(variables_in(value));
                }
                if let Some(body) = &check.json {
                    variables.extend(variables_in(&body.to_string()));
                }
                Recipient::Server { url: &check.url, variables }
            }
        }
    }
}

/// Headers and bodies are left out, since a credential may be written in them.
impl fmt::Display for Probe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let contains = match &self.check {
            Check::Http(check) => {
                write!(formatter, "{} {}", check.method(), check.url)?;
                if let Some(status) = check.status {
                    write!(formatter, ", for status {status}")?;
                }
                for (pointer, value) in check.has.iter().flatten() {
                    write!(formatter, ", with {value} at {pointer:?}")?;
                }
                if let Some(digest) = &check.sha256 {
                    write!(formatter, ", with SHA-256 {digest}")?;
                }
                &check.contains
            }
            Check::Command(check) => {
                write!(formatter, "run {:?}", check.run)?;
                if check.exit_code != 0 {
                    write!(formatter, ", for exit code {}", check.exit_code)?;
                }
                &check.contains
            }
            Check::SignedIn(check) => return write!(formatter, "signed in at {} as {}", check.url, check.r#as),
        };
        match contains {
            Some(text) => write!(formatter, ", with {text:?}"),
            None => Ok(()),
        }
    }
}
