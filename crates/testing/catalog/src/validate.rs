//! The rules that every catalog obeys, whether it came from files or from a caller.

use std::{
    collections::{HashMap, HashSet},
    sync::OnceLock,
};

use readyproof_json::{Misuse, MisuseCode};

use crate::{
    hook::{HookAction, HookPhase},
    model::{Catalog, CatalogTest, Settings},
};

pub(crate) const MAX_SECTION_DEPTH: usize = 32;
const MAX_RETRIES: u32 = 100;

/// A catalog whose ids are unique and whose sections form a tree.
#[derive(Debug)]
pub struct ValidCatalog {
    catalog: Catalog,
    positions: OnceLock<Positions>,
}

/// Where each id stands in the catalog's lists.
#[derive(Debug)]
pub(crate) struct Positions {
    pub tests: HashMap<String, usize>,
    pub sections: HashMap<String, usize>,
}

impl ValidCatalog {
    /// `path` locates the catalog among the caller's arguments.
    pub fn new(catalog: Catalog, path: &str) -> Result<Self, Misuse> {
        check(&catalog).map_err(|Problem { entry, key, code, message }| {
            let path = match entry {
                Entry::Catalog => format!("{path}.{key}"),
                Entry::Section(index) => format!("{path}.sections[{index}].{key}"),
                Entry::Test(index) => format!("{path}.tests[{index}].{key}"),
            };
            Misuse::new(code, path, message)
        })?;
        Ok(Self { catalog, positions: OnceLock::new() })
    }

    pub fn as_written(&self) -> &Catalog {
        &self.catalog
    }

    pub fn into_written(self) -> Catalog {
        self.catalog
    }

    pub fn tests(&self) -> &[CatalogTest] {
        &self.catalog.tests
    }

    pub(crate) fn positions(&self) -> &Positions {
        self.positions.get_or_init(|| Positions {
            tests: self.catalog.tests.iter().map(|test| test.id.clone()).zip(0..).collect(),
            sections: self.catalog.sections.iter().map(|section| section.id.clone()).zip(0..).collect(),
        })
    }
}

pub fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Entry {
    Catalog,
    Section(usize),
    Test(usize),
}

pub(crate) struct Problem {
    pub entry: Entry,
    /// The path inside the entry, such as `hooks.beforeEach[0].id`.
    pub key: String,
    pub code: MisuseCode,
    pub message: String,
}

impl Entry {
    fn invalid(self, key: &str, message: impl Into<String>) -> Problem {
        Problem { entry: self, key: key.into(), code: MisuseCode::InvalidRequest, message: message.into() }
    }

    fn over_limit(self, key: &str, message: String) -> Problem {
        Problem { code: MisuseCode::LimitExceeded, ..self.invalid(key, message) }
    }

    fn require_text(self, key: &str, text: &str) -> Result<(), Problem> {
        if is_blank(text) { Err(self.invalid(key, "must not be blank")) } else { Ok(()) }
    }

    fn require_texts(self, key: &str, texts: &[String]) -> Result<(), Problem> {
        match texts.iter().position(|text| is_blank(text)) {
            Some(index) => self.require_text(&format!("{key}[{index}]"), &texts[index]),
            None => Ok(()),
        }
    }
}

pub(crate) fn check(catalog: &Catalog) -> Result<(), Problem> {
    let sections = catalog.sections.iter().map(|section| (&*section.id, &section.description.file));
    let section_indices = unique_ids("section", Entry::Section, sections)?;
    let tests = catalog.tests.iter().map(|test| (&*test.id, &test.description.file));
    unique_ids("test", Entry::Test, tests)?;

    let enclosing = |entry: Entry, key: &str, id: &Option<String>| match id {
        None => Ok(Entry::Catalog),
        Some(id) => match section_indices.get(id.as_str()) {
            Some(&index) => Ok(Entry::Section(index)),
            None => Err(entry.invalid(key, format!("there is no section `{id}`"))),
        },
    };
    let mut entries = vec![(Entry::Catalog, &catalog.settings)];
    let mut parents = HashMap::new();
    for (index, section) in catalog.sections.iter().enumerate() {
        let entry = Entry::Section(index);
        parents.insert(entry, enclosing(entry, "parent", &section.parent)?);
        entries.push((entry, &section.settings));
    }
    for (index, test) in catalog.tests.iter().enumerate() {
        let entry = Entry::Test(index);
        check_test(entry, test)?;
        parents.insert(entry, enclosing(entry, "section", &test.section)?);
        entries.push((entry, &test.settings));
    }
    let ancestors = |entry: Entry| std::iter::successors(parents.get(&entry), |at| parents.get(*at)).copied();

    // Cycles come first, since a section below one would otherwise be reported as too deep.
    let section_entries = || (0..catalog.sections.len()).map(Entry::Section);
    let is_own_ancestor = |&entry: &Entry| ancestors(entry).take(MAX_SECTION_DEPTH).any(|at| at == entry);
    if let Some(entry) = section_entries().find(is_own_ancestor) {
        return Err(entry.invalid("parent", "this section is its own ancestor; break the cycle"));
    }
    if let Some(entry) = section_entries().find(|&entry| ancestors(entry).nth(MAX_SECTION_DEPTH).is_some()) {
        return Err(entry.over_limit("parent", format!("sections nest at most {MAX_SECTION_DEPTH} deep")));
    }

    let mut declared = HashSet::new();
    for &(entry, settings) in &entries {
        check_settings(entry, settings)?;
        declared.extend(hook_ids(settings).map(|(phase, _, id)| (entry, phase, id)));
    }
    for &(entry, settings) in &entries {
        let mut own = HashSet::new();
        for (phase, index, id) in hook_ids(settings) {
            if !own.insert((phase, id)) || ancestors(entry).any(|at| declared.contains(&(at, phase, id))) {
                let message = format!("a {phase} hook `{id}` already applies here; give this one another id");
                return Err(entry.invalid(&format!("hooks.{phase}[{index}].id"), message));
            }
        }
    }
    Ok(())
}

fn unique_ids<'c>(
    noun: &str,
    entry: fn(usize) -> Entry,
    ids_and_files: impl Iterator<Item = (&'c str, &'c Option<String>)>,
) -> Result<HashMap<&'c str, usize>, Problem> {
    let mut indices = HashMap::new();
    let mut files = Vec::new();
    for (index, (id, file)) in ids_and_files.enumerate() {
        entry(index).require_text("id", id)?;
        files.push(file);
        if let Some(first) = indices.insert(id, index) {
            let place = files[first].as_ref().map(|file| format!(" in {file}")).unwrap_or_default();
            return Err(entry(index).invalid("id", format!("duplicate {noun} id `{id}`, already used{place}")));
        }
    }
    Ok(indices)
}

fn check_test(entry: Entry, test: &CatalogTest) -> Result<(), Problem> {
    entry.require_text("revision", &test.revision)?;
    if test.steps.is_empty() {
        return Err(entry.invalid("steps", format!("test `{}` has no steps; list at least one", test.id)));
    }
    entry.require_texts("prerequisites", &test.prerequisites)?;
    entry.require_texts("steps", &test.steps)?;
    entry.require_texts("expectations", &test.expectations)
}

fn check_settings(entry: Entry, settings: &Settings) -> Result<(), Problem> {
    if settings.retries.is_some_and(|retries| retries > MAX_RETRIES) {
        return Err(entry.over_limit("retries", format!("at most {MAX_RETRIES} retries are allowed")));
    }
    entry.require_texts("evidence", settings.evidence.as_deref().unwrap_or_default())?;
    entry.require_texts("destinations", settings.destinations.as_deref().unwrap_or_default())?;
    for (&phase, hooks) in &settings.hooks {
        for (index, hook) in hooks.iter().enumerate() {
            let key = format!("hooks.{phase}[{index}]");
            if let Some(place) = required_place(phase, entry) {
                return Err(entry.invalid(&key, format!("{phase} hooks belong on {place}")));
            }
            entry.require_text(&format!("{key}.id"), &hook.id)?;
            let (HookAction::Function(text) | HookAction::Instruction(text) | HookAction::Need(text)) = &hook.action;
            if is_blank(text) {
                return Err(entry.invalid(&key, "its function or instruction must not be blank"));
            }
        }
    }
    Ok(())
}

/// Where hooks of `phase` belong, if that is not on `entry`.
fn required_place(phase: HookPhase, entry: Entry) -> Option<&'static str> {
    match phase {
        HookPhase::BeforeRun | HookPhase::AfterRun if entry != Entry::Catalog => Some("the catalog"),
        HookPhase::BeforeSection | HookPhase::AfterSection if !matches!(entry, Entry::Section(_)) => Some("a section"),
        _ => None,
    }
}

fn hook_ids(settings: &Settings) -> impl Iterator<Item = (HookPhase, usize, &str)> {
    settings
        .hooks
        .iter()
        .flat_map(|(&phase, hooks)| hooks.iter().enumerate().map(move |(index, hook)| (phase, index, hook.id.as_str())))
}
