//! Finds what is wrong with the declarations, before anything runs.

use std::collections::{BTreeMap, BTreeSet};

use readyproof_exec::Environment;
use readyproof_files::{parse_yaml_snippet, server_of};
use readyproof_steps::{STEPS, Step, split_check_blocks};

use super::{
    action::{Action, Actions, Kind},
    compile::BASE_URL,
    extent::{Extents, require_few_entries},
    need::{Need, Part},
    needs::Needs,
    template::{Name, placeholders_in},
};
use crate::supply::Source;

/// How many needs an error lists.
const MAX_NAMED: usize = 30;
const RESERVED_NAMES: [&str; 4] = ["self", "input", "saved", BASE_URL];
const RESERVED_TOOLS: [&str; 2] = ["brief", "report"];
const RESERVED_INPUTS: [&str; 6] = ["by", "save", "saveSecret", "contains", "expectation", "step"];

/// What the rest of the project has.
pub struct Surroundings<'p> {
    pub environment: &'p Environment,
    /// The variables that an approval is bound to.
    pub bound: &'p [String],
    /// The host's exports.
    pub functions: &'p BTreeSet<String>,
}

#[derive(Debug)]
pub struct Fault {
    /// `None` if the fault is in a scenario.
    pub need: Option<String>,
    /// A text on the line that is at fault.
    pub near: String,
    pub problem: String,
}

impl Fault {
    pub(super) fn new(near: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { need: None, near: near.into(), problem: problem.into() }
    }
}

pub(super) type Checked = Result<(), Fault>;

pub(super) fn check(needs: &Needs, surroundings: &Surroundings) -> Checked {
    let blame = |name: &String| {
        let name = name.clone();
        move |fault: Fault| Fault { problem: format!("need `{name}`: {}", fault.problem), need: Some(name), ..fault }
    };
    let mut extents = Extents::new(needs);
    for (name, need) in needs.iter() {
        require_few_entries(need).map_err(blame(name))?;
        extents.check_parents(name).map_err(blame(name))?;
    }
    for (name, need) in needs.iter() {
        let ancestors = needs.ancestors(name);
        Checker { needs, surroundings, name, need, ancestors }.check().map_err(blame(name))?;
        extents.check_values(name).map_err(blame(name))?;
    }
    Ok(())
}

impl Needs {
    /// The steps of a scenario's `check` blocks, which may use its needs and their parents.
    pub fn authors_checks(
        &self,
        listed: &[String],
        expectations: &[String],
        surroundings: &Surroundings,
    ) -> Result<Vec<Action>, Fault> {
        let ancestors = self.in_order(listed.iter().map(String::as_str));
        let checker = Checker { needs: self, surroundings, name: BASE_URL, need: self.get(BASE_URL), ancestors };
        let mut checks = Vec::new();
        for (number, expectation) in (1..).zip(expectations) {
            for block in split_check_blocks(expectation).1 {
                let line = |number: usize| block.lines().nth(number.saturating_sub(1)).unwrap_or("check").trim();
                let read = parse_yaml_snippet::<Actions>(&unindented(block)).map_err(|error| {
                    Fault::new(line(error.line), format!("in its `check` block: {}", error.problem))
                })?;
                let steps = read.map(|actions| actions.0).unwrap_or_default();
                steps.iter().try_for_each(|step| checker.check_step(Part::Check, step))?;
                if !steps.iter().any(|step| step.as_call().can_check()) {
                    return Err(Fault::new(
                        line(1),
                        "this `check` block could not fail; add an `expect`, an `http` or a `command`",
                    ));
                }
                checks.extend(steps.into_iter().map(|step| Action { expectation: Some(number), ..step }));
            }
        }
        Ok(checks)
    }
}

/// An editor may indent a whole block with a tab, which YAML forbids.
fn unindented(block: &str) -> String {
    let indentation = &block[..block.len() - block.trim_start_matches([' ', '\t']).len()];
    block.split_inclusive('\n').map(|line| line.strip_prefix(indentation).unwrap_or(line)).collect()
}

impl Needs {
    pub(super) fn unknown(&self, name: &str) -> Fault {
        let mut known: Vec<_> = self.iter().map(|(name, _)| name.as_str()).take(MAX_NAMED + 1).collect();
        if let Some(first_left_out) = known.get_mut(MAX_NAMED) {
            *first_left_out = "and more";
        }
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        Fault::new(name, format!("there is no need `{name}`; the project file declares {known}"))
    }
}

struct Checker<'c> {
    needs: &'c Needs,
    surroundings: &'c Surroundings<'c>,
    name: &'c str,
    need: &'c Need,
    ancestors: Vec<&'c str>,
}

/// Where a text stands, which decides the placeholders that it may have.
#[derive(Clone, Copy)]
enum Within<'c> {
    Value,
    Setting,
    Steps(Part<'c>),
}

impl Checker<'_> {
    fn check(&self) -> Checked {
        let need = self.need;
        require_name(self.name, &RESERVED_NAMES)?;
        self.check_shape()?;
        self.check_scope()?;
        for (key, template) in need.values.iter().chain(&need.secrets) {
            require_name(key, &[])?;
            if need.values.contains_key(key) && need.secrets.contains_key(key) {
                return Err(Fault::new(key, format!("`{key}` is both a value and a secret")));
            }
            self.check_text(template, Within::Value)?;
        }
        need.settings().into_iter().try_for_each(|text| self.check_text(text, Within::Setting))?;
        for url in need.api.iter().map(|api| &api.url).chain(need.origins.iter().flatten()) {
            self.check_server(url)?;
        }
        for (name, tool) in need.named_tools() {
            let steps = STEPS.iter().map(|(step, _)| *step);
            require_name(name, &steps.chain(RESERVED_TOOLS).collect::<Vec<_>>())?;
            tool.inputs.keys().try_for_each(|input| require_name(input, &RESERVED_INPUTS))?;
        }
        need.all_steps().try_for_each(|(part, action)| self.check_step(part, action))
    }

    fn check_shape(&self) -> Checked {
        let need = self.need;
        let has_tools = need.api.is_some() || need.cli.is_some() || need.tools.is_some();
        let goes_with_parent = self
            .ancestors
            .iter()
            .map(|name| self.needs.get(name))
            .any(|ancestor| ancestor.remove.is_some() && ancestor.is_for_run() == need.is_for_run());
        let rules = [
            (
                need.create.is_some() && need.exists.is_none(),
                "create",
                "`create` needs an `exists` that shows what it made",
            ),
            (
                need.remove.is_some() && need.create.is_none(),
                "remove",
                "`remove` needs a `create`, by which `verify` proves it; if the scenario makes the data, add `madeByScenario: true` too",
            ),
            (
                need.is_made_by_scenario()
                    && (need.remove.is_none() || need.is_role() || need.is_for_run() || has_tools),
                "madeByScenario",
                "what a scenario makes needs a `remove`, and cannot be a role, have tools or last for the run",
            ),
            (
                need.parents.iter().any(|parent| self.needs.get(parent).is_made_by_scenario()),
                "needs",
                "a parent is `madeByScenario`, and so is not there yet when this is made",
            ),
            (
                need.is_anonymous() && (need.sign_in.is_some() || need.is_for_run()),
                "anonymous",
                "an anonymous role has no `signIn`, and no `scope: run`",
            ),
            (need.remove.is_some() && need.keep == Some(true), "keep", "it has both `remove` and `keep`; choose one"),
            (
                need.is_owed() && need.remove.is_none() && !goes_with_parent,
                "create",
                "nothing removes what it creates; give it a `remove`, a parent that takes it along, or `keep: true`",
            ),
            (
                need.sign_in.is_some() && need.signed_in.is_none(),
                "signIn",
                "`signIn` needs a `signedIn` that shows it worked; a visitor has `anonymous: true` in place of both",
            ),
            (need.signed_in.is_some() && need.sign_in.is_none(), "signedIn", "`signedIn` needs a `signIn`"),
            (need.cli.as_ref().is_some_and(|cli| cli.programs.is_empty()), "programs", "list at least one program"),
            (
                need.probe.is_some() && !has_tools && need.secrets.is_empty(),
                "probe",
                "it has no tool or secret to probe",
            ),
        ];
        match rules.into_iter().find(|(is_broken, ..)| *is_broken) {
            Some((_, near, problem)) => Err(Fault::new(near, problem)),
            None => Ok(()),
        }
    }

    /// What lasts for the run cannot rest on what each attempt has anew.
    fn check_scope(&self) -> Checked {
        for name in self.ancestors.iter().filter(|_| self.need.is_for_run()) {
            let ancestor = self.needs.get(name);
            let texts = ancestor.all_texts();
            let mut names = texts.iter().flat_map(|text| placeholders_in(text));
            let varies = names.any(|(name, _)| matches!(Name::parse(&name), Name::Unique | Name::Random));
            if !ancestor.is_for_run() && (ancestor.create.is_some() || ancestor.is_role() || varies) {
                return Err(Fault::new(
                    "scope",
                    format!("it is made once for the run, so give `{name}` `scope: run` too"),
                ));
            }
        }
        Ok(())
    }

    fn check_step(&self, part: Part, action: &Action) -> Checked {
        let (step, _) = action.parts();
        let wrong = |problem: &str| Err(Fault::new(&step, format!("`{step}` in `{part}`: {problem}")));
        let by = action.by.as_ref().map(|by| self.require_known(by, by)).transpose()?.map(|by| self.needs.get(by));
        action.texts().iter().try_for_each(|text| self.check_text(text, Within::Steps(part)))?;
        for (key, source, _) in action.saves() {
            require_name(key, &[])?;
            Source::parse(source).map_err(|problem| Fault::new(key, format!("saving `{key}`: {problem}")))?;
            if self.need.template(key).is_some() {
                return Err(Fault::new(key, format!("`{key}` is saved, so it cannot be a value or a secret too")));
            }
            let mut making = [Part::Create, Part::Exists].into_iter().flat_map(|part| self.need.steps(part));
            // Cleanup would then remove, and look for, something else than was made.
            if matches!(part, Part::Probe | Part::Tool(_))
                && making.any(|step| step.saves().any(|(saved, ..)| saved == key))
            {
                return Err(Fault::new(key, format!("`{part}` would replace the saved `{key}`; choose another name")));
            }
        }
        let saves = action.saves().next().is_some();
        match &action.kind {
            Kind::Page(_) if by.is_some_and(|by| !by.is_role()) => {
                wrong("`by` must name a need that has `signIn`, or is `anonymous`")
            }
            Kind::Page(page) => match &**page {
                Step::Expect(expectation) if !saves => expectation.check().or_else(wrong),
                Step::ReadText { .. } | Step::Snapshot { .. } => Ok(()),
                _ if saves => wrong("it reads nothing to save; use `read_text`"),
                _ => Ok(()),
            },
            Kind::Http(_) if by.is_some_and(|by| by.api.is_none() && !by.is_role()) => {
                wrong("`by` must name a need that has `api` or `signIn`")
            }
            Kind::Http(check) if part == Part::Exists && check.changes_data() => wrong("it must only look"),
            Kind::Http(check) => check.validate().or_else(wrong).and_then(|()| self.check_server(&check.url)),
            Kind::Command(_) if by.is_some_and(|by| by.cli.is_none()) => wrong("`by` must name a need that has `cli`"),
            Kind::Command(check) if check.run.is_empty() => wrong("list the program and its arguments"),
            Kind::Function(_) if !matches!(part, Part::Create | Part::Remove | Part::SignIn) => {
                wrong("a function can be called only in `create`, `remove` and `signIn`")
            }
            Kind::Function(function) if !self.surroundings.functions.contains(&function.name) => {
                Err(Fault::new(&function.name, format!("the host does not export `{}`", function.name)))
            }
            Kind::Tool { name, inputs } => self.check_tool_call(part, name, inputs),
            Kind::Command(_) | Kind::Totp(_) | Kind::Function(_) => Ok(()),
        }?;
        if part == Part::Exists && !self.need.steps(part).iter().any(can_show_absence) {
            return wrong("it could not fail; add an `expect`, an `http` or a `command`");
        }
        Ok(())
    }

    fn check_tool_call(&self, part: Part, name: &str, inputs: &BTreeMap<String, String>) -> Checked {
        let Some((_, tool)) = self.need.named_tools().find(|(known, _)| *known == name && part == Part::Probe) else {
            return Err(Fault::new(name, format!("there is no step `{name}`; only `probe` can call a named tool")));
        };
        let given: BTreeSet<_> = inputs.keys().filter(|key| *key != "contains").collect();
        if given != tool.inputs.keys().collect() {
            let wanted: Vec<_> = tool.inputs.keys().collect();
            return Err(Fault::new(name, format!("`{name}` takes the inputs {wanted:?}")));
        }
        Ok(())
    }

    fn check_text(&self, template: &str, within: Within) -> Checked {
        for (name, has_default) in placeholders_in(template) {
            let near = format!("${{{name}");
            let wrong = |problem: &str| Err(Fault::new(&near, format!("`${{{name}}}` {problem}")));
            match (Name::parse(&name), within) {
                (Name::Random, Within::Value) | (Name::Unique, _) => {}
                (Name::Random, _) => return wrong("belongs in `secrets`"),
                (Name::Input(key), Within::Steps(Part::Tool(tool)))
                    if self.need.named_tools().any(|(name, named)| name == tool && named.inputs.contains_key(key)) => {}
                (Name::Input(_), _) => return wrong("is not among the `inputs` of a tool here"),
                (Name::Value { need, key }, _) => {
                    let need = self.require_known(need, &near)?;
                    if !self.needs.may_have(need, key) {
                        return wrong(&format!("is no value, secret or saved value of `{need}`"));
                    }
                    if need == self.name && self.is_unknown_in_a_run(key, within) {
                        return wrong("is unknown in a run, where the scenario makes it; save it in these same steps");
                    }
                }
                // One in capitals may be set only where the scenarios run. It blocks those that need it.
                (Name::Variable(variable), _) => {
                    let is_in_capitals = !variable.is_empty()
                        && variable.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
                    if !is_in_capitals && !has_default && self.surroundings.environment.get(variable).is_none() {
                        return wrong("is not `${unique}`, `${random}`, `${NEED.NAME}` or a variable that is set");
                    }
                }
            }
        }
        Ok(())
    }

    fn is_unknown_in_a_run(&self, key: &str, within: Within) -> bool {
        let Within::Steps(part @ (Part::Exists | Part::Remove)) = within else { return false };
        let is_saved = self.need.steps(part).iter().flat_map(Action::saves).any(|(saved, ..)| saved == key);
        self.need.is_made_by_scenario() && self.need.template(key).is_none() && !is_saved
    }

    fn check_server(&self, url: &str) -> Checked {
        for (name, _) in placeholders_in(&server_of(url)) {
            if matches!(Name::parse(&name), Name::Variable(_)) && !self.surroundings.bound.contains(&name) {
                let problem =
                    "chooses a server, so list it in `identityEnv`; an approval must not carry over to another";
                return Err(Fault::new(format!("${{{name}"), format!("`{name}` {problem}")));
            }
        }
        Ok(())
    }

    /// Gives the name with `self` resolved.
    fn require_known<'n>(&'n self, name: &'n str, near: &str) -> Result<&'n str, Fault> {
        if name == "self" || name == self.name {
            return Ok(self.name);
        }
        if self.needs.find(name).is_none() {
            return Err(Fault { near: near.into(), ..self.needs.unknown(name) });
        }
        if !self.ancestors.contains(&name) {
            return Err(Fault::new(near, format!("it uses `{name}`, so list that in its `needs`")));
        }
        Ok(name)
    }
}

fn can_show_absence(action: &Action) -> bool {
    match &action.kind {
        Kind::Page(step) => matches!(**step, Step::Expect(_)) || action.saves().next().is_some(),
        Kind::Http(_) | Kind::Command(_) => true,
        _ => false,
    }
}

fn require_name(name: &str, reserved: &[&str]) -> Checked {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if name.is_empty() || !is_plain {
        return Err(Fault::new(name, format!("the name `{name}` may have only letters, digits, `-` and `_`")));
    }
    if reserved.contains(&name) {
        return Err(Fault::new(name, format!("the name `{name}` is taken; choose another")));
    }
    Ok(())
}
