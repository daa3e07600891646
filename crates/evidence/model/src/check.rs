//! Whether a bundle is consistent with itself, a policy and two files. That is all it can show: a
//! bundle is not signed.

use std::sync::LazyLock;

use jiff::Timestamp;
use jsonschema::Validator;
use readyproof_json::{Digest, parse_strict};
use serde::Serialize;
use serde_json::Value;

use crate::{
    bundle::bundle_schema,
    names::{could_be_same, is_name},
    policy::Policy,
};

const MIN_REPEATS: u64 = 3;

static VALIDATOR: LazyLock<Validator> = LazyLock::new(|| {
    jsonschema::options().should_validate_formats(true).build(&bundle_schema()).expect("our own schema compiles")
});

#[derive(Serialize)]
pub struct Checked {
    pub ok: bool,
    pub failures: Vec<Failure>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub code: &'static str,
    pub message: String,
}

pub struct Files {
    pub artifact: Digest,
    pub contract: Digest,
}

/// The error is for a bundle or a policy that is not JSON at all.
pub fn check_files(bundle: &str, policy: &str, files: &Files) -> Result<Checked, String> {
    let mut failures = Vec::new();
    let mut read = |name: &str, text: &str| match parse_strict(text.trim_start_matches('\u{FEFF}').as_bytes()) {
        Err(error) if !error.is_data() => Err(format!("the {name} is not JSON: {error}")),
        parsed => Ok(parsed
            .map_err(|error| failures.push(Failure { code: "AMBIGUOUS_JSON", message: format!("the {name}: {error}") }))
            .ok()),
    };
    let (bundle, is_policy_json) = (read("bundle", bundle)?, read("policy", policy)?.is_some());
    let policy = is_policy_json.then(|| {
        Policy::parse(policy).map_err(|message| failures.push(Failure { code: "POLICY_INVALID", message })).ok()
    });
    failures.extend(bundle.iter().flat_map(|bundle| check(bundle, policy.as_ref().and_then(Option::as_ref), files)));
    Ok(Checked { ok: failures.is_empty(), failures })
}

/// Works on the JSON and not on types, so that one missing field does not hide the other failures.
pub(crate) fn check(bundle: &Value, policy: Option<&Policy>, files: &Files) -> Vec<Failure> {
    let mut checker = Checker { bundle, failures: Vec::new() };
    checker.schema();
    checker.joins();
    checker.digests(files);
    checker.authority(policy);
    checker.times();
    checker.independent_checks();
    checker.review();
    checker.failures
}

struct Checker<'b> {
    bundle: &'b Value,
    failures: Vec<Failure>,
}

impl<'b> Checker<'b> {
    /// `path` is such as `task.run_id`.
    fn get(&self, path: &str) -> Option<&'b Value> {
        path.split('.').try_fold(self.bundle, |value, key| value.get(key))
    }

    fn text(&self, path: &str) -> Option<&'b str> {
        self.get(path)?.as_str()
    }

    /// `None` means that a field is absent or mistyped, which the schema has reported.
    fn require(&mut self, holds: Option<bool>, code: &'static str, message: impl Into<String>) {
        if holds == Some(false) {
            self.failures.push(Failure { code, message: message.into() });
        }
    }

    fn require_same(&mut self, code: &'static str, one: &str, other: &str) {
        self.require(
            self.get(one).zip(self.get(other)).map(|(one, other)| one == other),
            code,
            format!("{other} is not {one}"),
        );
    }

    fn schema(&mut self) {
        for error in VALIDATOR.iter_errors(self.bundle) {
            // Too few repeats have a code of their own.
            let is_told_later =
                error.instance_path().as_str() == "/evaluation/repeat_runs" && error.instance().is_u64();
            self.require(Some(is_told_later), "SCHEMA", format!("at `{}`, {}", error.instance_path(), error.masked()));
        }
    }

    fn joins(&mut self) {
        for part in ["policy", "evaluation", "evidence"] {
            self.require_same("TASK_MISMATCH", "task.task_id", &format!("{part}.task_id"));
            self.require_same("RUN_MISMATCH", "task.run_id", &format!("{part}.run_id"));
        }
        self.require_same("DECISION_MISMATCH", "policy.decision_id", "evidence.decision_id");
        self.require_same("EVALUATION_MISMATCH", "evaluation.evaluation_id", "evidence.evaluation_id");
        self.require_same("CONFIGURATION_MISMATCH", "task.configuration", "evaluation.configuration");
    }

    fn digests(&mut self, files: &Files) {
        let claims = [
            ("ARTIFACT_MISMATCH", "evaluation.artifact_sha256", files.artifact),
            ("ARTIFACT_MISMATCH", "evidence.artifact_sha256", files.artifact),
            ("CONTRACT_MISMATCH", "task.contract_sha256", files.contract),
            ("CONTRACT_MISMATCH", "evaluation.contract_sha256", files.contract),
        ];
        for (code, path, digest) in claims {
            self.require(
                self.text(path).map(|claimed| claimed == digest.to_string()),
                code,
                format!("{path} is not the file's digest, {digest}"),
            );
        }
    }

    fn authority(&mut self, policy: Option<&Policy>) {
        self.require(
            self.text("policy.decision").map(|ruling| ruling == "allow"),
            "DECISION_DENIED",
            "policy.decision is not `allow`",
        );
        self.require_same("SCOPE_NOT_GRANTED", "task.resource", "policy.resource");
        let [identity, action, resource, run_id, key] =
            ["policy.identity", "policy.action", "policy.resource", "task.run_id", "policy.idempotency_key"]
                .map(|path| self.text(path));
        let is_bound = run_id.zip(action).zip(key).map(|((run_id, action), key)| {
            let number = key.strip_prefix(&format!("{run_id}:{action}:"));
            number.is_some_and(|number| !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
        });
        self.require(is_bound, "IDEMPOTENCY_UNBOUND", "policy.idempotency_key is not `<run_id>:<action>:<n>`");

        let Some(policy) = policy else { return };
        let is_current = self.get("policy.policy_version").map(|version| *version == policy.version.0);
        self.require(
            is_current,
            "POLICY_STALE",
            format!("policy.policy_version is not the policy's version, {}", policy.version.0),
        );
        let is_known = identity.map(|identity| policy.grants.iter().any(|grant| grant.identity == identity));
        self.require(is_known, "IDENTITY_NOT_GRANTED", "the policy grants policy.identity nothing");
        let scope = identity.filter(|_| is_known == Some(true)).zip(action).zip(resource);
        let is_granted = scope.map(|((identity, action), resource)| policy.grant(identity, action, resource).is_some());
        self.require(
            is_granted,
            "SCOPE_NOT_GRANTED",
            "the policy does not grant this identity that action on that resource",
        );
    }

    fn times(&mut self) {
        type Holds = fn(&Timestamp, &Timestamp) -> bool;
        let rules: [(_, _, _, Holds); 3] = [
            ("policy.issued_at", "DECISION_NOT_YET_ISSUED", "is before", Timestamp::ge),
            ("policy.expires_at", "DECISION_EXPIRED", "is not before", Timestamp::lt),
            ("task.deadline", "DEADLINE_PASSED", "is not before", Timestamp::lt),
        ];
        for (path, code, relation, holds) in rules {
            let times = self
                .text("request_time")
                .zip(self.text(path))
                .map(|(request, limit)| request.parse().ok().zip(limit.parse().ok()));
            // A time that the schema passes and we cannot read must not pass unchecked.
            let is_reported =
                times == Some(None) && self.failures.iter().any(|failure| failure.message.contains("date-time"));
            let holds = times
                .filter(|_| !is_reported)
                .map(|times| times.is_some_and(|(request, limit)| holds(&request, &limit)));
            self.require(holds, code, format!("request_time {relation} {path}"));
        }
    }

    fn independent_checks(&mut self) {
        for (field, code) in [
            ("original_pass", "ORIGINAL_FAILED"),
            ("mutant_killed", "MUTANT_SURVIVED"),
            ("security_pass", "SECURITY_FAILED"),
        ] {
            let path = format!("evaluation.{field}");
            self.require(self.get(&path).and_then(Value::as_bool), code, format!("{path} is false"));
        }
        let count = |path| self.get(path).filter(|count| count.is_u64()).and_then(Value::as_u64);
        let (repeats, executed) =
            (count("evaluation.repeat_runs"), self.get("evaluation.tests_executed").and_then(Value::as_f64));
        self.require(
            repeats.map(|repeats| repeats >= MIN_REPEATS),
            "REPEATS_TOO_FEW",
            format!("evaluation.repeat_runs is under {MIN_REPEATS}"),
        );
        self.require(executed.map(|executed| executed > 0.0), "NO_TESTS_EXECUTED", "evaluation.tests_executed is 0");
    }

    fn review(&mut self) {
        let has_receipt = self
            .get("evidence.durable_receipt")
            .map(|receipt| receipt == true || receipt.as_str().is_some_and(is_name));
        self.require(
            has_receipt,
            "RECEIPT_MISSING",
            "evidence.durable_receipt is empty, so the record may not have been stored",
        );
        let reviewer = self.text("evidence.reviewer");
        let is_decided = self.text("evidence.status").map(|status| ["approved", "rejected"].contains(&status));
        self.require(
            is_decided.map(|is_decided| !is_decided || reviewer.is_some_and(is_name)),
            "REVIEWER_MISSING",
            "an approved or rejected record needs evidence.reviewer",
        );
        let is_another =
            reviewer.zip(self.text("policy.identity")).map(|(reviewer, actor)| !could_be_same(reviewer, actor));
        self.require(is_another, "SELF_REVIEW", "evidence.reviewer is the acting identity");
    }
}
