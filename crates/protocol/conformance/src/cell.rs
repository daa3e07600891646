//! One cell of the matrix: one client against one server, for one suite and one mode.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use readyproof_exec::Reaped;
use readyproof_protocol_core::Suite;
use readyproof_protocol_net::{Readiness, Result, Transport, read_json_file};
use readyproof_protocol_verify::{Evidence, Rule, describe_receipt, verify};
use rustix::process::{Pid, test_kill_process};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    adapter::{Adapter, log_tail},
    credentials::Credentials,
    mode::Mode,
    probes::Prober,
    result::{CellResult, Failure, RECEIPTS_AROUND},
    selection::Selection,
};

const TOKEN_VARIABLE: &str = "AHP_INTEROP_UPLOAD_TOKEN";
const WRONG_TOKEN_VARIABLE: &str = "AHP_INTEROP_UNAUTHORIZED_UPLOAD_TOKEN";

const READINESS_FILE: &str = "ready.json";
const REPORT_FILE: &str = "report.json";
const CHILD_PID_FILE: &str = "child.json";
const SERVER_LOG: &str = "server.log";
const CLIENT_LOG: &str = "client.log";

pub struct Cell<'a> {
    pub client: &'a Adapter,
    pub server: &'a Adapter,
    pub mode: Mode,
    pub timeout: Duration,
    pub selection: Selection,
}

#[derive(Default)]
struct Findings {
    failures: Vec<Failure>,
    is_verified: bool,
}

impl Cell<'_> {
    pub fn name(&self) -> String {
        let Self { client, server, mode, selection, .. } = self;
        format!("{} client, {} server, {}, {}", client.language, server.language, selection.suite.name(), mode.name())
    }

    pub async fn run(&self) -> CellResult {
        let mut findings = Findings::default();
        if let Err(problem) = self.run_in_new_folder(&mut findings).await {
            findings.failures.push(Failure::of_run(Rule::Run, problem, Vec::new()));
        }
        let Findings { failures, is_verified } = findings;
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

    async fn run_in_new_folder(&self, findings: &mut Findings) -> Result<()> {
        let folder = Reaped::new().map_err(|error| format!("cannot make a folder: {error}"))?;
        let credentials = Credentials::new(self.mode, &folder.path)?;
        let mut run = CellRun { cell: self, folder: &folder.path, credentials: &credentials, findings };
        if let Err(problem) = run.perform().await {
            run.fail(Rule::Run, problem, log_tail(&folder.path.join(SERVER_LOG)));
        }
        for failure in &mut findings.failures {
            failure.message = credentials.redact(&failure.message);
            for line in &mut failure.timeline {
                *line = credentials.redact(line);
            }
        }
        folder.remove().await;
        Ok(())
    }
}

/// A cell while it runs, with its private folder and its throw-away credentials.
struct CellRun<'a> {
    cell: &'a Cell<'a>,
    folder: &'a Path,
    credentials: &'a Credentials,
    findings: &'a mut Findings,
}

impl CellRun<'_> {
    async fn perform(&mut self) -> Result<()> {
        let scenario_file = self.write("scenarios.json", &self.cell.selection.file)?;
        let server_config = self.write("server.json", &self.server_config(&scenario_file))?;
        match self.cell.mode.transport() {
            Transport::Stdio => self.over_stdio(&scenario_file, &server_config).await,
            Transport::Http => self.over_http(&server_config).await,
        }
    }

    /// The client starts the server itself, so the receipts can come only from its report.
    async fn over_stdio(&mut self, scenario_file: &Path, server_config: &Path) -> Result<()> {
        let server = self.cell.server;
        let mut config = self.client_config(scenario_file);
        config["serverCommand"] = json!(server.resolve(&server.lifecycle_server));
        config["serverCwd"] = json!(server.cwd);
        config["serverConfig"] = json!(server_config);
        config["childPidFile"] = json!(self.folder.join(CHILD_PID_FILE));
        self.run_client(&config).await?;
        self.verify_report(None);
        Ok(())
    }

    async fn over_http(&mut self, server_config: &Path) -> Result<()> {
        let server = self.cell.server;
        let mut process = server.spawn(&server.lifecycle_server, server_config, &[], &self.folder.join(SERVER_LOG))?;
        let result = match Readiness::await_file(&self.folder.join(READINESS_FILE), &mut process).await {
            Ok(readiness) => self.test_running_server(&readiness).await,
            Err(problem) => Err(problem),
        };
        process.end().await;
        result
    }

    async fn test_running_server(&mut self, server: &Readiness) -> Result<()> {
        let scenarios = self.cell.selection.with_upload_endpoint(&server.upload_endpoint);
        let mut config = self.client_config(&self.write("client-scenarios.json", &scenarios)?);
        config["endpoint"] = json!(server.endpoint);
        config["controlEndpoint"] = json!(server.control_endpoint);
        config["upload"]["endpoint"] = json!(server.upload_endpoint);
        self.run_client(&config).await?;

        let prober = Prober { server, credentials: self.credentials };
        // The receipts are fetched before the probes, which leave receipts of their own.
        let receipts = prober.receipts().await.map_err(|problem| format!("/receipts: {problem}"))?;
        self.verify_report(Some(receipts));
        let mut faults = prober.check_authentication().await;
        if self.cell.selection.suite == Suite::Lifecycle {
            faults.extend(prober.check_content().await);
        }
        for fault in faults {
            self.fail(Rule::Probe, fault, Vec::new());
        }
        Ok(())
    }

    fn server_config(&self, scenario_file: &Path) -> Value {
        json!({
            "suite": self.cell.selection.suite,
            "transport": self.cell.mode.transport(),
            "scenarioFile": scenario_file,
            "readinessFile": self.folder.join(READINESS_FILE),
            "auth": self.credentials.events.server_auth,
            "uploadAuth": { "token": self.credentials.upload_token },
        })
    }

    /// The keys that both transports have.
    fn client_config(&self, scenario_file: &Path) -> Value {
        let upload_auth = json!({ "type": "bearer", "tokenEnv": TOKEN_VARIABLE });
        json!({
            "suite": self.cell.selection.suite,
            "transport": self.cell.mode.transport(),
            "scenarioFile": scenario_file,
            "reportFile": self.folder.join(REPORT_FILE),
            "auth": self.credentials.events.client_auth,
            "upload": { "auth": upload_auth, "timeoutMs": 30_000, "maxBytes": 1 << 20 },
            "contentSources": self.cell.selection.content_sources(),
        })
    }

    async fn run_client(&mut self, config: &Value) -> Result<()> {
        let Cell { client, timeout, .. } = self.cell;
        let config_file = self.write("client.json", config)?;
        let log = self.folder.join(CLIENT_LOG);
        let environment = [
            (TOKEN_VARIABLE, self.credentials.upload_token.as_str()),
            (WRONG_TOKEN_VARIABLE, self.credentials.wrong_upload_token.as_str()),
        ];
        let mut process = client.spawn(&client.lifecycle_client, &config_file, &environment, &log)?;
        let problem = match tokio::time::timeout(*timeout, process.wait()).await {
            Ok(Ok(status)) if !status.success() => Some(format!("the client ended with {status}")),
            Ok(Ok(_)) if self.is_child_left() => Some("the client left its server running, or did not reap it".into()),
            Ok(Ok(_)) => None,
            _ => Some(format!("the client did not finish within {} ms", timeout.as_millis())),
        };
        process.end().await;
        if let Some(problem) = problem {
            self.fail(Rule::Exit, problem, log_tail(&log));
        }
        Ok(())
    }

    /// Whether the process that a stdio client named as its server still exists.
    fn is_child_left(&self) -> bool {
        #[derive(Deserialize)]
        struct Child {
            pid: i32,
        }
        match read_json_file(&self.folder.join(CHILD_PID_FILE)) {
            Ok(Child { pid }) if pid > 0 => Pid::from_raw(pid).is_some_and(|pid| test_kill_process(pid).is_ok()),
            _ => false,
        }
    }

    fn verify_report(&mut self, receipts: Option<Value>) {
        let Ok(report) = read_json_file(&self.folder.join(REPORT_FILE)) else {
            let timeline = receipts.as_ref().map(last_receipts).unwrap_or_default();
            return self.fail(Rule::Report, "the client wrote no report that can be read", timeline);
        };
        let evidence = Evidence {
            scenarios: self.cell.selection.file.clone(),
            report,
            receipts,
            language: Some(self.cell.client.language.clone()),
        };
        for violation in verify(&evidence).into_violations() {
            self.findings.failures.push(Failure::of_violation(violation, evidence.entries()));
        }
        self.findings.is_verified = true;
    }

    fn fail(&mut self, rule: Rule, message: impl Into<String>, timeline: Vec<String>) {
        self.findings.failures.push(Failure::of_run(rule, message, timeline));
    }

    fn write(&self, name: &str, value: &Value) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::write(&path, value.to_string()).map_err(|error| format!("cannot write {name}: {error}"))?;
        Ok(path)
    }
}

/// They show how far a client got.
fn last_receipts(receipts: &Value) -> Vec<String> {
    let Some(entries) = receipts["entries"].as_array() else { return Vec::new() };
    let start = entries.len().saturating_sub(2 * RECEIPTS_AROUND);
    entries[start..].iter().map(describe_receipt).collect()
}
