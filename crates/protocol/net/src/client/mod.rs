//! The lifecycle client: runs a scenario file against a server, and reports what it derived.

mod catalogue;
mod chain;
mod config;
mod connection;
mod control;
mod exchange;
mod http;
mod report;
mod stdio;
mod steps;
mod upload_request;
mod uploads;

use readyproof_protocol_core::{Scenario, Suite};

pub use self::{
    config::ClientConfig,
    report::Report,
    upload_request::{UploadBody, send_upload},
};
use self::{
    connection::Connection,
    report::{Actual, ScenarioResult},
    uploads::Uploader,
};
use crate::{
    Result,
    files::{read_scenarios, write_json_file},
};

const LANGUAGE: &str = "readyproof";

/// A scenario that could not be carried out ends the run, and its result says why.
pub async fn run_client(config: ClientConfig) -> Result<Report> {
    let scenarios = read_scenarios(&config.scenario_file)?.collect::<Result<Vec<_>>>()?;
    let mut uploader = Uploader::new(config.upload.clone(), &config.content_sources)?;
    let mut connection = Connection::open(&config).await?;
    uploader.child_endpoint = connection.child_upload_endpoint.clone();

    let report = run_scenarios(&mut connection, uploader, config.suite, &scenarios).await;
    connection.close().await;
    let report = report?;
    if let Some(path) = &config.report_file {
        write_json_file(path, &report)?;
    }
    Ok(report)
}

async fn run_scenarios(
    connection: &mut Connection,
    mut uploader: Uploader,
    suite: Suite,
    scenarios: &[Scenario],
) -> Result<Report> {
    let discovery = match suite {
        Suite::Catalogue => Some(catalogue::discover(connection).await?),
        Suite::Lifecycle => None,
    };
    let mut results = Vec::new();
    let mut failure = None;
    for scenario in scenarios {
        let actual = if let Some(discovery) = &discovery {
            catalogue::run(connection, discovery, scenario).await.map(Actual::Catalogue)
        } else if let Some(chain) = &scenario.chain {
            chain::run(connection, &mut uploader, scenario, chain).await.map(Actual::Chain)
        } else {
            steps::run(connection, &mut uploader, scenario).await.map(Actual::Steps)
        };
        match actual {
            Ok(actual) => results.push(ScenarioResult::carried_out(&scenario.id, actual)),
            Err(error) => {
                failure = Some(format!("scenario `{}`: {error}", scenario.id));
                results.push(ScenarioResult::failed(&scenario.id, error));
                break;
            }
        }
    }
    // If the server has gone, the scenario that failed says more than this last request does.
    let receipts = connection.control.receipts().await.map_err(|error| failure.unwrap_or(error))?;
    Ok(Report { language: LANGUAGE, results, receipts, discovery, content_uploads: uploader.into_content_uploads() })
}
