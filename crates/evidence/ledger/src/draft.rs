//! A record in the making. It grows by what the gate admits, and by artifacts.

use readyproof_evidence_model::{Admission, Evaluation, Grant, Kind, Outcomes, Record, Task};

pub struct Draft {
    pub(crate) record: Record,
    /// The claims that filing it completes.
    pub(crate) keys: Vec<String>,
    /// The artifacts that are not in the store yet.
    pub(crate) unstored: Vec<Vec<u8>>,
}

/// The gate's leave for one action to start.
pub struct Admitted {
    pub key: String,
    pub grant: Grant,
    pub(crate) admission: Admission,
    /// The text of the policy that it was admitted under.
    pub(crate) policy: String,
}

/// How the recorded work ended.
pub enum Conclusion {
    /// A single action returned.
    Action,
    Evaluation(Box<Evaluation>),
    ScenarioRun {
        passed: bool,
        outcomes: Outcomes,
    },
}

impl Draft {
    /// Until it is concluded, it says that the run did not pass.
    pub fn new(kind: Kind, record_id: String, task: Task) -> Self {
        let record = Record {
            kind,
            record_id,
            task,
            passed: false,
            admissions: Vec::new(),
            policies: Vec::new(),
            artifacts: Vec::new(),
            evaluation: None,
            outcomes: None,
        };
        Self { record, keys: Vec::new(), unstored: Vec::new() }
    }

    pub fn admit(&mut self, admitted: Admitted) {
        self.keys.push(admitted.key);
        self.record.admissions.push(admitted.admission);
        if !self.record.policies.contains(&admitted.policy) {
            self.record.policies.push(admitted.policy);
        }
    }

    pub fn has_admissions(&self) -> bool {
        !self.record.admissions.is_empty()
    }

    /// Filing the record will not complete this claim, since what it did is not known.
    pub fn leave_open(&mut self, key: &str) {
        self.keys.retain(|own| own != key);
    }

    pub fn conclude(&mut self, conclusion: Conclusion) {
        let record = &mut self.record;
        match conclusion {
            Conclusion::Action => record.passed = true,
            Conclusion::Evaluation(evaluation) => {
                record.passed = evaluation.has_passed();
                record.evaluation = Some(*evaluation);
            }
            Conclusion::ScenarioRun { passed, outcomes } => {
                record.passed = passed;
                record.outcomes = Some(outcomes);
            }
        }
    }
}
