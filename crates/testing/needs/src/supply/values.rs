//! The values and secrets of a scope's needs.

use std::collections::{BTreeMap, BTreeSet};

use readyproof_files::Placeholder;
use readyproof_redact::Redactor;

use super::scope::Scope;
use crate::declare::{Name, Place, Text, fill};

impl Scope {
    pub fn value(&self, need: &str, key: &str) -> Result<Text, String> {
        if let Some(saved) = self.change_instance(need, |instance| instance.saved.get(key).cloned()) {
            return Ok(saved);
        }
        let declared = self.setting.needs.get(need);
        let template = declared.template(key).ok_or_else(|| format!("`${{{need}.{key}}}` has not been saved"))?;
        let mut value = fill(template, Place::Text, |placeholder| match Name::parse(placeholder.name) {
            Name::Random => Ok(Some(Text::secret(self.instance(need).random(key)))),
            _ => self.look_up(need, placeholder).map(Some),
        })?;
        value.is_secret |= declared.secrets.contains_key(key);
        Ok(value)
    }

    /// Fills in a text of the need's own.
    pub fn fill(&self, need: &str, template: &str, place: Place) -> Result<Text, String> {
        fill(template, place, |placeholder| self.look_up(need, placeholder).map(Some))
    }

    pub fn look_up(&self, own: &str, placeholder: &Placeholder) -> Result<Text, String> {
        match Name::parse(placeholder.name) {
            Name::Unique => Ok(Text::plain(self.instance(own).unique)),
            Name::Value { need: "self", key } => self.value(own, key),
            Name::Value { need, key } => self.value(need, key),
            Name::Variable(name) => match (self.setting.environment.non_empty(name), placeholder.default) {
                (Some(value), _) if self.setting.public.iter().any(|public| public == name) => Ok(Text::plain(value)),
                (Some(value), _) => Ok(Text::secret(value)),
                (None, Some(default)) => Ok(Text::plain(default)),
                (None, None) => Err(format!("the variable `{name}` is not set")),
            },
            Name::Random | Name::Input(_) => Err(format!("`{}` has no value here", placeholder.source)),
        }
    }

    pub(super) fn require_variables(&self, need: &str, template: &str) -> Result<(), String> {
        let checked = fill(template, Place::Text, |placeholder| match Name::parse(placeholder.name) {
            Name::Variable(_) => self.look_up(need, placeholder).map(Some),
            _ => Ok(None),
        });
        checked.map(drop)
    }

    /// Each that it declares or has saved, by name.
    pub fn values_of(&self, need: &str) -> BTreeMap<String, Result<Text, String>> {
        let declared = self.setting.needs.get(need);
        let mut keys: BTreeSet<_> = declared.values.keys().chain(declared.secrets.keys()).cloned().collect();
        keys.extend(self.instance(need).saved.into_keys());
        keys.into_iter().map(|key| (key.clone(), self.value(need, &key))).collect()
    }

    /// Hides the secrets of its needs, and those of the project.
    pub fn redactor(&self) -> Redactor {
        self.setting.redactor.with_secrets(self.secrets())
    }

    /// Whether it has a secret of a need, or a variable that one reads.
    pub(super) fn holds_secret(&self, text: &str) -> bool {
        Redactor::new(self.secrets(), Vec::new()).redact(text) != text
    }

    pub fn redact(&self, text: &str) -> String {
        self.redactor().redact(text)
    }

    /// A page can show a secret of a need that another scenario had made for the whole run.
    pub fn secrets(&self) -> Vec<String> {
        [self.own_secrets(), self.run.as_ref().map(|run| run.own_secrets()).unwrap_or_default()].concat()
    }

    fn own_secrets(&self) -> Vec<String> {
        let needs: Vec<_> = self.instances.lock().keys().cloned().collect();
        let mut secrets = Vec::new();
        for need in needs {
            let values = self.values_of(&need).into_values().flatten();
            secrets.extend(values.filter(|value| value.is_secret).map(|value| value.text));
            for name in self.setting.needs.variables_of(&need).iter().filter(|name| !self.setting.public.contains(name))
            {
                secrets.extend(self.setting.environment.non_empty(name).map(String::from));
            }
        }
        secrets
    }
}
