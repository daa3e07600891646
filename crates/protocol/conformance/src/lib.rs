//! Runs an SDK's lifecycle adapter against ours: both directions, both suites, every transport and
//! authentication mode. The verifier, not either adapter, decides what passed.

mod adapter;
mod cell;
mod credentials;
mod issuer;
mod pki;
mod probes;
mod selection;

use std::{path::PathBuf, time::Duration};

use futures::{StreamExt, stream};
use readyproof_protocol_net::Result;
use readyproof_report::{Case, CaseStatus, junit};
use serde::{Deserialize, Serialize};

use self::{
    adapter::Adapter,
    cell::{Cell, CellResult},
    credentials::Mode,
    selection::SuiteFile,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    ours: Adapter,
    /// An `adapter.json`. Without it, ours is run against itself.
    adapter: Option<PathBuf>,
    cwd: Option<PathBuf>,
    scenario_files: Vec<PathBuf>,
    modes: Option<Vec<Mode>>,
    #[serde(default)]
    skip: Vec<String>,
    timeout_ms: Option<u64>,
}

#[derive(Serialize)]
pub struct Conformance {
    ok: bool,
    cells: Vec<CellResult>,
    junit: String,
}

pub async fn run(options_json: &str, progress: &(dyn Fn(String) + Sync)) -> Result<Conformance> {
    let options: Options = readyproof_json::parse("options", options_json).map_err(|misuse| misuse.message)?;
    let theirs = options.adapter.as_deref().map(|path| Adapter::read(path, options.cwd.clone())).transpose()?;
    let files: Vec<_> = options.scenario_files.iter().map(|path| SuiteFile::read(path)).collect::<Result<_>>()?;
    if let Some(unknown) = options.skip.iter().find(|id| !files.iter().any(|file| file.has(id))) {
        return Err(format!("there is no scenario `{unknown}` to skip"));
    }
    let ours = &options.ours;
    let directions = theirs.as_ref().map_or(vec![(ours, ours)], |theirs| vec![(theirs, ours), (ours, theirs)]);
    let timeout = Duration::from_millis(options.timeout_ms.unwrap_or(300_000));
    let mut cells = Vec::new();
    for (client, server) in directions {
        for file in &files {
            let modes = options.modes.as_deref().unwrap_or(&Mode::ALL).iter();
            cells.extend(modes.map(|&mode| Cell {
                client,
                server,
                mode,
                timeout,
                selection: file.select(mode, client, &options.skip),
            }));
        }
    }

    let at_once = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    let run_one = |index: usize| {
        progress(format!("Running {}", cells[index].name()));
        cells[index].run()
    };
    let cells: Vec<_> = stream::iter(0..cells.len()).map(run_one).buffered(at_once).collect().await;
    Ok(Conformance {
        ok: !cells.is_empty() && cells.iter().all(|cell| cell.ok),
        junit: junit("readyproof hooks conformance", cells.iter().flat_map(cases)),
        cells,
    })
}

/// One for each scenario, and one for what belongs to none.
fn cases(cell: &CellResult) -> Vec<Case> {
    let subjects = cell.scenarios.iter().map(Some).chain([None]);
    let case = |scenario: Option<&String>| {
        let own: Vec<_> = cell.failures.iter().filter(|failure| failure.scenario.as_ref() == scenario).collect();
        let status = match own[..] {
            [] if cell.is_verified || scenario.is_none() => CaseStatus::Passed,
            [] => CaseStatus::Error,
            _ => CaseStatus::Failure,
        };
        Case {
            suite: cell.name.clone(),
            name: scenario.map_or("(the run as a whole)", String::as_str).into(),
            status,
            message: own.first().map_or("the run ended before this could be verified".into(), |failure| {
                format!("{}: {}", failure.rule, failure.message)
            }),
            detail: own.iter().flat_map(|failure| &failure.timeline).map(|line| format!("{line}\n")).collect(),
            duration: Duration::ZERO,
        }
    };
    subjects.map(case).collect()
}
