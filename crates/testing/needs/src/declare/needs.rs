//! A project's needs, and how they depend on each other.

use std::collections::{BTreeMap, BTreeSet};

use readyproof_json::Digest;

use super::{
    action::Kind,
    check::{Fault, Surroundings, check},
    compile::BASE_URL,
    need::{Need, Part},
    template::{Name, placeholders_in},
};

/// They have been checked: every name in them is known, and there is no circle.
#[derive(Default)]
pub struct Needs {
    declared: BTreeMap<String, Need>,
    digests: BTreeMap<String, Digest>,
    /// It declares nothing. Steps that are no need's count as its own.
    base_url: Need,
}

impl Needs {
    pub fn new(declared: BTreeMap<String, Need>, surroundings: &Surroundings) -> Result<Self, Fault> {
        let digest = |(name, need): (&String, &Need)| (name.clone(), Digest::of_json("readyproof/need/v1", need));
        let needs = Self { digests: declared.iter().map(digest).collect(), declared, base_url: Need::default() };
        check(&needs, surroundings)?;
        Ok(needs)
    }

    pub fn is_empty(&self) -> bool {
        self.declared.is_empty()
    }

    pub fn find(&self, name: &str) -> Option<&Need> {
        self.declared.get(name)
    }

    /// For a name that has been checked.
    pub(crate) fn get(&self, name: &str) -> &Need {
        if name == BASE_URL { &self.base_url } else { &self.declared[name] }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&String, &Need)> {
        self.declared.iter()
    }

    pub(crate) fn digest(&self, name: &str) -> Digest {
        self.digests[name]
    }

    /// Those needs and all their parents, in the order in which they are made.
    pub fn in_order<'n>(&'n self, names: impl IntoIterator<Item = &'n str>) -> Vec<&'n str> {
        fn add<'n>(needs: &'n Needs, name: &'n str, ordered: &mut Vec<&'n str>) {
            if !ordered.contains(&name) {
                needs.get(name).parents.iter().for_each(|parent| add(needs, parent, ordered));
                ordered.push(name);
            }
        }
        let mut ordered = Vec::new();
        names.into_iter().for_each(|name| add(self, name, &mut ordered));
        ordered
    }

    /// Its parents, and theirs.
    pub(crate) fn ancestors(&self, name: &str) -> Vec<&str> {
        self.in_order(self.get(name).parents.iter().map(String::as_str))
    }

    /// Whose browser context a step with no `by` uses. `None` is nobody's.
    pub(crate) fn default_role<'n>(&'n self, name: &'n str, part: Part) -> Option<&'n str> {
        if self.get(name).is_role() && !matches!(part, Part::Create | Part::Exists) {
            return Some(name);
        }
        let parents = self.get(name).parents.iter().map(String::as_str);
        parents.chain(self.ancestors(name)).find(|each| self.get(each).is_role())
    }

    /// The environment variables that a need reads.
    pub fn variables_of(&self, name: &str) -> BTreeSet<String> {
        let texts = self.get(name).all_texts();
        let names = texts.iter().flat_map(|text| placeholders_in(text)).map(|(name, _)| name);
        names.filter(|name| matches!(Name::parse(name), Name::Variable(_))).collect()
    }

    pub fn variables(&self) -> BTreeSet<String> {
        self.declared.keys().flat_map(|name| self.variables_of(name)).collect()
    }

    /// Every text in which a placeholder can stand.
    pub fn texts(&self) -> Vec<String> {
        self.declared.values().flat_map(Need::all_texts).collect()
    }

    /// Whether it runs a command that has no `cli` to limit it, and so gets the whole environment.
    pub fn runs_own_commands(&self, name: &str) -> bool {
        let need = self.get(name);
        let mut steps = need.all_steps().filter(|(part, _)| *part != Part::Probe);
        need.cli.is_none() && steps.any(|(_, step)| matches!(step.kind, Kind::Command(_)) && step.by.is_none())
    }

    /// Whether it can have a value of that name. Only a function knows which values it gives.
    pub(crate) fn may_have(&self, name: &str, key: &str) -> bool {
        let need = self.get(name);
        let mut steps = need.all_steps().map(|(_, action)| action);
        need.template(key).is_some()
            || steps.any(|step| matches!(step.kind, Kind::Function(_)) || step.saves().any(|(saved, ..)| saved == key))
    }

    /// A line for each thing that it does, for the person who approves it.
    pub fn describe(&self, name: &str) -> Vec<String> {
        let need = self.get(name);
        let mut lines = Vec::new();
        if let Some(api) = &need.api {
            lines.push(format!("api: {}", api.url));
        }
        if let Some(cli) = &need.cli {
            lines.push(format!("cli: {}", cli.programs.join(", ")));
        }
        if let Some(origins) = &need.origins {
            lines.push(format!("origins: {}", origins.join(", ")));
        }
        for (part, action) in need.all_steps() {
            let by = action.by.as_ref().map(|by| format!(" (by {by})")).unwrap_or_default();
            lines.push(format!("{part}: {action}{by}"));
        }
        if need.is_made_by_scenario() {
            lines.push("madeByScenario: only `verify` uses its `create`".into());
        }
        if need.keep == Some(true) {
            lines.push("keep: what it creates is left behind".into());
        }
        lines
    }
}
