//! Keeps what a check saw, for the report.

use std::time::Duration;

use readyproof_browser::{Output, Page, PageAddress};
use readyproof_json::Digest;
use readyproof_runner::{CheckRecord, EvidenceRecord};
use readyproof_steps::{Call, Step, Target, matching_lines, words::shortened};

use super::Performance;
use crate::handover::ToolOutput;

const MAX_SEEN_CHARACTERS: usize = 600;
const MAX_PICTURES: usize = 30;
const GLANCE: Duration = Duration::from_millis(500);

impl Performance {
    pub(super) async fn record_check(
        &self,
        call: &Call,
        number: usize,
        page: Option<&Page>,
        result: &Result<ToolOutput, String>,
    ) -> CheckRecord {
        let redactor = self.redactor();
        let mut seen = match result {
            Ok(ToolOutput::Text(text)) | Err(text) => text.clone(),
            Ok(ToolOutput::Png(_)) => String::new(),
        };
        let mut screenshot = None;
        if let Some(page) = page.filter(|_| self.terms.keeps_evidence)
            && let Ok(Output::Text(snapshot)) =
                page.perform(&Step::Snapshot { target: None, search: None, part: None }).await
        {
            let hidden = redactor.redact(&snapshot);
            let sought = self.filled(call).sought();
            let wanted = sought.iter().rfind(|each| !each.is_unwanted && hidden.contains(&each.text));
            if let Some(wanted) = wanted.filter(|_| result.is_ok()) {
                seen = matching_lines(&hidden, &wanted.text);
            }
            // An error of several lines lists what its target matched.
            if result.is_err() && call.text("download").is_none() && seen.lines().count() == 1 {
                seen = format!("{seen}\n{}", self.text_in_question(call).await.unwrap_or(hidden.clone()));
            }
            // A picture cannot be redacted.
            if hidden == snapshot && page.require_no_secret_in_text(&redactor).await.is_ok() {
                screenshot = self.picture_of(page, &snapshot, number).await;
            }
        }
        CheckRecord {
            check: shortened(
                &redactor.redact(&Call { expectation: None, ..self.filled(call) }.to_string()),
                MAX_SEEN_CHARACTERS,
            ),
            held: result.is_ok(),
            seen: shortened(&redactor.redact(&seen), MAX_SEEN_CHARACTERS),
            is_authors: false,
            screenshot,
        }
    }

    /// What the check's target shows now, or the page if it has none.
    async fn text_in_question(&self, call: &Call) -> Option<String> {
        let address = PageAddress { timeout: Some(GLANCE), ..self.handover.page_of(call.text("by"))? };
        let target = self.filled(call).text("target").map(|written| Target::from(written.to_owned()));
        match Page::at(address).ok()?.perform(&Step::ReadText { target, search: None, part: None }).await {
            Ok(Output::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// Checks in a row of a page that has not changed share one, since it takes longer than all else in a check.
    async fn picture_of(&self, page: &Page, snapshot: &str, number: usize) -> Option<EvidenceRecord> {
        let view = Digest::of_bytes(snapshot.as_bytes());
        if let Some((_, record)) = self.latest_picture.lock().as_ref().filter(|(earlier, _)| *earlier == view) {
            return Some(record.clone());
        }
        let record = self.keep_picture(page, number).await?;
        *self.latest_picture.lock() = Some((view, record.clone()));
        Some(record)
    }

    async fn keep_picture(&self, page: &Page, number: usize) -> Option<EvidenceRecord> {
        if self.pictures.lock().len() >= MAX_PICTURES {
            return None;
        }
        let bytes = page.picture().await.ok()?;
        let mut pictures = self.pictures.lock();
        let kind = format!("check {} of expectation {number}", pictures.len() + 1);
        let record = EvidenceRecord { kind, media_type: "image/jpeg".into(), sha256: Digest::of_bytes(&bytes) };
        pictures.push((record.clone(), bytes.into()));
        Some(record)
    }

    pub(super) fn filled(&self, call: &Call) -> Call {
        call.map_texts(&|text| self.handover.with_values(text).unwrap_or(text.into()))
    }
}
