//! The lifecycle client: runs a scenario file against a server, and reports what it derived.

mod catalogue;
mod chain;
mod connection;
mod http;
mod stdio;
mod steps;
mod uploads;

use std::{path::PathBuf, time::Duration};

use readyproof_protocol_core::{Scenario, Suite, UploadSettings};
use serde::Deserialize;
use serde_json::{Value, json};

use self::{
    connection::Connection,
    http::ClientAuth,
    uploads::{ContentSource, Uploader},
};
use crate::{
    Result,
    files::{parse_quietly, read_scenarios, write_json_file},
    server::Transport,
};

const LANGUAGE: &str = "readyproof";
const DEFAULT_WATCHDOG_MS: u64 = 30_000;
const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// Unknown keys are ignored, since one runner writes configurations for every SDK.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    #[serde(default)]
    suite: Suite,
    transport: Transport,
    scenario_file: PathBuf,
    report_file: Option<PathBuf>,
    #[serde(default)]
    auth: ClientAuth,
    #[serde(default)]
    upload: UploadSettings,
    #[serde(default)]
    content_sources: Vec<ContentSource>,
    endpoint: Option<String>,
    control_endpoint: Option<String>,
    #[serde(default)]
    server_command: Vec<String>,
    server_cwd: Option<PathBuf>,
    server_config: Option<PathBuf>,
    child_pid_file: Option<PathBuf>,
    /// The bound on each wait for the server.
    watchdog_ms: Option<u64>,
}

impl Config {
    fn watchdog(&self) -> Duration {
        Duration::from_millis(self.watchdog_ms.unwrap_or(DEFAULT_WATCHDOG_MS))
    }
}

struct Client {
    connection: Connection,
    uploader: Uploader,
    /// The response to discovery, in the catalogue suite.
    discovery: Option<Value>,
}

/// Gives the report. A scenario that could not be carried out ends the run, and its result says why.
pub async fn run_client(config_json: &str) -> Result<Value> {
    let config: Config = parse_quietly("config", config_json)?;
    let scenarios = read_scenarios(&config.scenario_file)?.collect::<Result<Vec<_>>>()?;
    let uploader = Uploader::new(config.upload.clone(), &config.content_sources)?;
    let mut client = Client { connection: Connection::open(&config).await?, uploader, discovery: None };
    let report = client.run(config.suite, &scenarios).await;
    client.connection.close().await;
    let report = report?;
    config.report_file.map_or(Ok(()), |path| write_json_file(&path, &report))?;
    Ok(report)
}

impl Client {
    async fn run(&mut self, suite: Suite, scenarios: &[Scenario]) -> Result<Value> {
        if suite == Suite::Catalogue {
            self.discovery = Some(self.discover().await?);
        }
        let mut results = Vec::new();
        let mut failure = None;
        for scenario in scenarios {
            let actual = match (suite, &scenario.chain) {
                (Suite::Catalogue, _) => self.run_catalogue(scenario).await,
                (Suite::Lifecycle, Some(chain)) => self.run_chain(scenario, chain).await,
                (Suite::Lifecycle, None) => self.run_steps(scenario).await,
            };
            match actual {
                Ok(actual) => results.push(json!({ "id": scenario.id, "actual": actual })),
                Err(error) => {
                    results.push(json!({ "id": scenario.id, "status": "failed", "error": error }));
                    failure = Some(format!("scenario `{}`: {error}", scenario.id));
                    break;
                }
            }
        }
        let receipts = self.connection.receipts().await.map_err(|error| failure.unwrap_or(error))?;
        let mut report = json!({ "language": LANGUAGE, "results": results, "receipts": receipts });
        if let Some(discovery) = self.discovery.take() {
            report["discovery"] = discovery;
        }
        if !self.uploader.claims.is_empty() {
            report["contentUploads"] = json!(self.uploader.claims);
        }
        Ok(report)
    }
}
