//! Resolves a selection of tests into exactly what will run, in order.
//!
//! The runner sees nothing but a plan, and the review ID hashes the plan whole. A field added
//! here can therefore not change execution without also changing the ID.

use std::{collections::HashMap, num::NonZeroU32};

use serde::Serialize;

use crate::{
    hook::{HookAction, HookPhase},
    model::{CatalogTest, Executor, FailurePolicy, Section, Settings},
    validate::ValidCatalog,
};

const DEFAULT_TIMEOUT_MS: u32 = 30_000;
const DEFAULT_EXECUTION_TIMEOUT_MS: u32 = 600_000;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan<'c> {
    pub failure_policy: FailurePolicy,
    pub root: Scope<'c>,
}

/// The run or one section. Sections without a selected test are left out.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope<'c> {
    pub section_id: Option<&'c str>,
    pub before: Vec<PlannedHook<'c>>,
    pub tests: Vec<PlannedTest<'c>>,
    pub children: Vec<Scope<'c>>,
    pub after: Vec<PlannedHook<'c>>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlannedTest<'c> {
    pub id: &'c str,
    pub revision: &'c str,
    pub section_id: Option<&'c str>,
    pub prerequisites: &'c [String],
    pub steps: &'c [String],
    pub expectations: &'c [String],
    pub executor: Executor,
    /// Outermost first.
    pub instructions: Vec<&'c str>,
    pub evidence: &'c [String],
    pub retries: u32,
    pub timeout_ms: u32,
    pub execution_timeout_ms: u32,
    pub destinations: &'c [String],
    pub before_each: Vec<PlannedHook<'c>>,
    pub after_each: Vec<PlannedHook<'c>>,
    /// Outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<&'c str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlannedHook<'c> {
    pub phase: HookPhase,
    pub id: &'c str,
    pub action: &'c HookAction,
    pub timeout_ms: u32,
    /// Where the hook is declared: 0 on the catalog, and one more for each level below it.
    pub depth: usize,
}

impl ValidCatalog {
    pub fn plan(&self, is_selected: impl Fn(&CatalogTest) -> bool) -> Plan<'_> {
        let catalog = self.as_written();
        let mut tree = Tree::default();
        for section in &catalog.sections {
            tree.sections.entry(section.parent.as_deref()).or_default().push(section);
        }
        for test in catalog.tests.iter().filter(|test| is_selected(test)) {
            tree.tests.entry(test.section.as_deref()).or_default().push(test);
        }
        Plan {
            failure_policy: catalog.failure_policy.unwrap_or_default(),
            root: tree.scope(None, &Ancestry(vec![&catalog.settings])),
        }
    }
}

impl Plan<'_> {
    /// What verification runs: the same hooks, in one attempt for each test, with no steps to perform.
    pub fn for_verification(mut self) -> Self {
        self.root.remove_steps_and_retries();
        self
    }

    /// Gives each test's steps at least this long.
    pub fn allow_steps(&mut self, timeout_ms: u32) {
        self.root.allow_steps(timeout_ms);
    }
}

impl<'c> Scope<'c> {
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.children.is_empty()
    }

    /// Every test at or below this scope, in execution order.
    pub fn all_tests(&self) -> Vec<&PlannedTest<'c>> {
        self.tests.iter().chain(self.children.iter().flat_map(Self::all_tests)).collect()
    }

    /// The hooks of all six phases that run for one test, or `None` if it is not in this scope.
    pub fn hooks_around(&self, test_id: &str) -> Option<Vec<PlannedHook<'c>>> {
        let inner = match self.tests.iter().find(|test| test.id == test_id) {
            Some(test) => [&*test.before_each, &test.after_each].concat(),
            None => self.children.iter().find_map(|child| child.hooks_around(test_id))?,
        };
        Some([&*self.before, &inner, &self.after].concat())
    }

    /// Whether the run or section has hooks of its own, apart from those around each test.
    pub fn has_hooks(&self) -> bool {
        !self.before.is_empty() || !self.after.is_empty()
    }

    fn allow_steps(&mut self, timeout_ms: u32) {
        for test in &mut self.tests {
            test.execution_timeout_ms = test.execution_timeout_ms.max(timeout_ms);
        }
        for child in &mut self.children {
            child.allow_steps(timeout_ms);
        }
    }

    fn remove_steps_and_retries(&mut self) {
        for test in &mut self.tests {
            test.steps = &[];
            test.expectations = &[];
            test.retries = 0;
        }
        for child in &mut self.children {
            child.remove_steps_and_retries();
        }
    }
}

/// Sections and selected tests by the id of the section that holds them.
#[derive(Default)]
struct Tree<'c> {
    sections: HashMap<Option<&'c str>, Vec<&'c Section>>,
    tests: HashMap<Option<&'c str>, Vec<&'c CatalogTest>>,
}

impl<'c> Tree<'c> {
    fn scope(&self, section_id: Option<&'c str>, ancestry: &Ancestry<'c>) -> Scope<'c> {
        let (before, after) = match section_id {
            None => (HookPhase::BeforeRun, HookPhase::AfterRun),
            Some(_) => (HookPhase::BeforeSection, HookPhase::AfterSection),
        };
        let own_level = ancestry.0.len() - 1;
        let tests = self.tests.get(&section_id).into_iter().flatten();
        let sections = self.sections.get(&section_id).into_iter().flatten();
        Scope {
            section_id,
            before: ancestry.hooks(before, [own_level]),
            tests: tests.map(|test| ancestry.with(&test.settings).resolve(test)).collect(),
            children: sections
                .map(|section| self.scope(Some(&section.id), &ancestry.with(&section.settings)))
                .filter(|scope| !scope.is_empty())
                .collect(),
            after: ancestry.hooks(after, [own_level]),
        }
    }
}

/// Settings from the catalog inwards.
struct Ancestry<'c>(Vec<&'c Settings>);

impl<'c> Ancestry<'c> {
    fn with(&self, inner: &'c Settings) -> Self {
        Self([&*self.0, &[inner]].concat())
    }

    fn levels(&self) -> std::ops::Range<usize> {
        0..self.0.len()
    }

    fn resolve(&self, test: &'c CatalogTest) -> PlannedTest<'c> {
        PlannedTest {
            id: &test.id,
            revision: &test.revision,
            section_id: test.section.as_deref(),
            prerequisites: &test.prerequisites,
            steps: &test.steps,
            expectations: &test.expectations,
            executor: self.nearest(|settings| settings.executor).unwrap_or_default(),
            instructions: self.0.iter().filter_map(|settings| settings.instructions.as_deref()).collect(),
            evidence: self.nearest(|settings| settings.evidence.as_deref()).unwrap_or_default(),
            retries: self.nearest(|settings| settings.retries).unwrap_or_default(),
            timeout_ms: self.timeout_ms(),
            execution_timeout_ms: self
                .nearest(|settings| settings.execution_timeout_ms)
                .map_or(DEFAULT_EXECUTION_TIMEOUT_MS, NonZeroU32::get),
            destinations: self.nearest(|settings| settings.destinations.as_deref()).unwrap_or_default(),
            before_each: self.hooks(HookPhase::BeforeEach, self.levels()),
            after_each: self.hooks(HookPhase::AfterEach, self.levels().rev()),
            needs: self.0.iter().flat_map(|settings| &settings.needs).map(String::as_str).collect(),
            read_only: self.nearest(|settings| settings.read_only).unwrap_or_default(),
        }
    }

    fn nearest<T>(&self, value: impl Fn(&'c Settings) -> Option<T>) -> Option<T> {
        self.0.iter().rev().find_map(|settings| value(settings))
    }

    fn timeout_ms(&self) -> u32 {
        self.nearest(|settings| settings.timeout_ms).map_or(DEFAULT_TIMEOUT_MS, NonZeroU32::get)
    }

    /// The hooks of `phase` that the given levels declare, in the order of those levels.
    fn hooks(&self, phase: HookPhase, levels: impl IntoIterator<Item = usize>) -> Vec<PlannedHook<'c>> {
        let inherited_timeout = self.timeout_ms();
        let mut planned = Vec::new();
        for depth in levels {
            for hook in self.0[depth].hooks.get(&phase).into_iter().flatten() {
                let timeout_ms = hook.timeout_ms.map_or(inherited_timeout, NonZeroU32::get);
                planned.push(PlannedHook { phase, id: &hook.id, action: &hook.action, timeout_ms, depth });
            }
        }
        planned
    }
}
