//! Whether a bundle is consistent with itself, a policy and two files. That is all it can show: a
//! bundle is not signed.

use std::sync::LazyLock;

use jiff::Timestamp;
use jsonschema::{Validator, error::ValidationErrorKind};
use readyproof_json::{Digest, parse_strict};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::{
    bundle::{REQUIRED_REPEATS, bundle_schema},
    failure::{Failure, FailureCode as Code},
    names::{could_be_same, is_name},
    policy::Policy,
    strict::without_byte_order_mark,
};

static VALIDATOR: LazyLock<Validator> = LazyLock::new(|| {
    jsonschema::options().should_validate_formats(true).build(&bundle_schema()).expect("our own schema compiles")
});

#[derive(Serialize, TS)]
#[ts(rename = "BundleCheck")]
pub struct Checked {
    /// Consistent, which is not approved: a bundle is unsigned.
    pub ok: bool,
    pub failures: Vec<Failure>,
}

/// The digests of the files that a bundle is about.
pub struct FileDigests {
    pub artifact: Digest,
    pub contract: Digest,
}

/// Takes the text of two files. The error is for one that is not JSON at all.
pub fn check_files(bundle_text: &str, policy_text: &str, digests: &FileDigests) -> Result<Checked, String> {
    let mut failures = Vec::new();
    let bundle = read_json("bundle", bundle_text, &mut failures)?;
    let mut policy = None;
    if read_json("policy", policy_text, &mut failures)?.is_some() {
        match Policy::parse(policy_text) {
            Ok(parsed) => policy = Some(parsed),
            Err(problem) => failures.push(Failure::new(Code::PolicyInvalid, problem)),
        }
    }
    if let Some(bundle) = bundle {
        failures.extend(check(&bundle, policy.as_ref(), digests));
    }
    Ok(Checked { ok: failures.is_empty(), failures })
}

/// Ambiguous JSON is added to `failures`, and gives no value.
fn read_json(name: &str, text: &str, failures: &mut Vec<Failure>) -> Result<Option<Value>, String> {
    match parse_strict(without_byte_order_mark(text).as_bytes()) {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_data() => {
            failures.push(Failure::new(Code::AmbiguousJson, format!("the {name}: {error}")));
            Ok(None)
        }
        Err(error) => Err(format!("the {name} is not JSON: {error}")),
    }
}

/// Works on the JSON and not on types, so that one missing field does not hide the other failures.
pub fn check(bundle: &Value, policy: Option<&Policy>, digests: &FileDigests) -> Vec<Failure> {
    let mut checker = Checker { bundle, failures: Vec::new(), has_malformed_time: false };
    checker.check_schema();
    checker.check_ids();
    checker.check_digests(digests);
    checker.check_decision();
    if let Some(policy) = policy {
        checker.check_grant(policy);
    }
    checker.check_times();
    checker.check_evaluation();
    checker.check_review();
    checker.failures
}

/// Each rule skips a field that is absent or of the wrong type, since the schema has reported that.
struct Checker<'b> {
    bundle: &'b Value,
    failures: Vec<Failure>,
    /// The schema has reported a time that is not RFC 3339.
    has_malformed_time: bool,
}

impl<'b> Checker<'b> {
    fn check_schema(&mut self) {
        for error in VALIDATOR.iter_errors(self.bundle) {
            let path = error.instance_path();
            // Too few repeats have a code of their own.
            if path.as_str() == "/evaluation/repeat_runs" && error.instance().is_u64() {
                continue;
            }
            if matches!(error.kind(), ValidationErrorKind::Format { .. }) {
                self.has_malformed_time = true;
            }
            self.fail(Code::Schema, format!("at `{path}`, {}", error.masked()));
        }
    }

    fn check_ids(&mut self) {
        for part in ["policy", "evaluation", "evidence"] {
            self.require_same(Code::TaskMismatch, "task.task_id", &format!("{part}.task_id"));
            self.require_same(Code::RunMismatch, "task.run_id", &format!("{part}.run_id"));
        }
        self.require_same(Code::DecisionMismatch, "policy.decision_id", "evidence.decision_id");
        self.require_same(Code::EvaluationMismatch, "evaluation.evaluation_id", "evidence.evaluation_id");
        self.require_same(Code::ConfigurationMismatch, "task.configuration", "evaluation.configuration");
    }

    fn check_digests(&mut self, digests: &FileDigests) {
        let rules = [
            (Code::ArtifactMismatch, "evaluation.artifact_sha256", digests.artifact),
            (Code::ArtifactMismatch, "evidence.artifact_sha256", digests.artifact),
            (Code::ContractMismatch, "task.contract_sha256", digests.contract),
            (Code::ContractMismatch, "evaluation.contract_sha256", digests.contract),
        ];
        for (code, path, digest) in rules {
            if self.text(path).is_some_and(|claimed| claimed != digest.to_string()) {
                self.fail(code, format!("{path} is not the file's digest, {digest}"));
            }
        }
    }

    fn check_decision(&mut self) {
        if self.text("policy.decision").is_some_and(|ruling| ruling != "allow") {
            self.fail(Code::DecisionDenied, "policy.decision is not `allow`");
        }
        self.require_same(Code::ScopeNotGranted, "task.resource", "policy.resource");
        if let Some(run_id) = self.text("task.run_id")
            && let Some(action) = self.text("policy.action")
            && let Some(key) = self.text("policy.idempotency_key")
            && !key.strip_prefix(&format!("{run_id}:{action}:")).is_some_and(is_whole_number)
        {
            self.fail(Code::IdempotencyUnbound, "policy.idempotency_key is not `<run_id>:<action>:<n>`");
        }
    }

    fn check_grant(&mut self, policy: &Policy) {
        let current = &policy.version.0;
        if self.get("policy.policy_version").is_some_and(|version| version != current) {
            self.fail(Code::PolicyStale, format!("policy.policy_version is not the policy's version, {current}"));
        }
        let Some(identity) = self.text("policy.identity") else { return };
        if policy.grants.iter().all(|grant| grant.identity != identity) {
            self.fail(Code::IdentityNotGranted, "the policy grants policy.identity nothing");
        } else if let Some(action) = self.text("policy.action")
            && let Some(resource) = self.text("policy.resource")
            && policy.grant(identity, action, resource).is_none()
        {
            self.fail(Code::ScopeNotGranted, "the policy does not grant this identity that action on that resource");
        }
    }

    fn check_times(&mut self) {
        if self.request_time_breaks("policy.issued_at", |request, issued| request >= issued) {
            self.fail(Code::DecisionNotYetIssued, "request_time is before policy.issued_at");
        }
        if self.request_time_breaks("policy.expires_at", |request, expiry| request < expiry) {
            self.fail(Code::DecisionExpired, "request_time is not before policy.expires_at");
        }
        if self.request_time_breaks("task.deadline", |request, deadline| request < deadline) {
            self.fail(Code::DeadlinePassed, "request_time is not before task.deadline");
        }
    }

    fn request_time_breaks(&self, path: &str, rule: fn(Timestamp, Timestamp) -> bool) -> bool {
        let (Some(request), Some(limit)) = (self.text("request_time"), self.text(path)) else { return false };
        match (request.parse(), limit.parse()) {
            (Ok(request), Ok(limit)) => !rule(request, limit),
            // The schema accepts a few times that we cannot read. Those must not pass unchecked.
            _ => !self.has_malformed_time,
        }
    }

    fn check_evaluation(&mut self) {
        let rules = [
            (Code::OriginalFailed, "evaluation.original_pass"),
            (Code::MutantSurvived, "evaluation.mutant_killed"),
            (Code::SecurityFailed, "evaluation.security_pass"),
        ];
        for (code, path) in rules {
            if self.get(path) == Some(&Value::Bool(false)) {
                self.fail(code, format!("{path} is false"));
            }
        }
        let repeats = self.get("evaluation.repeat_runs").and_then(Value::as_u64);
        if repeats.is_some_and(|repeats| repeats < REQUIRED_REPEATS.into()) {
            self.fail(Code::RepeatsTooFew, format!("evaluation.repeat_runs is under {REQUIRED_REPEATS}"));
        }
        // To the schema, 0.0 is an integer too.
        let executed = self.get("evaluation.tests_executed").and_then(Value::as_f64);
        if executed.is_some_and(|executed| executed <= 0.0) {
            self.fail(Code::NoTestsExecuted, "evaluation.tests_executed is 0");
        }
    }

    fn check_review(&mut self) {
        if self.get("evidence.durable_receipt").is_some_and(|receipt| !is_receipt(receipt)) {
            self.fail(
                Code::ReceiptMissing,
                "evidence.durable_receipt is empty, so the record may not have been stored",
            );
        }
        let reviewer = self.text("evidence.reviewer");
        let is_reviewed = matches!(self.text("evidence.status"), Some("approved" | "rejected"));
        if is_reviewed && !reviewer.is_some_and(is_name) {
            self.fail(Code::ReviewerMissing, "an approved or rejected record needs evidence.reviewer");
        }
        if let Some(reviewer) = reviewer
            && let Some(actor) = self.text("policy.identity")
            && could_be_same(reviewer, actor)
        {
            self.fail(Code::SelfReview, "evidence.reviewer is the acting identity");
        }
    }

    fn require_same(&mut self, code: Code, one: &str, other: &str) {
        if let Some(expected) = self.get(one)
            && let Some(found) = self.get(other)
            && expected != found
        {
            self.fail(code, format!("{other} is not {one}"));
        }
    }

    fn fail(&mut self, code: Code, message: impl Into<String>) {
        self.failures.push(Failure::new(code, message));
    }

    /// `path` is such as `task.run_id`.
    fn get(&self, path: &str) -> Option<&'b Value> {
        path.split('.').try_fold(self.bundle, |value, key| value.get(key))
    }

    fn text(&self, path: &str) -> Option<&'b str> {
        self.get(path)?.as_str()
    }
}

fn is_whole_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_receipt(value: &Value) -> bool {
    match value {
        Value::Bool(is_stored) => *is_stored,
        Value::String(text) => is_name(text),
        _ => false,
    }
}

#[cfg(test)]
mod tests;
