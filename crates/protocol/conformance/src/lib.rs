//! Runs an SDK's lifecycle adapter against ours: both directions, both suites, every transport and
//! authentication mode. The verifier, not either adapter, decides what passed.

mod adapter;
mod cell;
mod credentials;
mod issuer;
mod mode;
mod pki;
mod probes;
mod result;
mod selection;

use std::{path::PathBuf, thread, time::Duration};

use futures::{StreamExt, stream};
use readyproof_protocol_net::Result;
use serde::Deserialize;
use ts_rs::TS;

pub use self::{adapter::Adapter, result::Conformance};
use self::{cell::Cell, mode::Mode, selection::SuiteFile};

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
    /// The ids of scenarios to leave out.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    skip: Vec<String>,
    /// For one run of a client. @default 300000
    timeout_ms: Option<u64>,
}

/// `progress` gets a line as each cell of the matrix starts.
pub async fn run(ours: &Adapter, options: Options, progress: &(dyn Fn(String) + Sync)) -> Result<Conformance> {
    let theirs = match &options.adapter {
        Some(path) => Some(Adapter::read(path, options.cwd.as_deref())?),
        None => None,
    };
    let files = options.scenario_files.iter().map(|path| SuiteFile::read(path)).collect::<Result<Vec<_>>>()?;
    for id in &options.skip {
        if !files.iter().any(|file| file.has(id)) {
            return Err(format!("there is no scenario `{id}` to skip"));
        }
    }
    let cells = matrix(ours, theirs.as_ref(), &files, &options);

    let cores = thread::available_parallelism().map_or(1, usize::from);
    // It takes an index, since the compiler cannot prove a closure over references to be `Send` here.
    let run_cell = |index: usize| {
        progress(format!("Running {}", cells[index].name()));
        cells[index].run()
    };
    let results = stream::iter(0..cells.len()).map(run_cell).buffered(cores.min(MAX_CELLS_AT_ONCE)).collect().await;
    Ok(Conformance::of(results))
}

fn matrix<'a>(ours: &'a Adapter, theirs: Option<&'a Adapter>, files: &[SuiteFile], options: &Options) -> Vec<Cell<'a>> {
    let directions = match theirs {
        Some(theirs) => vec![(theirs, ours), (ours, theirs)],
        None => vec![(ours, ours)],
    };
    let modes = options.modes.as_deref().unwrap_or(&Mode::ALL);
    let timeout = Duration::from_millis(options.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS));
    let mut cells = Vec::new();
    for (client, server) in directions {
        for file in files {
            for &mode in modes {
                let selection = file.select(mode.transport(), &client.features, &options.skip);
                cells.push(Cell { client, server, mode, timeout, selection });
            }
        }
    }
    cells
}
