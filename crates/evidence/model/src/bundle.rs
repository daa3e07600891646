//! The bundle's types. Its published JSON Schema is generated from them, doc comments included.

use jiff::Timestamp;
use readyproof_json::Digest;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

/// How often a candidate is run again after its original run. Every repeat must pass.
pub const REQUIRED_REPEATS: u32 = 3;

pub fn bundle_schema() -> Value {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<Bundle>().into()
}

/// One run, from its task to its record. Nothing in a bundle is signed.
#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bundle {
    /// When the action was asked for. Other times are compared with this, never with the reader's clock.
    #[schemars(with = "Instant")]
    pub request_time: Timestamp,
    pub task: Task,
    pub policy: PolicyDecision,
    pub evaluation: Evaluation,
    pub evidence: EvidenceRecord,
}

#[derive(Clone, PartialEq, Deserialize, Serialize, JsonSchema, TS)]
#[serde(deny_unknown_fields, expecting = "a task")]
pub struct Task {
    #[schemars(with = "Text")]
    pub task_id: String,
    #[schemars(with = "Text")]
    pub run_id: String,
    #[schemars(with = "Text")]
    pub kind: String,
    #[schemars(with = "Text")]
    pub resource: String,
    #[schemars(with = "Sha256")]
    pub contract_sha256: Digest,
    /// Each is a name, `@`, and a SHA-256 digest.
    #[schemars(inner(pattern(r"^.+@(sha256:)?[0-9a-f]{64}$")))]
    pub context_refs: Vec<String>,
    #[schemars(with = "Instant")]
    #[ts(type = "string")]
    pub deadline: Timestamp,
    #[schemars(range(min = 0))]
    pub budget_usd: f64,
    #[ts(type = "string | object")]
    pub configuration: Label,
}

#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyDecision {
    #[schemars(with = "Text")]
    pub task_id: String,
    #[schemars(with = "Text")]
    pub run_id: String,
    #[schemars(with = "Text")]
    pub decision_id: String,
    #[schemars(with = "Text")]
    pub identity: String,
    pub policy_version: Label,
    pub decision: Ruling,
    #[schemars(with = "Text")]
    pub action: String,
    #[schemars(with = "Text")]
    pub resource: String,
    #[schemars(with = "Instant")]
    pub issued_at: Timestamp,
    #[schemars(with = "Instant")]
    pub expires_at: Timestamp,
    /// `<run_id>:<action>:<n>`
    #[schemars(with = "Text")]
    pub idempotency_key: String,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Evaluation {
    #[schemars(with = "Text")]
    pub task_id: String,
    #[schemars(with = "Text")]
    pub run_id: String,
    #[schemars(with = "Text")]
    pub evaluation_id: String,
    #[schemars(with = "Sha256")]
    pub artifact_sha256: Digest,
    #[schemars(with = "Sha256")]
    pub contract_sha256: Digest,
    pub configuration: Label,
    pub corpus: Label,
    pub runner: Label,
    pub original_pass: bool,
    /// How many repeats passed.
    #[schemars(range(min = REQUIRED_REPEATS))]
    pub repeat_runs: u32,
    pub mutant_killed: bool,
    pub security_pass: bool,
    /// How many tests the original run executed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests_executed: Option<u32>,
    /// The name of the security check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub security_check: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvidenceRecord {
    #[schemars(with = "Text")]
    pub task_id: String,
    #[schemars(with = "Text")]
    pub run_id: String,
    #[schemars(with = "Text")]
    pub record_id: String,
    #[schemars(with = "Text")]
    pub decision_id: String,
    #[schemars(with = "Text")]
    pub evaluation_id: String,
    #[schemars(with = "Sha256")]
    pub artifact_sha256: Digest,
    /// The store's receipt, or `true` from a store that gives no text.
    #[schemars(extend("type" = ["string", "boolean", "null"]))]
    pub durable_receipt: Option<String>,
    pub status: Status,
    pub reviewer: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    Allow,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(rename = "ReviewStatus")]
pub enum Status {
    HeldForHumanReview,
    Approved,
    Rejected,
}

impl std::fmt::Display for Status {
    /// The same word as in JSON, such as `approved`.
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// A name, a version number or a description. Two are the same only if they are equal as JSON.
#[derive(Clone, PartialEq, Deserialize, Serialize, JsonSchema, TS)]
#[schemars(extend("type" = ["string", "integer", "object"], "pattern" = r"\S", "minProperties" = 1))]
#[ts(type = "string | number | object")]
pub struct Label(pub Value);

/// Not blank.
#[derive(JsonSchema)]
#[schemars(extend("type" = "string", "pattern" = r"\S"))]
struct Text(#[expect(dead_code, reason = "only its schema is used")] String);

/// In lower-case hex.
#[derive(JsonSchema)]
#[schemars(extend("pattern" = "^[0-9a-f]{64}$"))]
struct Sha256(#[expect(dead_code, reason = "only its schema is used")] String);

/// RFC 3339, with an offset.
#[derive(JsonSchema)]
#[schemars(extend("format" = "date-time"))]
struct Instant(#[expect(dead_code, reason = "only its schema is used")] String);

impl Task {
    pub fn digest(&self) -> Digest {
        Digest::of_json("readyproof/task/v1", self)
    }

    /// `RUN-042` has the decision `DEC-042` and the record `REC-042`.
    pub fn id_for(&self, prefix: &str) -> String {
        format!("{prefix}-{}", self.run_id.strip_prefix("RUN-").unwrap_or(&self.run_id))
    }
}

impl Evaluation {
    pub fn has_passed(&self) -> bool {
        self.original_pass && self.repeat_runs >= REQUIRED_REPEATS && self.mutant_killed && self.security_pass
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples::{evaluation_of, task};

    #[test]
    fn ids_are_named_after_the_run() {
        for (run_id, record_id) in [("RUN-042", "REC-042"), ("nightly", "REC-nightly"), ("RUN-RUN-1", "REC-RUN-1")] {
            assert_eq!(Task { run_id: run_id.into(), ..task() }.id_for("REC"), record_id);
        }
    }

    #[test]
    fn an_evaluation_passes_only_if_each_of_its_checks_does() {
        let passing = evaluation_of(&task());
        assert!(passing.has_passed());
        for failing in [
            Evaluation { original_pass: false, ..passing.clone() },
            Evaluation { repeat_runs: 2, ..passing.clone() },
            Evaluation { mutant_killed: false, ..passing.clone() },
            Evaluation { security_pass: false, ..passing.clone() },
        ] {
            assert!(!failing.has_passed());
        }
    }
}
