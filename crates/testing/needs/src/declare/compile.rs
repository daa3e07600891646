//! Turns a scenario's needs into ordinary hooks and bindings.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroU32,
};

use readyproof_catalog::{Hook, HookAction};
use readyproof_json::Digest;
use readyproof_readiness::{Binding, BindingKind};

use super::{
    action::{Action, Kind},
    check::Fault,
    extent::require_few_needs,
    need::{Need, Part},
    needs::Needs,
    template::{Name, placeholders_in},
};

pub const MECHANISM: &str = "needs";
/// Every scenario needs the application. This need is made first, and its after-hook comes last.
pub const BASE_URL: &str = "baseUrl";

/// Each step has a deadline of its own, so this one only has to outlast them.
const HOOK_TIMEOUT_MS: u32 = 300_000;

#[derive(Default)]
pub struct Compiled {
    /// As the scenario lists them. Its worker gets these, and nothing of their parents.
    pub listed: Vec<String>,
    pub before_each: Vec<Hook>,
    pub after_each: Vec<Hook>,
    pub bindings: Vec<Binding>,
    /// The ids of the bindings whose tool no probe calls, with what to do about each.
    pub unprobed: Vec<(String, String)>,
    /// Of each need that it uses, parents too.
    pub digests: BTreeMap<String, Digest>,
    /// The values that its text mentions, as `need.key`.
    pub mentioned: BTreeSet<String>,
    /// The steps of its `check` blocks.
    pub checks: Vec<Action>,
}

/// What a binding is about. Its id is `NEED:PART`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BindingPart {
    Exists,
    SignedIn,
    Tool,
    Gone,
}

impl BindingPart {
    pub fn of(binding: &Binding) -> (&str, Self) {
        let need = binding.id.split(':').next().unwrap_or_default();
        let part = match binding.kind {
            BindingKind::Authentication => Self::SignedIn,
            BindingKind::Action => Self::Tool,
            BindingKind::Cleanup => Self::Gone,
            _ => Self::Exists,
        };
        (need, part)
    }
}

impl Needs {
    /// `texts` are the scenario's instructions, prerequisites, steps and expectations.
    pub fn compile(&self, listed: &[String], texts: &[&str]) -> Result<Compiled, Fault> {
        let mut compiled = Compiled::default();
        for name in listed {
            if self.find(name).is_none() {
                return Err(self.unknown(name));
            }
            if !compiled.listed.contains(name) {
                compiled.listed.push(name.clone());
                require_few_needs(compiled.listed.len())?;
            }
        }
        self.check_tool_names(&compiled.listed)?;
        compiled.mentioned = self.mentioned_in(texts, listed)?;

        let ordered = self.in_order(listed.iter().map(String::as_str));
        require_few_needs(ordered.len())?;
        compiled.before_each.push(hook(BASE_URL));
        compiled.bindings.push(binding(BASE_URL.into(), BindingKind::Environment));
        for &name in &ordered {
            let need = self.get(name);
            compiled.digests.insert(name.into(), self.digest(name));
            compiled.before_each.push(hook(name));
            if need.exists.is_some() {
                let kind = if need.create.is_some() { BindingKind::Fixture } else { BindingKind::Environment };
                compiled.bindings.push(binding(format!("{name}:exists"), kind));
            }
        }
        for name in compiled.listed.iter().filter(|name| self.get(name).sign_in.is_some()) {
            let signed_in = binding(format!("{name}:signedIn"), BindingKind::Authentication);
            compiled.bindings.push(Binding { role: Some(name.as_str().into()), ..signed_in });
        }
        // These come last, since a probe of a tool may change what the others look at.
        for name in &compiled.listed {
            for (tool, is_probed) in tools_of(name, self.get(name)) {
                let id = format!("{name}:tool:{tool}");
                if !is_probed {
                    let advice = format!("no probe calls `{tool}` of need `{name}`; call it in the need's `probe`");
                    compiled.unprobed.push((id.clone(), advice));
                }
                compiled.bindings.push(binding(id, BindingKind::Action));
            }
        }
        for &name in ordered.iter().rev().filter(|name| self.get(name).is_owed()) {
            compiled.bindings.push(binding(format!("{name}:gone"), BindingKind::Cleanup));
            if self.get(name).remove.is_some() && !self.get(name).is_for_run() {
                compiled.after_each.push(hook(name));
            }
        }
        compiled.after_each.push(hook(BASE_URL));
        Ok(compiled)
    }

    fn check_tool_names(&self, listed: &[String]) -> Result<(), Fault> {
        let mut owners = BTreeMap::new();
        for name in listed {
            for (tool, _) in self.get(name).named_tools() {
                if let Some(other) = owners.insert(tool, name) {
                    return Err(Fault::new(name, format!("needs `{other}` and `{name}` both have a tool `{tool}`")));
                }
            }
        }
        Ok(())
    }

    fn mentioned_in(&self, texts: &[&str], listed: &[String]) -> Result<BTreeSet<String>, Fault> {
        let mut mentioned = BTreeSet::new();
        for (name, _) in texts.iter().flat_map(|text| placeholders_in(text)) {
            let is_of_need = matches!(Name::parse(&name), Name::Value { need, .. } if self.find(need).is_some());
            // In a scenario with no needs, any other `${…}` is only text.
            if listed.is_empty() && !is_of_need {
                continue;
            }
            let problem = match Name::parse(&name) {
                Name::Value { need, .. } if !listed.iter().any(|each| each == need) => {
                    format!("is of `{need}`, which is not among the scenario's `needs`")
                }
                Name::Value { need, key } if !self.may_have(need, key) => {
                    format!("is no value, secret or saved value of `{need}`")
                }
                Name::Value { need, key }
                    if self.get(need).is_made_by_scenario() && self.get(need).template(key).is_none() =>
                {
                    format!("is saved only once the scenario has made `{need}`")
                }
                Name::Value { .. } => {
                    mentioned.insert(name);
                    continue;
                }
                _ => "is not written `${NEED.NAME}`".into(),
            };
            let problem = format!("`${{{name}}}` {problem}; to mean those very characters, write `$${{{name}}}`");
            return Err(Fault::new(format!("${{{name}"), problem));
        }
        Ok(mentioned)
    }
}

/// Each tool that the need gives a worker, and whether its probe calls that.
fn tools_of(name: &str, need: &Need) -> Vec<(String, bool)> {
    let is_own = |by: &Option<String>| by.as_deref().is_none_or(|by| by == name || by == "self");
    let calls = |is_it: &dyn Fn(&Kind) -> bool| {
        need.steps(Part::Probe).iter().any(|action| is_own(&action.by) && is_it(&action.kind))
    };
    let mut tools = Vec::new();
    if need.api.is_some() {
        tools.push(("http".into(), calls(&|kind| matches!(kind, Kind::Http(_)))));
    }
    for program in need.cli.iter().flat_map(|cli| &cli.programs) {
        let is_probed = calls(&|kind| matches!(kind, Kind::Command(check) if check.run[0] == *program));
        tools.push((format!("command {program}"), is_probed));
    }
    for (tool, _) in need.named_tools() {
        tools.push((tool.clone(), calls(&|kind| matches!(kind, Kind::Tool { name, .. } if name == tool))));
    }
    if tools.is_empty() && need.probe.is_some() {
        tools.push(("secrets".into(), true));
    }
    tools
}

fn hook(name: &str) -> Hook {
    let timeout_ms = NonZeroU32::new(HOOK_TIMEOUT_MS);
    Hook { id: format!("need:{name}"), timeout_ms, action: HookAction::Need(name.into()) }
}

fn binding(id: String, kind: BindingKind) -> Binding {
    Binding { id: id.into(), kind, mechanism: MECHANISM.into(), hook: None, custom_integration: None, role: None }
}
