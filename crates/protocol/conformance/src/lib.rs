//! Runs an SDK's lifecycle adapter against ours: both directions, both suites, every transport and
//! authentication mode. The verifier, not either adapter, decides what passed.

mod adapter;
mod cell;
mod credentials;
mod duty;
mod findings;
mod issuer;
mod mode;
mod pki;
mod probes;
mod request;
mod result;
mod rig;
mod scenarios;
mod selection;

use std::{collections::HashSet, path::PathBuf, thread, time::Duration};

use futures::{StreamExt, stream};
use readyproof_protocol_net::Result;
use serde::Deserialize;
use ts_rs::TS;

pub use self::{adapter::Adapter, result::Conformance};
use self::{
    cell::Cell,
    duty::{DUTIES, Duty, Party},
    mode::Mode,
    result::CellResult,
    selection::SuiteFile,
};

const DEFAULT_TIMEOUT_MS: u64 = 300_000;
const MAX_CELLS_AT_ONCE: usize = 4;

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[ts(rename = "ConformanceSettings", optional_fields)]
pub struct Options {
    /// The path of an SDK's `adapter.json`. Without it, ours runs against itself.
    adapter: Option<PathBuf>,
    /// Where the adapter's commands run.
    cwd: Option<PathBuf>,
    /// By default, those that come with the package.
    #[ts(as = "Option<_>", optional)]
    scenario_files: Vec<PathBuf>,
    modes: Option<Vec<Mode>>,
    /// Tests only these. One that cannot be tested then fails the run.
    duties: Option<Vec<Duty>>,
    /// The ids of scenarios, and the names of duties, to leave out.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    skip: Vec<String>,
    /// For one run of a client. @default 300000
    timeout_ms: Option<u64>,
}

impl Options {
    fn chosen_duties(&self) -> HashSet<Duty> {
        let all = DUTIES.iter().map(|(duty, ..)| *duty);
        let asked_for = self.duties.clone().unwrap_or_else(|| all.collect());
        asked_for.into_iter().filter(|duty| !self.skip.contains(&duty.to_string())).collect()
    }

    /// `duty` is the one that the scenario names.
    fn asks_for_scenario(&self, tested: Party, duty: Option<Duty>) -> bool {
        let Some(asked_for) = &self.duties else { return true };
        asked_for.iter().any(|asked| tested.covers(asked.party()) && (asked.spans_scenarios() || Some(*asked) == duty))
    }
}

/// `progress` gets a line as each cell of the matrix starts, and as soon as a duty is found broken.
pub async fn run(ours: &Adapter, options: Options, progress: &(dyn Fn(String) + Sync)) -> Result<Conformance> {
    let theirs = match &options.adapter {
        Some(path) => Some(Adapter::read(path, options.cwd.as_deref())?),
        None => None,
    };
    let files = options.scenario_files.iter().map(|path| SuiteFile::read(path)).collect::<Result<Vec<_>>>()?;
    for id in &options.skip {
        if Duty::named(id).is_none() && !files.iter().any(|file| file.has(id)) {
            return Err(format!("there is no scenario or duty `{id}` to skip"));
        }
    }
    let duties = options.chosen_duties();
    let cells = matrix(ours, theirs.as_ref(), &files, &options, &duties);

    let cores = thread::available_parallelism().map_or(1, usize::from);
    // It takes an index, since the compiler cannot prove a closure over references to be `Send` here.
    let run_cell = |index: usize| {
        progress(format!("Running {}", cells[index].name()));
        cells[index].run(progress)
    };
    let mut results: Vec<CellResult> =
        stream::iter(0..cells.len()).map(run_cell).buffered(cores.min(MAX_CELLS_AT_ONCE)).collect().await;
    // Where only some duties were asked for, a cell may have had nothing to do.
    results.retain(|cell| !cell.ok || cell.is_verified || !cell.shown.is_empty());
    Ok(Conformance::of(results, &duties, options.duties.is_some()))
}

fn matrix<'a>(
    ours: &'a Adapter,
    theirs: Option<&'a Adapter>,
    files: &[SuiteFile],
    options: &Options,
    duties: &'a HashSet<Duty>,
) -> Vec<Cell<'a>> {
    let directions = match theirs {
        Some(theirs) => vec![(theirs, ours, Party::Client), (ours, theirs, Party::Server)],
        None => vec![(ours, ours, Party::Both)],
    };
    let modes = options.modes.as_deref().unwrap_or(&Mode::ALL);
    let timeout = Duration::from_millis(options.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS));
    let mut cells = Vec::new();
    for (client, server, tested) in directions {
        for file in files {
            for (index, &mode) in modes.iter().enumerate() {
                let is_asked_for = |duty| options.asks_for_scenario(tested, duty);
                cells.push(Cell {
                    client,
                    server,
                    tested,
                    mode,
                    is_first_of_transport: modes[..index].iter().all(|earlier| earlier.transport() != mode.transport()),
                    timeout,
                    duties,
                    needs_scenarios: options.duties.is_none(),
                    selection: file.select(mode.transport(), &client.features, &options.skip, is_asked_for),
                });
            }
        }
    }
    cells
}
