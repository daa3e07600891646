//! Records a person's decisions. A person approves a batch's review, and each scenario keeps that decision.

use std::collections::HashMap;

use jiff::Timestamp;
use readyproof_readiness::Approval;

use crate::{
    batch::Batch,
    error::{Error, Result},
    inputs::Inputs,
    project::Project,
    scenario_state::ScenarioState,
    scratchpad::{ApprovalRecord, Writer},
    status::BatchStatus,
};

impl Project {
    /// Each approval's review ID says which batch it is for. If one is refused, none is recorded.
    pub fn approve(
        &self,
        approvals: Vec<Approval>,
        only_batch: Option<&str>,
        base_url_pattern: Option<&str>,
    ) -> Result<Vec<BatchStatus>> {
        let shared = self.shared_inputs(base_url_pattern)?;
        let batches = self.batches_approved_by(&approvals, only_batch)?;
        let mut writer = Writer::open(self)?;
        let approved_at = Timestamp::now();

        let mut records = Vec::new();
        let mut statuses = Vec::new();
        for (batch, approval) in batches.iter().zip(&approvals) {
            let inspection = batch.inspection()?;
            let mut states = batch.states(&writer.reader)?;
            let fingerprints = batch.fingerprints()?;
            for position in positions_to_approve(&states, base_url_pattern) {
                inspection.check_decision(approval, &inspection.scenarios()[position])?;
                let state = &mut states[position];
                let record = ApprovalRecord {
                    test_id: state.scenario.id().into(),
                    approval: approval.clone(),
                    approved_at,
                    base_url_pattern: base_url_pattern.map(String::from),
                    inputs: Inputs { project: shared.id.clone(), scenario: state.inputs.scenario },
                    fingerprint: fingerprints[position].clone(),
                };
                state.approval = Some(record.clone());
                records.push(record);
            }
            statuses.push(batch.status(&writer.reader, &states)?);
        }
        writer.save_approvals(&records, &shared)?;
        Ok(statuses)
    }

    /// One for each approval.
    fn batches_approved_by(&self, approvals: &[Approval], only_batch: Option<&str>) -> Result<Vec<Batch<'_>>> {
        let mut unseen = self.each_batch(only_batch)?;
        let mut by_review_id = HashMap::new();
        let mut batches = Vec::new();
        for approval in approvals {
            // Batches are inspected only as far as needed, so a fault in a later one does not stand in the way.
            while !by_review_id.contains_key(&approval.review_id) {
                let batch = unseen.next().ok_or_else(|| {
                    Error::stale("that is not a current review ID; run `readyproof inspect`, and review what it shows")
                })?;
                by_review_id.insert(batch.inspection()?.review_id().clone(), batch);
            }
            batches.push(by_review_id[&approval.review_id].clone());
        }
        Ok(batches)
    }
}

/// The scenarios that lack an approval, or lack this pattern. The others keep theirs, and their files stay as
/// they are. Where nothing is lacking, the decision is meant to replace the earlier ones.
pub fn positions_to_approve(states: &[ScenarioState], base_url_pattern: Option<&str>) -> Vec<usize> {
    let is_covered =
        |record: &ApprovalRecord| base_url_pattern.is_none() || record.base_url_pattern.as_deref() == base_url_pattern;
    let all = 0..states.len();
    let lacking: Vec<_> = all.clone().filter(|&each| !states[each].approval.as_ref().is_some_and(is_covered)).collect();
    if lacking.is_empty() { all.collect() } else { lacking }
}
