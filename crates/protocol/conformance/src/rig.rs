//! Starts a cell's programs. Each start has a folder of its own for its configuration and its log.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use readyproof_exec::Supervised;
use readyproof_protocol_net::{Audit, ClientFault, Readiness, Transport, read_json_file};
use readyproof_protocol_verify::Rule;
use rustix::process::{Pid, test_kill_process};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{process::ChildStdin, time};

use crate::{
    adapter::log_tail,
    cell::Cell,
    credentials::Credentials,
    duty::{Duty, Party},
    request::fetch_receipts,
    result::Failure,
    selection::{content_sources, with_upload_endpoint},
};

pub const TOKEN_VARIABLE: &str = "AHP_INTEROP_UPLOAD_TOKEN";
const WRONG_TOKEN_VARIABLE: &str = "AHP_INTEROP_UNAUTHORIZED_UPLOAD_TOKEN";

pub const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// For a stdio server to notice that its client has gone.
const AUDIT_GRACE: Duration = Duration::from_secs(1);

const READINESS_FILE: &str = "ready.json";
const AUDIT_FILE: &str = "audit.json";
const REPORT_FILE: &str = "report.json";
const CHILD_PID_FILE: &str = "child.json";
const SERVER_LOG: &str = "server.log";
const CLIENT_LOG: &str = "client.log";

/// The failure is one that ends the cell.
pub type Result<T> = std::result::Result<T, Failure>;

pub struct Rig<'a> {
    pub cell: &'a Cell<'a>,
    pub credentials: &'a Credentials,
    folder: &'a Path,
    start_count: AtomicUsize,
}

pub struct StartedServer {
    pub process: Supervised,
    pub readiness: Readiness,
    /// On stdio.
    pub input: Option<ChildStdin>,
}

/// What one run of a client left.
pub struct ClientRun {
    /// `None` if it had to be ended: for its `fault`, or else for taking too long.
    pub status: Option<ExitStatus>,
    pub fault: Option<ClientFault>,
    /// `None` if it named no child.
    pub is_child_left: Option<bool>,
    pub report: Option<Value>,
    /// From the server itself. `None` if only the client could fetch them.
    pub receipts: Option<Value>,
    pub log: Vec<String>,
}

impl<'a> Rig<'a> {
    pub fn new(cell: &'a Cell<'a>, folder: &'a Path, credentials: &'a Credentials) -> Self {
        Self { cell, credentials, folder, start_count: AtomicUsize::new(0) }
    }

    /// Starts the server with no client. `change` may alter its configuration.
    pub async fn start_server(&self, scenarios: &Value, change: impl FnOnce(&mut Value)) -> Result<StartedServer> {
        let folder = self.new_folder()?;
        let mut config = self.server_config(&folder, scenarios)?;
        change(&mut config);
        self.start_server_in(&folder, &config).await
    }

    /// Runs the client against a new server. `change` may alter the client's configuration.
    pub async fn run_client(&self, scenarios: &Value, change: impl FnOnce(&mut Value)) -> Result<ClientRun> {
        self.run_client_on_script(scenarios, scenarios, change).await
    }

    /// The client gets `script` as its scenario file, and the server gets `scenarios`.
    pub async fn run_client_on_script(
        &self,
        scenarios: &Value,
        script: &Value,
        change: impl FnOnce(&mut Value),
    ) -> Result<ClientRun> {
        let folder = self.new_folder()?;
        let mut server_config = self.server_config(&folder, scenarios)?;
        let mut config = self.client_config(&folder, scenarios);
        let patience_ms = self.cell.patience().as_millis().min(u32::MAX.into());
        if self.cell.tests(Party::Client) {
            server_config["audit"] = json!({ "file": folder.join(AUDIT_FILE), "stallMs": patience_ms });
            server_config["limits"] = json!({ "waitTimeoutMs": patience_ms });
        } else {
            config["watchdogMs"] = json!(patience_ms);
        }

        if self.cell.mode.transport() == Transport::Stdio {
            let server = self.cell.server;
            config["scenarioFile"] = json!(self.write(&folder, "script.json", script)?);
            config["serverCommand"] = json!(server.resolve(&server.lifecycle_server));
            config["serverCwd"] = json!(server.cwd);
            config["serverConfig"] = json!(self.write(&folder, "server.json", &server_config)?);
            config["childPidFile"] = json!(folder.join(CHILD_PID_FILE));
            change(&mut config);
            return self.run_client_in(&folder, &config).await;
        }

        let StartedServer { process, readiness, .. } = self.start_server_in(&folder, &server_config).await?;
        let script = with_upload_endpoint(script, &readiness.upload_endpoint);
        config["scenarioFile"] = json!(self.write(&folder, "script.json", &script)?);
        config["endpoint"] = json!(readiness.endpoint);
        config["controlEndpoint"] = json!(readiness.control_endpoint);
        config["upload"]["endpoint"] = json!(readiness.upload_endpoint);
        change(&mut config);
        let run = self.run_client_in(&folder, &config).await;
        let receipts = fetch_receipts(&readiness, self.cell.patience()).await;
        process.end().await;
        let unreadable = |problem| self.failure(format!("/receipts: {problem}"), log_tail(&folder.join(SERVER_LOG)));
        Ok(ClientRun { receipts: Some(receipts.map_err(unreadable)?), ..run? })
    }

    /// A failure of the run itself.
    pub fn failure(&self, message: String, timeline: Vec<String>) -> Failure {
        Failure { duty: self.cell.tested.general_duty(), scenario: None, rule: Rule::Run, message, timeline }
    }

    async fn start_server_in(&self, folder: &Path, config: &Value) -> Result<StartedServer> {
        let server = self.cell.server;
        let log = folder.join(SERVER_LOG);
        let not_ready = |problem| {
            let failure = self.failure(problem, log_tail(&log));
            if self.cell.tests(Party::Server) { Failure { duty: Duty::Readiness, ..failure } } else { failure }
        };
        let config_file = self.write(folder, "server.json", config)?;
        let input = if self.cell.mode.transport() == Transport::Stdio { Stdio::piped() } else { Stdio::null() };
        let mut process = server.spawn(&server.lifecycle_server, &config_file, &[], input, &log).map_err(not_ready)?;
        // Waiting for a child closes its input, which would end a stdio server.
        let input = process.child.stdin.take();
        match Readiness::await_file(&folder.join(READINESS_FILE), &mut process).await {
            Ok(readiness) => Ok(StartedServer { process, readiness, input }),
            Err(problem) => {
                process.end().await;
                Err(not_ready(problem))
            }
        }
    }

    async fn run_client_in(&self, folder: &Path, config: &Value) -> Result<ClientRun> {
        let Cell { client, timeout, .. } = self.cell;
        let config_file = self.write(folder, "client.json", config)?;
        let log = folder.join(CLIENT_LOG);
        let environment = [
            (TOKEN_VARIABLE, self.credentials.upload_token.as_str()),
            (WRONG_TOKEN_VARIABLE, self.credentials.wrong_upload_token.as_str()),
        ];
        let spawned = client.spawn(&client.lifecycle_client, &config_file, &environment, Stdio::null(), &log);
        let mut process = spawned.map_err(|problem| self.failure(problem, Vec::new()))?;
        let audit_file = folder.join(AUDIT_FILE);
        let status = tokio::select! {
            status = process.wait() => status.ok(),
            () = await_audit(&audit_file, |audit| audit.fault.is_some()) => None,
            () = time::sleep(*timeout) => None,
        };
        let is_child_left = status.and_then(|_| is_alive(&folder.join(CHILD_PID_FILE)));
        if is_child_left == Some(true) && self.cell.tests(Party::Client) {
            time::timeout(AUDIT_GRACE, await_audit(&audit_file, |_| true)).await.ok();
        }
        process.end().await;
        let (receipts, fault) = match read_json_file(&audit_file) {
            Ok(Audit { receipts, fault }) => (Some(receipts), fault),
            // Our server leaves the file before it gives out its receipts, so a report's copy is not to be believed.
            Err(_) if self.cell.tests(Party::Client) => (Some(json!({ "entries": [] })), None),
            Err(_) => (None, None),
        };
        let report = read_json_file(&folder.join(REPORT_FILE)).ok();
        Ok(ClientRun { status, fault, is_child_left, report, receipts, log: log_tail(&log) })
    }

    fn server_config(&self, folder: &Path, scenarios: &Value) -> Result<Value> {
        Ok(json!({
            "suite": self.cell.selection.suite,
            "transport": self.cell.mode.transport(),
            "scenarioFile": self.write(folder, "scenarios.json", scenarios)?,
            "readinessFile": folder.join(READINESS_FILE),
            "auth": self.credentials.events.server_auth,
            "uploadAuth": { "token": self.credentials.upload_token },
        }))
    }

    /// The keys that both transports have.
    fn client_config(&self, folder: &Path, scenarios: &Value) -> Value {
        let upload_auth = json!({ "type": "bearer", "tokenEnv": TOKEN_VARIABLE });
        json!({
            "suite": self.cell.selection.suite,
            "transport": self.cell.mode.transport(),
            "reportFile": folder.join(REPORT_FILE),
            "auth": self.credentials.events.client_auth,
            "upload": { "auth": upload_auth, "timeoutMs": 30_000, "maxBytes": 1 << 20 },
            "contentSources": content_sources(scenarios),
        })
    }

    fn new_folder(&self) -> Result<PathBuf> {
        let folder = self.folder.join(self.start_count.fetch_add(1, Ordering::Relaxed).to_string());
        fs::create_dir(&folder).map_err(|error| self.failure(format!("cannot make a folder: {error}"), Vec::new()))?;
        Ok(folder)
    }

    fn write(&self, folder: &Path, name: &str, value: &Value) -> Result<PathBuf> {
        let path = folder.join(name);
        let not_written = |error| self.failure(format!("cannot write {name}: {error}"), Vec::new());
        fs::write(&path, value.to_string()).map_err(not_written)?;
        Ok(path)
    }
}

impl ClientRun {
    pub fn has_succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

async fn await_audit(file: &Path, is_awaited: fn(&Audit) -> bool) {
    let mut last_length = 0;
    loop {
        // The file can be large, and a change always alters its length.
        let length = fs::metadata(file).map_or(0, |metadata| metadata.len());
        if length != last_length && read_json_file(file).is_ok_and(|audit| is_awaited(&audit)) {
            return;
        }
        last_length = length;
        time::sleep(POLL_INTERVAL).await;
    }
}

/// Whether the process that a stdio client named as its server still exists.
fn is_alive(pid_file: &Path) -> Option<bool> {
    #[derive(Deserialize)]
    struct Child {
        pid: i32,
    }
    let Child { pid } = read_json_file(pid_file).ok()?;
    Some(test_kill_process(Pid::from_raw(pid.max(0))?).is_ok())
}
