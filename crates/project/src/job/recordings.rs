//! Where each scenario's recording is, and what a run's recorder is given.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use readyproof_replay::{Mode, Recorder, Scenario, Variables};
use readyproof_worker::Handovers;

use super::context::JobContext;
use crate::{project::Project, state::file_name_for};

const SUFFIX: &str = "recording.yaml";

/// By test id. `a.md` has `a.recording.yaml`, and each of several cases in it has `a.CASE.recording.yaml`.
pub fn recordings_of(project: &Project) -> HashMap<String, Scenario> {
    let mut cases_in_file = HashMap::<_, Vec<&str>>::new();
    for test in project.catalog.tests() {
        cases_in_file.entry(test.description.file.as_deref()).or_default().push(&test.id);
    }
    let plan = project.catalog.plan(|_| true);
    let mut scenarios = HashMap::new();
    for test in plan.root.all_tests() {
        let file = project.catalog.test(test.id).and_then(|test| test.description.file.as_deref());
        let cases = &cases_in_file[&file];
        let extension =
            if cases.len() == 1 { SUFFIX.into() } else { format!("{}.{SUFFIX}", case_name(test.id, cases)) };
        let name: PathBuf = project.file.catalog.join(Path::new(file.unwrap_or_default()).with_extension(extension));
        let scenario =
            Scenario { path: project.root.join(&name), name: name.display().to_string(), is_read_only: test.read_only };
        scenarios.insert(test.id.to_owned(), scenario);
    }
    scenarios
}

/// The end of its id, unless that is unfit for a file's name or another case has it too.
fn case_name(id: &str, cases: &[&str]) -> String {
    let end_of = |id: &str| id.rsplit('/').next().unwrap_or_default().to_lowercase();
    let end = end_of(id);
    let is_plain = end.len() <= 80 && end.chars().all(|each| each.is_alphanumeric() || "-_".contains(each));
    if is_plain && cases.iter().filter(|case| end_of(case) == end).count() == 1 { end } else { file_name_for(id) }
}

/// `None` if the host's own runtime performs the steps.
pub fn recorder(context: &JobContext, mode: Mode, handovers: Arc<dyn Handovers>) -> Option<Arc<Recorder>> {
    let project = context.project;
    if project.file.runtime.is_some() && context.worker.is_none() {
        return None;
    }
    let mut names: Vec<_> = project.file.identity_env.iter().collect();
    names.extend(project.file.worker.iter().flat_map(|worker| &worker.env));
    let with_value =
        |name: &String| Some((name.clone(), project.environment.non_empty(name)?.trim_end_matches('/').to_owned()));
    Some(Arc::new(Recorder {
        mode,
        scenarios: recordings_of(project),
        handovers,
        worker: context.worker.clone(),
        variables: Variables(names.into_iter().filter_map(with_value).collect()),
        redactor: project.redactor().clone(),
        next: Default::default(),
    }))
}
