//! The files that a step finds: a copy of the hashed inputs in place of the project, and the installed tools.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
};

use readyproof_evidence_ledger::{Error, Ledger, Result};
use readyproof_exec::{Access, Protected, View};

use crate::{inputs::Inputs, task_file::Configuration, tools::Tools};

pub struct Workspace {
    project: PathBuf,
    home: Option<PathBuf>,
    /// Of the inputs' copies, in the order of `Inputs::all`.
    places: Vec<PathBuf>,
    tools: Vec<PathBuf>,
    protected: Protected,
}

/// What stands in the artifact's place.
#[derive(Clone, Copy, PartialEq)]
pub enum Artifact {
    Whole,
    Emptied,
}

impl Workspace {
    /// Refuses what could not work in the copy, before a run id is spent on it.
    pub fn new(ledger: &Ledger, inputs: &Inputs, configuration: &Configuration) -> Result<Self> {
        let project = ledger.root();
        let places: Vec<_> = inputs.all().map(|input| without_dots(&project.join(&input.path))).collect();
        let access = Access::of_grant(ledger.environment(), &[], project.into());
        let commands = [&configuration.command, &configuration.security.command];
        let mut tools = Tools::common(project, &places, &access);
        for command in commands {
            tools.add_program(command, &access);
        }
        let workspace = Self {
            project: project.into(),
            home: access.variable("HOME").map(PathBuf::from),
            tools: tools.into_paths(),
            places,
            protected: ledger.protected_files()?,
        };
        workspace.require_fit_to_copy(inputs)?;
        for argument in commands.into_iter().flatten() {
            workspace.require_hashed(argument)?;
        }
        Ok(workspace)
    }

    /// Otherwise a task could hand its candidate any of our files, by listing it.
    pub fn require_granted(&self, inputs: &Inputs, granted: &[PathBuf]) -> std::result::Result<(), String> {
        let allowed: Vec<_> = granted.iter().chain([&self.project]).flat_map(|path| path.canonicalize()).collect();
        for input in inputs.all() {
            let real = self.project.join(&input.path).canonicalize();
            if !real.is_ok_and(|real| allowed.iter().any(|folder| real.starts_with(folder))) {
                return Err(format!("{} is outside the project, and not among the grant's `paths`", input.path));
            }
        }
        Ok(())
    }

    /// `granted` are the paths that the grant adds to the tools.
    pub fn view<'a>(&'a self, inputs: &'a Inputs, artifact: Artifact, granted: &[PathBuf]) -> View<'a> {
        let mut copies: BTreeMap<_, _> =
            self.places.iter().cloned().zip(inputs.all().map(|input| input.bytes.as_slice())).collect();
        if artifact == Artifact::Emptied {
            copies.insert(without_dots(&self.project.join(&inputs.candidate.path)), &[]);
        }
        View {
            shown: self.tools.iter().chain(granted).cloned().collect(),
            emptied: self.home.iter().chain([&self.project]).cloned().collect(),
            copies,
            hidden: &self.protected.hidden,
        }
    }

    fn require_fit_to_copy(&self, inputs: &Inputs) -> Result<()> {
        let mut digests = BTreeMap::new();
        for (input, place) in inputs.all().zip(&self.places) {
            let refused = Error::at(Path::new(&input.path));
            if self.protected.hides(&self.project.join(&input.path)) {
                return Err(refused("a key, a file of variables or a part of the ledger cannot be an input"));
            }
            // `link/../a` and `a` can be two files.
            if *digests.entry(place).or_insert(input.sha256) != input.sha256 {
                return Err(refused("another input has its place in the copy; write its path without `..`"));
            }
        }
        Ok(())
    }

    fn require_hashed(&self, argument: &str) -> Result<()> {
        let path = without_dots(&self.project.join(argument));
        let is_there = self.places.contains(&path) || self.tools.iter().any(|tool| self.holds_as_tool(tool, &path));
        if path.starts_with(&self.project) && path.is_file() && !is_there {
            return Err(Error::invalid(format_args!(
                "the configuration names `{argument}`, which is neither the task's `artifact` nor in its `context`"
            )));
        }
        Ok(())
    }

    /// A project can itself lie in a folder such as `/usr`.
    fn holds_as_tool(&self, tool: &Path, path: &Path) -> bool {
        path.starts_with(tool) && !self.project.starts_with(tool)
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
