//! Joins the shards of a run into one report, one JUnit file and one exit code.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use readyproof_files::StateFolder;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    page::{Page, ShownBatch, ShownScenario},
    shard::{ShardResult, ShardScenario, Whole},
    trace_links::TraceFolder,
};
use crate::{
    error::{Error, Result},
    job::{problem_case, run_case},
    results::{ScenarioRun, ScenarioStatus},
    state::{remove, writable, write_private},
    status::ExitCode,
};

/// How many missing shards or scenarios a problem names.
const MAX_NAMED: usize = 10;

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct MergeOptions {
    /// What each `run --shard` wrote.
    files: Vec<PathBuf>,
    output: Option<PathBuf>,
    junit: Option<PathBuf>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MergedRun {
    scenarios: Vec<ScenarioRun>,
    /// Shards that are missing or do not belong, and then each shard's own problems.
    problems: Vec<String>,
    report: PathBuf,
    junit: PathBuf,
    #[ts(type = "0 | 1 | 3")]
    exit_code: ExitCode,
}

/// The default outputs go into the `.readyproof` of `directory`.
pub fn merge_shards(directory: &Path, MergeOptions { files, output, junit }: MergeOptions) -> Result<MergedRun> {
    let state = StateFolder::new(directory);
    let report = output.map_or_else(|| writable(&state, "merged.html"), Ok)?;
    let junit = junit.map_or_else(|| writable(&state, "merged.xml"), Ok)?;
    let shards: Result<Vec<_>> = files.iter().map(|path| ShardResult::read(path)).collect();
    // Whatever happens from here on, a CI service must not pick up the last ones.
    for path in [&report, &junit] {
        remove(path, |path| fs::remove_file(path))?;
    }
    let shards = shards?;
    let whole = shards.first().ok_or_else(|| Error::usage("name the files that the shards wrote"))?.whole.clone();

    let mut problems = misfits(&whole, &shards, &files);
    for shard in &shards {
        problems.extend(shard.problems.iter().map(|problem| format!("shard {}: {problem}", shard.number)));
    }
    let are_all_fine = shards.iter().all(|shard| shard.is_fine);
    let positions: HashMap<_, _> = whole.test_ids.iter().zip(0_usize..).collect();
    let mut merged: Vec<_> = shards.into_iter().flat_map(|shard| shard.scenarios).collect();
    merged.sort_by_key(|scenario| positions.get(&scenario.run.result.test_id).copied());
    let scenarios: Vec<_> = merged.iter().map(|scenario| scenario.run.result.clone()).collect();
    problems.extend(unreported(&whole, &scenarios));

    let batches = show_batches(merged, &TraceFolder::beside(&report)?)?;
    let Whole { target, environment, shard_count, .. } = &whole;
    Page { target, environment, shards: Some(*shard_count), problems: &problems, batches, records: None }
        .write(&report)?;
    let cases = scenarios.iter().map(run_case).chain(problems.iter().map(|problem| problem_case(problem)));
    write_private(&junit, readyproof_report::junit("readyproof merge", cases).as_bytes())?;

    let have_all_passed = scenarios.iter().all(|scenario| scenario.status == ScenarioStatus::Passed);
    let exit_code = if scenarios.iter().any(|scenario| scenario.status == ScenarioStatus::Failed) {
        ExitCode::ApplicationFailed
    } else if have_all_passed && are_all_fine && problems.is_empty() {
        ExitCode::Fine
    } else {
        ExitCode::NotReady
    };
    Ok(MergedRun { scenarios, problems, report, junit, exit_code })
}

/// Each way in which the shards are not exactly those of one run.
fn misfits(whole: &Whole, shards: &[ShardResult], files: &[PathBuf]) -> Vec<String> {
    let mut problems = Vec::new();
    let mut times_given = BTreeMap::new();
    for (shard, file) in shards.iter().zip(files) {
        let difference = if shard.whole.shard_count != whole.shard_count {
            "is of another number of shards"
        } else if shard.whole.test_ids != whole.test_ids {
            "is of another selection of scenarios"
        } else if shard.whole != *whole {
            "is of another review"
        } else {
            *times_given.entry(shard.number).or_insert(0) += 1;
            continue;
        };
        problems.push(format!("`{}` {difference} than `{}`", file.display(), files[0].display()));
    }
    let count = whole.shard_count;
    for (number, times) in times_given.iter().filter(|(_, times)| **times > 1) {
        problems.push(format!("shard {number}/{count} was given {times} times"));
    }
    let missing = (1..=count).filter(|number| !times_given.contains_key(number));
    problems.extend(missing.take(MAX_NAMED).map(|number| format!("shard {number}/{count} is missing")));
    problems
}

fn unreported(whole: &Whole, scenarios: &[ScenarioRun]) -> Option<String> {
    let reported: HashSet<_> = scenarios.iter().map(|scenario| &scenario.test_id).collect();
    let lacking: Vec<_> = whole.test_ids.iter().filter(|id| !reported.contains(id)).collect();
    if lacking.is_empty() {
        return None;
    }
    let named: Vec<_> = lacking.iter().take(MAX_NAMED).map(|id| format!("`{id}`")).collect();
    let more = if lacking.len() > MAX_NAMED { format!(" and {} more", lacking.len() - MAX_NAMED) } else { "".into() };
    Some(format!("there is no result for {}{more}", named.join(", ")))
}

fn show_batches(scenarios: Vec<ShardScenario>, traces: &TraceFolder) -> Result<Vec<ShownBatch<'static>>> {
    let mut batches: Vec<ShownBatch> = Vec::new();
    for (index, ShardScenario { title, run, trace }) in scenarios.into_iter().enumerate() {
        let ScenarioRun { test_id, batch, review_id, .. } = &run.result;
        if batches.last().is_none_or(|last| last.name != *batch) {
            batches.push(ShownBatch {
                name: batch.clone(),
                review_id: review_id.clone(),
                decisions: Vec::new(),
                unapproved: Vec::new(),
                changes: Vec::new(),
                scenarios: Vec::new(),
            });
        }
        let test_id = test_id.clone();
        let mut shown = ShownScenario::new(&test_id, &title, None, Some(run.into()));
        // A shard that was given twice has its scenarios twice.
        shown.trace = trace.map(|page| traces.add(&format!("{index} {test_id}"), &page)).transpose()?;
        batches.last_mut().expect("one was just added").scenarios.push(shown);
    }
    Ok(batches)
}
