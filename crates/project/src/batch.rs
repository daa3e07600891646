//! A batch of scenarios as a support request. Every command builds it here, from static facts, so
//! they all get one review ID.

use std::{
    slice,
    sync::{Arc, OnceLock},
};

use readyproof_json::{Digest, MisuseCode};
use readyproof_readiness::{HostFacts, Inspection, Request, RequestError};
use readyproof_runner::Support;

use crate::{
    error::{Error, Result},
    file::{Scenario, line_of},
    host_revision::{Server, host_revision},
    project::{BatchMembers, Project},
};

#[derive(Clone)]
pub struct Batch<'p> {
    pub project: &'p Project,
    pub name: &'p str,
    pub scenarios: Vec<&'p Scenario>,
    pub memo: Arc<BatchMemo>,
}

/// Each is made when a command first needs it.
#[derive(Default)]
pub struct BatchMemo {
    inspection: OnceLock<Inspection>,
    pub scenario_digests: OnceLock<Vec<Digest>>,
}

impl Project {
    /// The one that is named, or all of them, in the order of their first scenarios.
    pub(crate) fn batches(&self, name: Option<&str>) -> Result<Vec<Batch<'_>>> {
        Ok(self.each_batch(name)?.collect())
    }

    /// As `batches`, for a caller that may stop early.
    pub(crate) fn each_batch(&self, name: Option<&str>) -> Result<impl Iterator<Item = Batch<'_>> + use<'_>> {
        let members = match name {
            Some(name) => slice::from_ref(self.batch_members(name)?),
            None => &self.batch_list.members,
        };
        Ok(members.iter().map(|members| Batch::new(self, members)))
    }

    pub(crate) fn batch(&self, name: &str) -> Result<Batch<'_>> {
        Ok(Batch::new(self, self.batch_members(name)?))
    }

    /// A batch of just these scenarios, with a review ID of its own unless they are all that `name` has.
    pub(crate) fn batch_of<'p>(&'p self, name: &'p str, scenarios: Vec<&'p Scenario>) -> Batch<'p> {
        let has_the_same =
            |batch: &Batch| batch.scenarios.iter().map(|each| each.id()).eq(scenarios.iter().map(|each| each.id()));
        match self.batch(name) {
            Ok(batch) if has_the_same(&batch) => batch,
            _ => Batch { project: self, name, scenarios, memo: Arc::default() },
        }
    }

    fn batch_members(&self, name: &str) -> Result<&BatchMembers> {
        let all = &self.batch_list.members;
        let Some(&position) = self.batch_list.positions.get(name) else {
            let names: Vec<_> = all.iter().map(|members| members.name.as_str()).collect();
            return Err(Error::usage(format_args!("there is no batch `{name}`; the project has {}", names.join(", "))));
        };
        Ok(&all[position])
    }

    pub(crate) fn support(&self) -> Support {
        Support { runtime: self.runtime.clone(), functions: self.source.functions.clone() }
    }
}

impl<'p> Batch<'p> {
    fn new(project: &'p Project, members: &'p BatchMembers) -> Self {
        let scenarios = members.scenario_positions.iter().map(|&position| &project.file.scenarios[position]).collect();
        Self { project, name: &members.name, scenarios, memo: Arc::clone(&members.memo) }
    }

    pub fn inspection(&self) -> Result<&Inspection> {
        if let Some(inspection) = self.memo.inspection.get() {
            return Ok(inspection);
        }
        let inspection = self.inspect().map_err(|error| self.locate(error))?;
        Ok(self.memo.inspection.get_or_init(|| inspection))
    }

    fn inspect(&self) -> std::result::Result<Inspection, RequestError> {
        let project = self.project;
        let request = self.request();
        Request::require_size(serde_json::to_vec(&request).expect("a request has only string keys").len())?;
        let host = HostFacts { support: project.support(), mechanisms: project.file.mechanisms.clone() };
        let mut inspection = Inspection::new(request.validate()?, host);
        let has_own_probe = project.source.functions.contains("probe");
        for scenario in &self.scenarios {
            for binding in &scenario.bindings {
                if !has_own_probe && binding.probe.is_none() && !binding.is_implied {
                    let id = &binding.id;
                    let advice =
                        format!("nothing probes binding `{id}`; give it a `probe`, or export `probe` from the host");
                    inspection.mark_unprobed(scenario.id(), id, advice);
                }
            }
            for (id, advice) in project.needs.of_tests.get(scenario.id()).iter().flat_map(|compiled| &compiled.unprobed)
            {
                inspection.mark_unprobed(scenario.id(), id, advice.clone());
            }
        }
        Ok(inspection)
    }

    fn request(&self) -> Request {
        let Project { file, catalog, .. } = self.project;
        let requested = |scenario: &&Scenario| {
            let current_revision = catalog.test(scenario.id()).map_or("unknown", |test| &test.revision);
            readyproof_readiness::Scenario {
                test_id: scenario.id().into(),
                revision: scenario.revision.as_deref().unwrap_or(current_revision).into(),
                bindings: scenario.bindings.iter().map(Into::into).collect(),
            }
        };
        Request {
            target: file.target.value.clone(),
            revision: host_revision(self.project, &Server::of(self.project), &self.scenarios),
            environment: file.environment.value.clone(),
            catalog: catalog.subset(self.scenarios.iter().map(|scenario| scenario.id())),
            scenarios: self.scenarios.iter().map(requested).collect(),
        }
    }

    /// Turns a place in the request into a line of the project file.
    fn locate(&self, error: RequestError) -> Error {
        let (scenario, problem) = match error {
            RequestError::InScenario { index, misuse } => {
                let scenario = self.scenarios[index];
                (scenario, format!("scenario `{}`: {misuse}", scenario.id()))
            }
            RequestError::Elsewhere(misuse) if misuse.code == MisuseCode::LimitExceeded => {
                let advice = "by giving some scenarios another `batch`";
                (self.scenarios[0], format!("batch `{}`: {}, {advice}", self.name, misuse.problem))
            }
            RequestError::Elsewhere(misuse) => return misuse.into(),
        };
        Error::at(&self.project.path, line_of(&scenario.test_id), problem)
    }
}
