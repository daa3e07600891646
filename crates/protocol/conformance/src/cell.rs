//! One cell of the matrix: one client against one server, for one suite and one mode.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use readyproof_exec::Reaped;
use readyproof_protocol_net::{Readiness, Result, read_json_file};
use readyproof_protocol_verify::{Evidence, Violation, describe, verify};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    adapter::{Adapter, log_tail},
    credentials::{Credentials, Mode},
    probes::Prober,
    selection::Selection,
};

const TOKEN_VARIABLE: &str = "AHP_INTEROP_UPLOAD_TOKEN";
const WRONG_TOKEN_VARIABLE: &str = "AHP_INTEROP_UNAUTHORIZED_UPLOAD_TOKEN";
/// Receipts shown on each side of one that breaks a rule.
const CONTEXT: usize = 4;

pub struct Cell<'a> {
    pub client: &'a Adapter,
    pub server: &'a Adapter,
    pub mode: Mode,
    pub timeout: Duration,
    pub selection: Selection,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CellResult {
    pub name: String,
    client: String,
    server: String,
    suite: &'static str,
    mode: Mode,
    pub ok: bool,
    /// Whether there was a report to verify.
    pub is_verified: bool,
    pub scenarios: Vec<String>,
    /// Those for another transport, those that need a feature, and those skipped by name.
    left_out: Vec<String>,
    pub failures: Vec<Failure>,
}

#[derive(Serialize)]
pub struct Failure {
    pub scenario: Option<String>,
    pub rule: &'static str,
    pub message: String,
    /// The receipts around the fault, or the end of a process's output.
    pub timeline: Vec<String>,
}

impl Failure {
    fn of_run(rule: &'static str, message: String, timeline: Vec<String>) -> Self {
        Self { scenario: None, rule, message, timeline }
    }

    fn of_violation(violation: Violation, entries: &Value) -> Self {
        let entries = entries.as_array().map_or(&[][..], Vec::as_slice);
        let is_near = |position: &usize| violation.receipts.iter().any(|at| at.abs_diff(*position) <= CONTEXT);
        let line = |position: usize| {
            format!(
                "{} {:>4}  {}",
                if violation.receipts.contains(&position) { ">" } else { " " },
                position + 1,
                describe(&entries[position])
            )
        };
        let timeline = (0..entries.len()).filter(is_near).map(line).collect();
        Self { scenario: violation.scenario, rule: violation.rule, message: violation.message, timeline }
    }
}

/// One run of a cell, in a private folder.
struct Trial<'a> {
    cell: &'a Cell<'a>,
    folder: &'a Path,
    credentials: Credentials,
    failures: Vec<Failure>,
    is_verified: bool,
}

impl Cell<'_> {
    pub fn name(&self) -> String {
        format!(
            "{} client, {} server, {}, {}",
            self.client.language,
            self.server.language,
            self.selection.suite,
            self.mode.name()
        )
    }

    pub async fn run(&self) -> CellResult {
        let (failures, is_verified) = self
            .try_in_folder()
            .await
            .unwrap_or_else(|problem| (vec![Failure::of_run("run", problem, Vec::new())], false));
        CellResult {
            name: self.name(),
            client: self.client.language.clone(),
            server: self.server.language.clone(),
            suite: self.selection.suite,
            mode: self.mode,
            ok: is_verified && failures.is_empty(),
            is_verified,
            scenarios: self.selection.ids(),
            left_out: self.selection.left_out.clone(),
            failures,
        }
    }

    async fn try_in_folder(&self) -> Result<(Vec<Failure>, bool)> {
        let folder = Reaped::new().map_err(|error| format!("cannot make a folder: {error}"))?;
        let credentials = Credentials::new(self.mode, &folder.path)?;
        let mut trial =
            Trial { cell: self, folder: &folder.path, credentials, failures: Vec::new(), is_verified: false };
        if let Err(problem) = trial.run().await {
            trial.failures.push(Failure::of_run("run", problem, log_tail(&trial.folder.join("server.log"))));
        }
        let Trial { mut failures, credentials, is_verified, .. } = trial;
        for failure in &mut failures {
            failure.timeline.iter_mut().chain([&mut failure.message]).for_each(|text| *text = credentials.redact(text));
        }
        folder.remove().await;
        Ok((failures, is_verified))
    }
}

impl Trial<'_> {
    async fn run(&mut self) -> Result<()> {
        let Cell { server, mode, selection, .. } = self.cell;
        let (scenario_file, readiness_file) =
            (self.write("scenarios.json", &selection.file)?, self.folder.join("ready.json"));
        let common = json!({ "suite": selection.suite, "transport": mode.transport(), "scenarioFile": scenario_file });
        let server_config = merged(
            &common,
            json!({
                "readinessFile": readiness_file,
                "auth": self.credentials.server_auth,
                "uploadAuth": { "token": self.credentials.upload_token },
            }),
        );
        let server_config = self.write("server.json", &server_config)?;
        let mut client_config = merged(
            &common,
            json!({
                "reportFile": self.folder.join("report.json"),
                "auth": self.credentials.client_auth,
                "upload": { "auth": { "type": "bearer", "tokenEnv": TOKEN_VARIABLE }, "timeoutMs": 30_000, "maxBytes": 1 << 20 },
                "contentSources": selection.content_sources(),
            }),
        );
        if *mode == Mode::Stdio {
            let child = json!({
                "serverCommand": server.resolved(&server.lifecycle_server),
                "serverCwd": server.cwd,
                "serverConfig": server_config,
                "childPidFile": self.folder.join("child.json"),
            });
            self.run_client(&merged(&client_config, child)).await?;
            self.verify(None);
            return Ok(());
        }

        let mut process =
            server.spawn(&server.lifecycle_server, &server_config, &[], &self.folder.join("server.log"))?;
        let result = async {
            let readiness = Readiness::await_file(&readiness_file, &mut process).await?;
            client_config["upload"]["endpoint"] = json!(readiness.upload_endpoint);
            let scenario_file =
                self.write("client-scenarios.json", &selection.with_upload_endpoint(&readiness.upload_endpoint))?;
            let endpoints = json!({ "endpoint": readiness.endpoint, "controlEndpoint": readiness.control_endpoint, "scenarioFile": scenario_file });
            self.run_client(&merged(&client_config, endpoints)).await?;
            self.examine(&readiness).await
        };
        let result = result.await;
        process.end().await;
        result
    }

    async fn run_client(&mut self, config: &Value) -> Result<()> {
        let (Cell { client, timeout, .. }, log) = (self.cell, self.folder.join("client.log"));
        let environment = [
            (TOKEN_VARIABLE, &*self.credentials.upload_token),
            (WRONG_TOKEN_VARIABLE, &self.credentials.wrong_upload_token),
        ];
        let mut process =
            client.spawn(&client.lifecycle_client, &self.write("client.json", config)?, &environment, &log)?;
        let problem = match tokio::time::timeout(*timeout, process.wait()).await {
            Ok(Ok(status)) if status.success() => self.unreaped_child(),
            Ok(Ok(status)) => Some(format!("the client ended with {status}")),
            _ => Some(format!("the client did not finish within {} ms", timeout.as_millis())),
        };
        process.end().await;
        self.failures.extend(problem.map(|problem| Failure::of_run("exit", problem, log_tail(&log))));
        Ok(())
    }

    fn unreaped_child(&self) -> Option<String> {
        let pid = read_json_file::<Value>(&self.folder.join("child.json")).ok()?["pid"].as_i64()?;
        let pid = rustix::process::Pid::from_raw(pid.try_into().ok().filter(|pid| *pid > 0)?)?;
        rustix::process::test_kill_process(pid)
            .is_ok()
            .then(|| "the client left its server running, or did not reap it".into())
    }

    async fn examine(&mut self, server: &Readiness) -> Result<()> {
        // Before the probes, which leave receipts of their own.
        let receipts = Prober { server, credentials: &self.credentials }
            .receipts()
            .await
            .map_err(|problem| format!("/receipts: {problem}"))?;
        self.verify(Some(receipts));
        let prober = Prober { server, credentials: &self.credentials };
        let mut faults = prober.authentication().await;
        if self.cell.selection.suite == "lifecycle" {
            faults.extend(prober.content().await);
        }
        self.failures.extend(faults.into_iter().map(|fault| Failure::of_run("probe", fault, Vec::new())));
        Ok(())
    }

    fn verify(&mut self, receipts: Option<Value>) {
        let Ok(report) = read_json_file::<Value>(&self.folder.join("report.json")) else {
            let entries =
                receipts.as_ref().and_then(|receipts| receipts["entries"].as_array()).map_or(&[][..], Vec::as_slice);
            let last = entries.iter().skip(entries.len().saturating_sub(2 * CONTEXT)).map(describe).collect();
            return self.failures.push(Failure::of_run(
                "report",
                "the client wrote no report that can be read".into(),
                last,
            ));
        };
        let evidence = Evidence {
            scenarios: self.cell.selection.file.clone(),
            report,
            receipts,
            language: Some(self.cell.client.language.clone()),
        };
        let entries = &evidence.receipts.as_ref().unwrap_or(&evidence.report["receipts"])["entries"];
        self.failures.extend(verify(&evidence).into_iter().map(|violation| Failure::of_violation(violation, entries)));
        self.is_verified = true;
    }

    fn write(&self, name: &str, value: &Value) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::write(&path, value.to_string()).map(|()| path).map_err(|error| format!("cannot write {name}: {error}"))
    }
}

fn merged(base: &Value, more: Value) -> Value {
    [base, &more].into_iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key, value.clone())).collect()
}
