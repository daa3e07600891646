//! What a command is given: some environment variables, a working folder, and the files kept from it.

use std::path::PathBuf;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use readyproof_files::{Placeholder, expand};

use crate::{
    confine::Protected,
    environment::{Environment, Variables},
};

/// Enough for a program to start, and none of it a credential.
const BASICS: [&str; 10] = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TERM", "TMPDIR"];

const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone)]
pub struct Access {
    pub(crate) variables: Variables,
    pub(crate) folder: PathBuf,
    pub(crate) protected: Option<Protected>,
    /// All that there is. What `variables` lacks of it is withheld.
    environment: Environment,
    /// Ends the message about a variable that it lacks.
    where_to_add: &'static str,
}

impl Access {
    /// The basics, and only those other variables that are `named`.
    pub fn of_worker(environment: &Environment, named: &[String], folder: PathBuf) -> Self {
        let mut variables = environment.variables().clone();
        variables.retain(|name, _| BASICS.contains(&name.as_str()) || named.contains(name));
        Self {
            variables,
            folder,
            protected: None,
            environment: environment.clone(),
            where_to_add: "the worker's environment; set it, and name it in `worker.env`",
        }
    }

    /// The basics, and only those other variables that a grant names.
    pub fn of_grant(environment: &Environment, named: &[String], folder: PathBuf) -> Self {
        Self { where_to_add: "the grant's `env`, or is not set", ..Self::of_worker(environment, named, folder) }
    }

    /// The whole environment, for a project that has no worker.
    pub fn of_coordinator(environment: &Environment, folder: PathBuf) -> Self {
        Self {
            variables: environment.variables().clone(),
            folder,
            protected: None,
            environment: environment.clone(),
            where_to_add: "the environment; set it",
        }
    }

    /// Where the files cannot be kept from a command, it does not run.
    pub fn protecting(self, protected: Option<Protected>) -> Self {
        Self { protected, ..self }
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), value.into());
    }

    pub fn expand_text(&self, template: &str) -> Result<String, String> {
        expand(template, |placeholder| self.value(placeholder))
    }

    /// A leading variable is the base URL. Any other is data, and cannot change the URL's shape.
    pub fn expand_url(&self, template: &str) -> Result<String, String> {
        expand(template, |placeholder| {
            let value = self.value(placeholder)?;
            if placeholder.is_first {
                return Ok(value.trim_end_matches('/').into());
            }
            Ok(utf8_percent_encode(&value, URL_COMPONENT).to_string())
        })
    }

    /// Only our own ids are filled in. Every user can read a command line, and a command can read
    /// the rest from its environment.
    pub(crate) fn expand_argument(&self, template: &str) -> Result<String, String> {
        expand(template, |placeholder| match placeholder.name {
            "READYPROOF_RUN_ID" | "READYPROOF_ATTEMPT_ID" | "READYPROOF_TEST_ID" | "READYPROOF_RESULT_FILE" => {
                self.value(placeholder)
            }
            // A shell would fill it in.
            _ => self.require_no_stand_in(placeholder).map(|()| placeholder.source.into()),
        })
    }

    fn value(&self, placeholder: &Placeholder) -> Result<String, String> {
        self.require_no_stand_in(placeholder)?;
        match (self.variables.get(placeholder.name), placeholder.default) {
            (Some(value), _) if !value.is_empty() => Ok(value.clone()),
            (_, Some(default)) => Ok(default.into()),
            (_, None) => Err(self.lack_of(placeholder.name)),
        }
    }

    /// A default is for a variable that is not set. In place of a withheld one, it would send the
    /// work somewhere other than where the person meant.
    fn require_no_stand_in(&self, Placeholder { name, default, .. }: &Placeholder) -> Result<(), String> {
        let is_withheld = self.environment.non_empty(name).is_some() && !self.variables.contains_key(*name);
        if is_withheld && default.is_some() {
            return Err(format!("`{name}` is set, so its default does not apply, but {}", self.lack_of(name)));
        }
        Ok(())
    }

    fn lack_of(&self, name: &str) -> String {
        format!("`{name}` is not in {}", self.where_to_add)
    }
}
