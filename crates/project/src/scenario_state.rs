//! Which of a scenario's stored records count now.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use readyproof_json::MisuseCode;
use readyproof_readiness::Approval;

use crate::{
    batch::Batch,
    error::{Error, Result},
    file::Scenario,
    fingerprint::Changes,
    inputs::Inputs,
    project::Project,
    scratchpad::{ApprovalRecord, LastApproved, Reader, Records, VerificationRecord},
};

/// How far ahead of ours another machine's clock may be.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);
/// How many scenarios an error names.
const MAX_NAMED: usize = 5;

pub struct ScenarioState<'p> {
    pub scenario: &'p Scenario,
    pub inputs: Inputs,
    /// Only a current one.
    pub approval: Option<ApprovalRecord>,
    /// Only where there is no current approval.
    last_approved: Option<LastApproved>,
    /// The latest of these very inputs, however old.
    verification: Option<VerificationRecord>,
    pub has_expired: bool,
}

impl ScenarioState<'_> {
    /// Only one whose observations count.
    pub fn verification(&self) -> Option<&VerificationRecord> {
        self.verification.as_ref().filter(|_| self.approval.is_some() && !self.has_expired)
    }
}

impl Project {
    /// Whether the scenario has a current approval. One that the project does not have has none.
    pub fn is_approved(&self, test_id: &str) -> Result<bool> {
        let Some(scenario) = self.scenario(test_id) else { return Ok(false) };
        let states = self.batch_of(scenario.batch(), vec![scenario]).states(&Reader::open(self)?)?;
        Ok(states[0].approval.is_some())
    }

    fn is_recent(&self, at: Timestamp) -> bool {
        (-CLOCK_SKEW..=self.file.max_age()).contains(&Timestamp::now().duration_since(at))
    }

    fn has_inputs_of(&self, record: &ApprovalRecord, inputs: &Inputs) -> bool {
        let shared = self.shared_inputs(record.base_url_pattern.as_deref());
        record.inputs.scenario == inputs.scenario && shared.is_ok_and(|shared| shared.id == record.inputs.project)
    }
}

impl<'p> Batch<'p> {
    /// One for each scenario, in their order.
    pub fn states(&self, reader: &Reader) -> Result<Vec<ScenarioState<'p>>> {
        let project = self.project;
        let inspection = self.inspection()?;
        let mut states = Vec::new();
        for ((&scenario, requested), inputs) in self.scenarios.iter().zip(inspection.scenarios()).zip(self.inputs()?) {
            let Records { mut approvals, verifications } = reader.records(scenario.id())?;
            let current = approvals.iter().rposition(|record| {
                project.has_inputs_of(record, &inputs) && inspection.check_decision(&record.approval, requested).is_ok()
            });
            let (approval, last_approved) = match current {
                Some(position) => (Some(approvals.remove(position)), None),
                None => (None, reader.last_approved(scenario.id(), approvals)),
            };
            let verification = verifications.into_iter().rfind(|record| record.inputs == inputs);
            let has_expired = verification.as_ref().is_some_and(|record| !project.is_recent(record.observed_at));
            states.push(ScenarioState { scenario, inputs, approval, last_approved, verification, has_expired });
        }
        Ok(states)
    }

    /// Says why not, unless every selected scenario has a current approval.
    pub fn require_approval(&self, reader: &Reader, states: &[ScenarioState], selected: &HashSet<&str>) -> Result<()> {
        let unapproved = states.iter().filter(|state| state.approval.is_none()).map(|state| state.scenario.id());
        let lacking: Vec<_> = unapproved.filter(|test_id| selected.contains(test_id)).collect();
        if lacking.is_empty() {
            return Ok(());
        }
        // Asking for an approval is no advice where none can be given.
        if let Err(refusal) = self.inspection()?.check_approval(&Approval::default())
            && refusal.code == MisuseCode::ProductionEnvironment
        {
            return Err(refusal.into());
        }
        let changes = self.changes(reader, states, |test_id| selected.contains(test_id))?;
        let (code, problem) = if changes.is_empty() {
            (MisuseCode::ApprovalRequired, "has not been approved".into())
        } else {
            (MisuseCode::StaleReview, format!("has changed since it was approved ({})", changes.join("; ")))
        };
        let mut message = format!("batch `{}` {problem}; have a person run `readyproof approve`", self.name);
        if states.iter().any(|state| state.approval.is_some()) {
            let more = if lacking.len() > MAX_NAMED { " and more" } else { "" };
            let named = lacking[..lacking.len().min(MAX_NAMED)].join("`, `");
            message += &format!(", or leave out `{named}`{more} with `--id`, `--tag` or `--section`");
        }
        Err(Error::misuse(code, message))
    }

    /// What has ended the approvals of the scenarios that are meant. There is nothing to say of a batch that
    /// was never approved.
    pub fn changes(
        &self,
        reader: &Reader,
        states: &[ScenarioState],
        is_meant: impl Fn(&str) -> bool,
    ) -> Result<Vec<String>> {
        let needs_explaining = |state: &ScenarioState| state.approval.is_none() && is_meant(state.scenario.id());
        let was_approved = states.iter().any(|state| state.approval.is_some() || state.last_approved.is_some());
        if !was_approved || !states.iter().any(needs_explaining) {
            return Ok(Vec::new());
        }
        let mut changes = Changes::default();
        let mut compared = HashSet::new();
        for (state, now) in states.iter().zip(self.fingerprints()?).filter(|(state, _)| needs_explaining(state)) {
            let Some(last) = &state.last_approved else {
                changes.add_new_scenario(state.scenario.id());
                continue;
            };
            changes.add_scenario(state.scenario.id(), &last.fingerprint, &now);
            if compared.insert(&last.project)
                && let Some(earlier) = reader.shared_fingerprint(&last.project)?
            {
                // While its pattern matches, another server is no change.
                let under_pattern = self.project.shared_inputs(last.base_url_pattern.as_deref());
                let shared = under_pattern.or_else(|_| self.project.shared_inputs(None))?;
                changes.add_shared(&earlier, &shared.fingerprint);
            }
        }
        Ok(changes.lines())
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use readyproof_exec::{EnvironmentSources, Variables};
    use readyproof_json::Digest;
    use readyproof_readiness::Approval;

    use crate::Project;

    /// Of its two scenarios, only `a` has a need.
    fn open(root: &Path, definition: &str) -> Project {
        let parse = &|_| Ok(Variables::new());
        let sources = EnvironmentSources { inherited: Variables::new(), files: Vec::new(), parse };
        let mut project = Project::open(root, sources).unwrap();
        project.file.scenarios[0].needs.insert("admin".into(), Digest::of_bytes(definition.as_bytes()));
        project
    }

    #[test]
    fn a_changed_need_ends_the_approvals_of_the_scenarios_that_have_it() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        fs::write(root.join("readyproof.yaml"), "{ target: app, environment: test, baseUrl: 'http://app.test' }")
            .unwrap();
        fs::create_dir(root.join("scenarios")).unwrap();
        for name in ["scenarios/a.md", "scenarios/b.md"] {
            fs::write(root.join(name), "## Steps\n1. Go.\n## Expectations\n- One.\n").unwrap();
        }
        let approved = |project: &Project| ["a", "b", "gone"].map(|test_id| project.is_approved(test_id).unwrap());

        let project = open(root, "old");
        assert_eq!(approved(&project), [false, false, false]);
        let review_id = project.inspect(None).unwrap().batches[0].review.review_id.clone();
        let approval =
            Approval { review_id: review_id.clone(), disposable: true, evidence: "QA-7".into(), ..Approval::default() };
        project.approve(vec![approval], None, None).unwrap();
        assert_eq!(approved(&project), [true, true, false]);

        let project = open(root, "new");
        assert_eq!(approved(&project), [false, true, false]);
        let status = project.inspect(None).unwrap().batches.remove(0);
        assert_eq!(status.changes, ["needs: admin"]);
        assert_ne!(status.review.review_id, review_id);
    }
}
