//! The one file in which a shard of a run leaves all that a merge needs, which then needs no project.

use std::{
    fs,
    path::{Path, PathBuf},
};

use readyproof_files::read_at_most;
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};

use super::{images::ImageBudget, run::PicturedRun};
use crate::{
    error::{Error, Result},
    job::{ProjectRun, Selection, Shard},
    project::Project,
    results::Results,
    state::{remove, write_private},
    trace::TracePage,
};

const FORMAT: &str = "readyproof/shard/v1";
const MAX_MEBIBYTES: u64 = 512;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ShardResult {
    format: String,
    pub whole: Whole,
    pub number: usize,
    /// Its own exit code was 0.
    pub is_fine: bool,
    pub problems: Vec<String>,
    pub scenarios: Vec<ShardScenario>,
}

/// What all the shards of one run agree on.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Whole {
    pub target: String,
    pub environment: String,
    pub shard_count: usize,
    /// Of the review IDs of all the selected batches.
    pub reviews: Digest,
    /// Of all the shards.
    pub test_ids: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct ShardScenario {
    pub title: String,
    pub run: PicturedRun,
    /// Only if something went wrong.
    pub trace: Option<TracePage>,
}

/// A shard's file, before its run.
pub struct ShardFile {
    pub path: PathBuf,
    number: usize,
    whole: Whole,
}

impl ShardFile {
    /// `None` unless the selection is a shard. It removes the last such file, which a merge must not take for this run's.
    pub fn prepare(project: &Project, only_batch: Option<&str>, selection: &Selection) -> Result<Option<Self>> {
        let Some(Shard { number, count }) = selection.shard() else { return Ok(None) };
        let path = project.state.path(format!("run{}.json", selection.shard_suffix()));
        remove(&path, |path| fs::remove_file(path))?;
        let (selected, batches) = selection.of_all_shards().of(project, only_batch)?;
        let mut review_ids = Vec::new();
        let mut test_ids = Vec::new();
        for batch in &batches {
            review_ids.push(batch.inspection()?.review_id());
            let ids = batch.scenarios.iter().map(|scenario| scenario.id());
            test_ids.extend(ids.filter(|id| selected.contains(id)).map(String::from));
        }
        let whole = Whole {
            target: project.file.target.value.clone(),
            environment: project.file.environment.value.clone(),
            shard_count: count,
            reviews: Digest::of_json(FORMAT, &review_ids),
            test_ids,
        };
        Ok(Some(Self { path, number, whole }))
    }

    pub fn write(&self, project: &Project, run: &ProjectRun) -> Result<()> {
        let results = Results::of_runs(&project.state);
        let mut images = ImageBudget::shared_among(self.whole.shard_count);
        let mut trace_images = ImageBudget::shared_among(self.whole.shard_count);
        let mut scenarios = Vec::new();
        for result in &run.scenarios {
            let test_id = &result.test_id;
            scenarios.push(ShardScenario {
                title: project.title(test_id).into(),
                run: PicturedRun::new(result.clone(), &results, &mut images),
                trace: if result.went_wrong() { project.trace_page(test_id, None, &mut trace_images) } else { None },
            });
        }
        let result = ShardResult {
            format: FORMAT.into(),
            whole: self.whole.clone(),
            number: self.number,
            is_fine: run.is_fine(),
            problems: run.problems.clone(),
            scenarios,
        };
        write_private(&self.path, &serde_json::to_vec(&result).expect("a result has only string keys"))
    }
}

impl ShardResult {
    pub fn read(path: &Path) -> Result<Self> {
        let refuse = |problem: String| Error::usage(format_args!("{}: {problem}", path.display()));
        let (json, _) = read_at_most(path, MAX_MEBIBYTES).map_err(|error| refuse(error.to_string()))?;
        match serde_json::from_slice::<Self>(&json) {
            Ok(shard) if shard.format == FORMAT && (1..=shard.whole.shard_count).contains(&shard.number) => Ok(shard),
            _ => Err(refuse("this is not a whole file from `run --shard` of this version of readyproof".into())),
        }
    }
}
