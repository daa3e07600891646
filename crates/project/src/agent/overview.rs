//! A project's status, short enough for a model however large the project is.

use readyproof_steps::words;
use std::{fmt::Write, num::NonZeroUsize};

use readyproof_readiness::{ScenarioReview, Status};

use super::tools::Inspect;
use crate::{job::recordings_of, project::Project, status::ProjectStatus};

const LINES_PER_PART: usize = 40;
const MAX_CHANGES: usize = 5;
const MAX_REASON_CHARACTERS: usize = 400;

pub(super) fn overview(project: &Project, Inspect { search, part }: &Inspect) -> Result<String, String> {
    let status = project.inspect(None).map_err(|error| error.message)?;
    let search = search.as_deref().unwrap_or_default().to_lowercase();
    let mut lines = lines_of(project, scenarios_of(&status));
    lines.retain(|line| line.to_lowercase().contains(&search));
    let (part, parts) = (part.map_or(1, NonZeroUsize::get), lines.len().div_ceil(LINES_PER_PART));
    let shown = match lines.chunks(LINES_PER_PART).nth(part - 1) {
        Some(shown) => shown.join("\n"),
        None if parts == 0 => "No line has that text.".into(),
        None => return Err(format!("there is no part {part}; the last is {parts}")),
    };
    let mut text = format!("{}\n{shown}", heading(project, &status));
    if parts > 1 {
        write!(text, "\n\nPart {part} of {parts}. Give `part` for another, or `search` for fewer.").ok();
    }
    Ok(project.redact(&text))
}

/// The counts, and the scenarios that are not ready. Those that something speaks against come first.
pub(crate) fn verified(project: &Project, status: &ProjectStatus) -> String {
    let mut unready: Vec<_> = scenarios_of(status).filter(|each| each.status != Status::ObservedReady).collect();
    unready.sort_by_key(|each| each.status == Status::Pending);
    let mut text = heading(project, status);
    for line in lines_of(project, unready.iter().copied().take(LINES_PER_PART)) {
        write!(text, "\n{line}").ok();
    }
    if unready.len() > LINES_PER_PART {
        write!(text, "\n\n{} more are not ready; see them with `inspect`.", unready.len() - LINES_PER_PART).ok();
    }
    project.redact(&text)
}

fn scenarios_of(status: &ProjectStatus) -> impl Iterator<Item = &ScenarioReview> {
    status.batches.iter().flat_map(|batch| &batch.review.scenarios)
}

fn heading(project: &Project, status: &ProjectStatus) -> String {
    let ready = scenarios_of(status).filter(|each| each.status == Status::ObservedReady).count();
    let mut text = format!("Ready: {ready} of {}, in {}.\n", scenarios_of(status).count(), project.root.display());
    let unapproved: usize = status.batches.iter().map(|batch| batch.unapproved.len()).sum();
    if unapproved > 0 {
        writeln!(text, "Not approved: {unapproved}. Ask a person to run `readyproof approve` there; you may not.").ok();
    }
    for change in status.batches.iter().flat_map(|batch| &batch.changes).take(MAX_CHANGES) {
        writeln!(text, "Changed since the last approval: {}", shortened(project, change)).ok();
    }
    text
}

fn lines_of<'s>(project: &Project, scenarios: impl Iterator<Item = &'s ScenarioReview>) -> Vec<String> {
    let recordings = recordings_of(project);
    let line = |ScenarioReview { test_id, status, reasons }: &ScenarioReview| {
        let has_recording = recordings.get(test_id).is_some_and(|recording| recording.path.exists());
        let mut line =
            format!("{test_id}: {status}, {}", if has_recording { "has a recording" } else { "no recording" });
        if let Some(reason) = reasons.first() {
            write!(line, "; {}", shortened(project, &reason.message)).ok();
        }
        line
    };
    scenarios.map(line).collect()
}

/// It is redacted first, so that no secret is cut in half and missed.
fn shortened(project: &Project, text: &str) -> String {
    words::shortened(&project.redact(text).replace('\n', " "), MAX_REASON_CHARACTERS)
}
