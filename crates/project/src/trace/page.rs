//! Gathers what a trace's page shows. The template names these types' fields.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use readyproof_runner::Status;
use serde::{Deserialize, Serialize};

use super::{Entry, Heading, Kind};
use crate::{
    error::{Error, ProjectErrorCode, Result},
    project::Project,
    report::{Image, ImageBudget, readable},
    results::Results,
    state::{writable, write_private},
};

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TracePage {
    test_id: String,
    title: String,
    attempts: Vec<ShownAttempt>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct ShownAttempt {
    #[serde(flatten)]
    heading: Heading,
    is_verification: bool,
    at: String,
    entries: Vec<ShownEntry>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct ShownEntry {
    #[serde(flatten)]
    entry: Entry,
    /// Seconds since the attempt began.
    offset: String,
    is_wrong: bool,
    image: Option<Image>,
}

impl Project {
    /// `id` is a scenario's or an attempt's. Returns the page's path.
    pub fn trace(&self, id: &str, output: Option<&Path>) -> Result<PathBuf> {
        let mut budget = ImageBudget::default();
        let page = match self.scenario(id) {
            Some(_) => self.trace_page(id, None, &mut budget).ok_or_else(|| {
                Error::usage(format_args!("`{id}` has no trace; it gets one when `verify` or `run` attempts it"))
            })?,
            None => {
                let test_id = self.scenario_of_attempt(id)?;
                test_id.and_then(|test_id| self.trace_page(test_id, Some(id), &mut budget)).ok_or_else(|| {
                    Error::usage(format_args!("`{id}` is neither a scenario nor one of a scenario's latest attempts"))
                })?
            }
        };
        let path = match output {
            Some(path) => path.into(),
            None => writable(&self.state, "trace.html")?,
        };
        write_private(&path, page.html()?.as_bytes())?;
        Ok(path)
    }

    /// The attempts of the scenario's last run, and then those of its last verification. `None` if there are none.
    pub(crate) fn trace_page(&self, test_id: &str, only: Option<&str>, budget: &mut ImageBudget) -> Option<TracePage> {
        let mut attempts = Vec::new();
        let sources = [(Results::of_runs(&self.state), false), (Results::of_verifications(&self.state), true)];
        for (results, is_verification) in sources {
            let mut traces: Vec<_> = results.traces(test_id).iter().filter_map(|text| parse(text)).collect();
            traces.retain(|(heading, _)| only.is_none_or(|id| id == heading.attempt_id));
            traces.sort_by_key(|(heading, _)| (heading.number, heading.started_at));
            for (mut heading, entries) in traces {
                add_late_failure(&mut heading, &entries);
                let show = |entry: Entry| ShownEntry {
                    offset: format!("{:.2}", entry.started_at.saturating_sub(heading.started_at) as f64 / 1000.0),
                    is_wrong: is_wrong(&entry),
                    image: entry.screenshot.as_ref().and_then(|record| budget.read(&results, test_id, record)),
                    entry,
                };
                let entries = entries.into_iter().map(show).collect();
                let at = readable(Timestamp::from_millisecond(heading.started_at as i64).unwrap_or_default());
                attempts.push(ShownAttempt { heading, is_verification, at, entries });
            }
        }
        (!attempts.is_empty()).then(|| TracePage {
            test_id: test_id.into(),
            title: self.title(test_id).into(),
            attempts,
        })
    }

    fn scenario_of_attempt(&self, attempt_id: &str) -> Result<Option<&str>> {
        let all_results = [Results::of_runs(&self.state), Results::of_verifications(&self.state)];
        let mut test_ids = self.each_batch(None)?.flat_map(|batch| batch.scenarios).map(|scenario| scenario.id());
        Ok(test_ids.find(|test_id| all_results.iter().any(|results| results.has_trace(test_id, attempt_id))))
    }
}

impl TracePage {
    pub fn html(&self) -> Result<String> {
        readyproof_report::trace_html(self).map_err(|error| Error::new(ProjectErrorCode::WriteFailed, error))
    }
}

/// A line that a kill cut short is counted as left out.
fn parse(text: &str) -> Option<(Heading, Vec<Entry>)> {
    let mut lines = text.lines();
    let mut heading: Heading = serde_json::from_str(lines.next()?).ok()?;
    let mut entries: Vec<Entry> = Vec::new();
    for line in lines {
        match serde_json::from_str(line) {
            Ok(entry) => entries.push(entry),
            Err(_) => heading.left_out += 1,
        }
    }
    // Hooks and probes that begin in the same millisecond keep their order.
    entries.sort_by_key(|entry| (entry.started_at, entry.kind.max(Kind::Probe)));
    Some((heading, entries))
}

/// A cleanup probe comes after its attempt has ended.
fn add_late_failure(heading: &mut Heading, entries: &[Entry]) {
    let mut probes = entries.iter().filter(|entry| entry.kind == Kind::Probe);
    if heading.status == Status::Passed
        && let Some(problem) = probes.find_map(|entry| entry.problem.clone())
    {
        heading.status = Status::Blocked;
        heading.message = Some(problem);
    }
}

fn is_wrong(entry: &Entry) -> bool {
    entry.problem.is_some() || entry.kind == Kind::Console || entry.status.is_some_and(|status| status >= 400)
}
